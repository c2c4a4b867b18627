"""The REST API. It reads through `visible_to(user)` and writes through `extensions.actions`."""
