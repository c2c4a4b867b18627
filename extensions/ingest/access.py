"""From stored credentials to what the registry client takes."""

from django.db.models import QuerySet

from extensions.models import RegistryCredential
from extensions.registry.access import RegistryAccess, RegistryLogin, read_docker_config


def access_of(credentials: QuerySet[RegistryCredential]) -> RegistryAccess:
    """Where two have a login or a mirror for the same place, the first by name is used."""
    logins: dict[str, RegistryLogin] = {}
    mirrors: dict[str, str] = {}
    ordered = list(credentials.order_by("-name"))
    for credential in ordered:
        logins |= read_docker_config(credential.docker_config() or "{}")
        mirrors |= credential.mirrors
    authority = "\n".join(credential.authority for credential in ordered if credential.authority)
    return RegistryAccess(logins, authority, mirrors, frozenset(host for each in ordered for host in each.plain_http))
