"""RegistryCredential and Sink."""

from contextlib import suppress

from cryptography.fernet import InvalidToken
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from extensions.actions.gitops import schemas
from extensions.actions.gitops.documents import Declaration, Kind, Spec, without
from extensions.actions.registries import create_credential, delete_credential, update_credential
from extensions.actions.sinks import create_sink, delete_sink, update_sink
from extensions.actions.teams import own_team_named
from extensions.errors import InputError
from extensions.events.signatures import new_secret
from extensions.models import RegistryCredential, Sink, SinkFormat


class RegistryCredentialKind(Kind[RegistryCredential]):
    schema = schemas.CREDENTIAL
    credentials = ("docker_config",)

    def rows(self, user: User) -> QuerySet[RegistryCredential]:
        return RegistryCredential.objects.visible_to(user).select_related("team")

    def spec_of(self, user: User, row: RegistryCredential) -> Spec:
        return row.declaration() | {"team": _name(row.team), "authority": row.authority}

    def stored_credentials(self, user: User, row: RegistryCredential, spec: Spec) -> set[str]:
        with suppress(InputError):
            if RegistryCredential.objects.managed_by(user).contains(row):
                return (
                    {"docker_config"} if spec.get("docker_config", "").strip() == row.docker_config().strip() else set()
                )
        return set()

    def create(self, user: User, declared: Declaration) -> None:
        values: Spec = declared.spec | {"team": own_team_named(user, declared.spec["team"])}
        self._check_hosts(create_credential(user, name=declared.name, **values), declared)

    def update(self, user: User, row: RegistryCredential, declared: Declaration) -> None:
        keep_team(row.team, declared)
        self._check_hosts(update_credential(user, row, **without(declared.spec, "team", "hosts")), declared)

    def delete(self, user: User, row: RegistryCredential) -> None:
        delete_credential(user, row)

    def needs(self, row: RegistryCredential) -> str:
        return f"Needs a docker_config for {', '.join(row.hosts)}." if row.hosts and not row.sealed_config else ""

    def _check_hosts(self, row: RegistryCredential, declared: Declaration) -> None:
        if sorted(declared.spec.get("hosts", row.hosts)) != row.hosts:
            declared.warnings.append(f"spec.hosts follows the docker_config: {', '.join(row.hosts) or 'none'}.")


class SinkKind(Kind[Sink]):
    schema = schemas.SINK
    credentials = ("url", "secret")

    def rows(self, user: User) -> QuerySet[Sink]:
        return Sink.objects.visible_to(user).select_related("team")

    def spec_of(self, user: User, row: Sink) -> Spec:
        return without(row.declaration(), "host") | {"team": _name(row.team)}

    def stored_credentials(self, user: User, row: Sink, spec: Spec) -> set[str]:
        with suppress(InvalidToken):
            if Sink.objects.managed_by(user).contains(row):
                stored = zip(self.credentials, row.address(), strict=True)
                return {field for field, value in stored if spec.get(field) == value}
        return set()

    def create(self, user: User, declared: Declaration) -> None:
        team = own_team_named(user, declared.spec["team"])
        values: Spec = {"url": None} | self._first_values(declared) | {"team": team}
        create_sink(user, name=declared.name, **values)

    def update(self, user: User, row: Sink, declared: Declaration) -> None:
        keep_team(row.team, declared)
        update_sink(user, row, **without(declared.spec if row.host else self._first_values(declared), "team"))

    def delete(self, user: User, row: Sink) -> None:
        delete_sink(user, row)

    def needs(self, row: Sink) -> str:
        return "" if row.host else "Needs a url. Until then, nothing is delivered."

    def _first_values(self, declared: Declaration) -> Spec:
        """A secret that Leastwise makes up is not answered, since a pipeline would log it."""
        spec = declared.spec
        if "secret" in spec and "url" not in spec:
            raise ValidationError({"url": "The sink has none yet. Give it with the secret."})
        if "secret" in spec or "url" not in spec:
            return spec
        if spec["format"] == SinkFormat.CLOUDEVENTS:
            declared.warnings.append("Signs with a random secret. Give spec.secret_file if the receiver verifies.")
        return spec | {"secret": new_secret()}


def _name(team: Group | None) -> str:
    return team.name if team else ""


def keep_team(team: Group | None, declared: Declaration) -> None:
    if declared.spec["team"] != _name(team):
        raise ValidationError({"team": f"It is {_name(team) or 'none'}, and cannot change. Delete the record first."})
