"""Checks of a whole installation, each of which says what to mend. They change nothing."""
