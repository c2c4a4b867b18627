"""The first person who can sign in."""

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.db import transaction

from extensions.actions.people import check_name
from extensions.actions.records import lock_people


@transaction.atomic
def create_first_administrator(username: str, password: str) -> bool:
    """False where there is one already: a password that a person has chosen since is theirs to keep."""
    lock_people()
    if User.objects.filter(is_superuser=True).exists():
        return False
    user = User(username=username, is_staff=True, is_superuser=True)
    validate_password(password, user)
    user.set_password(password)
    check_name(user)
    user.save()
    return True
