"""Django's own command, which would accept a name that reads like another."""

from typing import Any

from django.contrib.auth.management.commands import createsuperuser
from django.contrib.auth.models import User

from extensions.actions.people import namesake_of


class Command(createsuperuser.Command):
    def _validate_username(self, username: str, *details: Any) -> Any:
        if username and (namesake := namesake_of(User(username=username))):
            return f"Error: A user named {namesake} already exists."
        return super()._validate_username(username, *details)  # type: ignore[misc]
