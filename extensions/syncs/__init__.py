"""The job that applies a folder in Git, and prunes what has left it."""
