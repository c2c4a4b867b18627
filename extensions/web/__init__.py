"""The dashboard. It reads through `visible_to` and writes through `extensions.actions`."""
