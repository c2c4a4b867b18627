"""From a declaration to a revision and its audit. Nothing here writes to a cluster."""
