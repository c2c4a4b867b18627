"""Extension sets. A set changes its members by the same actions as a person, and with the access of its author."""
