"""Sign-in, users and teams."""

from importlib import import_module
from typing import Any

from allauth.account.decorators import secure_admin_login
from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.models import Group, User
from django.http import HttpRequest
from knox.models import AuthToken

from extensions.admin.base import BaseAdmin
from extensions.models import Token

admin.site.site_header = admin.site.site_title = "Leastwise admin"
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

# These register their models on import. Knox's page would mint a token for anyone, and record nothing.
for module in ("allauth.account.admin", "knox.admin"):
    import_module(module)
admin.site.unregister([AuthToken, EmailAddress, Group, User])


@admin.register(User)
class UserAdmin(BaseAdmin, auth.UserAdmin):  # type: ignore[type-arg]
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """A user's tokens go with them, though nobody may delete a token here by itself."""
        deleted, counts, lacking, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, lacking - {Token._meta.verbose_name}, protected


@admin.register(Group)
class GroupAdmin(BaseAdmin, auth.GroupAdmin):
    pass
