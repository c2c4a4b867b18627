"""The first person who can sign in."""

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password


def create_first_administrator(username: str, password: str) -> bool:
    """False where there is one already: a password that a person has chosen since is theirs to keep."""
    if User.objects.filter(is_superuser=True).exists():
        return False
    user = User(username=username, is_staff=True, is_superuser=True)
    validate_password(password, user)
    user.set_password(password)
    user.full_clean()
    user.save()
    return True
