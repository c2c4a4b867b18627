"""The Django admin: people, the RBAC review, and a view of the records, which change only through actions."""

__all__ = ["catalogs", "drift", "history", "people", "records", "reviews", "sinks", "site"]
