"""Webhooks that events are sent to."""

from typing import Any, Self
from urllib.parse import urlsplit

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import models

from extensions.models.base import Record, Subject, reads_everything, validate_label
from extensions.models.fields import ForeignJSONField, seal, unseal
from extensions.models.history import Event, EventType

# Each filter of a sink, and the field of an event that it looks at.
FILTERS = {"kinds": "kind", "reasons": "reason", "types": "type", "clusters": "cluster"}


def validate_names(value: Any) -> None:
    if not isinstance(value, list) or not all(name and isinstance(name, str) for name in value):
        raise ValidationError("Give a list of names.")


def validate_types(value: Any) -> None:
    validate_names(value)
    if not set(value) <= set(EventType.values):
        raise ValidationError(f"The types of event are {' and '.join(EventType.values)}.")


class SinkFormat(models.TextChoices):
    CLOUDEVENTS = "cloudevents", "CloudEvents 1.0, signed"
    SLACK = "slack", "Slack-compatible webhook"


class SinkQuerySet(models.QuerySet["Sink"]):
    def managed_by(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(team__in=user.groups.all())

    def visible_to(self, user: User) -> Self:
        return self if reads_everything(user) else self.managed_by(user)

    def wanting(self, event: Event) -> list["Sink"]:
        """Those whose filters let it through, and whose team may see it."""
        sinks = [sink for sink in self if sink.lets_through(event)]
        teams = {sink.team_id for sink in sinks if sink.team_id}
        seeing = set(event.audience().filter(pk__in=teams).values_list("pk", flat=True)) if teams else set()
        return [sink for sink in sinks if not sink.team_id or sink.team_id in seeing]


class Sink(Record):
    name = models.CharField(max_length=63, unique=True, validators=[validate_label])
    format = models.TextField(choices=SinkFormat, default=SinkFormat.CLOUDEVENTS)
    team = models.ForeignKey(
        Group,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="sinks",
        help_text="It gets only what this team may see. With no team, it gets everything.",
    )
    host = models.TextField(editable=False, help_text="All that is shown of the URL, which is often a credential.")
    sealed_address = models.TextField(editable=False)

    # An empty filter lets everything through.
    kinds = ForeignJSONField(default=list, blank=True, validators=[validate_names])
    reasons = ForeignJSONField(default=list, blank=True, validators=[validate_names])
    types = ForeignJSONField(default=list, blank=True, validators=[validate_types])
    clusters = ForeignJSONField(default=list, blank=True, validators=[validate_names])

    objects = SinkQuerySet.as_manager()

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return Subject("Sink", self.name)

    def declaration(self) -> dict[str, Any]:
        filters = {name: getattr(self, name) for name in FILTERS}
        return {"format": self.format, "host": self.host, "team": self.team.name if self.team else None, **filters}

    def address(self) -> tuple[str, str]:
        """The URL and the signing secret."""
        values = unseal(self.sealed_address)
        return values["url"], values["secret"]

    def set_address(self, url: str, secret: str) -> None:
        self.host, self.sealed_address = urlsplit(url).netloc, seal({"url": url, "secret": secret})

    def lets_through(self, event: Event) -> bool:
        chosen = ((getattr(self, name), getattr(event, field)) for name, field in FILTERS.items())
        return all(not allowed or value in allowed for allowed, value in chosen)
