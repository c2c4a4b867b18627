"""Permissions: what rules allow, what an installer needs, and the grant that gives it."""
