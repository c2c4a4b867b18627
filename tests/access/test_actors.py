from dataclasses import dataclass

import pytest
from django.core.exceptions import PermissionDenied

from extensions.actions.access import Actor
from extensions.actions.extensions import patch_extension
from extensions.models import Event


@dataclass(frozen=True)
class Pipeline(Actor):
    @property
    def name(self):
        return f"pipeline of {self.user}"


def test_an_actor_is_credited_by_its_name_and_counts_as_its_user_for_approval(owner, operator):
    change = {"config": {"commonLabels": {"tier": "gold"}}}
    extension = patch_extension(Pipeline(owner).principal(), operator.install().extension, change)
    event = Event.objects.get(kind="Extension", reason="Updated")
    assert event.actor == extension.changed_by == f"pipeline of {owner}"
    assert extension.scrutiny["authors"] == (owner.username,)


def test_an_actor_has_no_more_access_than_its_user(outsider, operator):
    with pytest.raises(PermissionDenied):
        patch_extension(Pipeline(outsider).principal(), operator.install().extension, {"approval": "always"})
