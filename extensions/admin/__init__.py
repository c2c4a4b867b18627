"""The Django admin: users and teams, and a view of the records. Records change in the dashboard, through actions."""

from extensions.admin import drift, people, records, sinks

__all__ = ["drift", "people", "records", "sinks"]
