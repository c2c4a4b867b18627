"""Backing up and restoring. All state is in Postgres, so a backup is a dump and, if wanted, the keys to it."""
