"""The Django admin: users and teams, and a view of the records. Records change in the dashboard, through actions."""

from extensions.admin import people, records

__all__ = ["people", "records"]
