"""Locks: an admission policy by which the cluster lets an installer write only what a grant has approved."""
