"""Kubernetes objects as plain data: reading, writing, identity and order. No Django and no network."""
