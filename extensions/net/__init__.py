"""Outbound connections, and the guard on their addresses."""
