"""What the overview and an extension's page work out before they show it."""
