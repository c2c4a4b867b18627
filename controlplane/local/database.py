"""Migrates the database and gives it an administrator with a token. `up` runs this as a process of its own."""

import sys
from pathlib import Path

import django
from django.db import OperationalError

from controlplane.local.datadir import USERNAME, DataDir, Secrets
from controlplane.roles.schema import migrate


def ensure_administrator(data: DataDir) -> None:
    # Models can be imported only after django.setup().
    from django.contrib.auth.models import User
    from knox.auth import TokenAuthentication
    from rest_framework.exceptions import AuthenticationFailed

    from extensions.actions.tokens import create_token

    known = data.secrets()
    password, token = known.admin_password, known.admin_token
    user = User.objects.filter(username=USERNAME).first()
    if user is None:
        password = password or Secrets().admin_password
        user = User.objects.create_superuser(USERNAME, password=password)
    elif password and not user.check_password(password):
        password = None  # a password that a person chose is theirs to keep

    try:
        TokenAuthentication().authenticate_credentials(token.encode())
    except AuthenticationFailed:
        _, token = create_token(user, name="leastwise up")
    data.remember_login(password, token)


if __name__ == "__main__":
    django.setup()
    try:
        migrate()
    except OperationalError as error:
        sys.exit(f"Cannot use the database that DATABASE_URL names: {error}")
    ensure_administrator(DataDir(Path(sys.argv[1])))
