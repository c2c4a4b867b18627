"""The Django admin: people, the RBAC review, and a view of the records, which change only through actions."""

from extensions.admin import drift, history, people, records, reviews, sinks, site

__all__ = ["drift", "history", "people", "records", "reviews", "sinks", "site"]
