"""Charts as repositories list them: indexes, versions and dependencies. Nothing here needs Django or a network."""
