"""Recording what happened, and telling people."""
