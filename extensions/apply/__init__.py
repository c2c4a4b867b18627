"""Objects in, one result each out. It knows no database: what must outlast a crash goes to a `Journal`."""
