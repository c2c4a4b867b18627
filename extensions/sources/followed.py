"""What charts and Git share: a declaration is read once, and then followed if it names a range or a branch."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, cast

from django.contrib.auth.models import User
from django.utils import timezone

from extensions.models import Bundle, Extension, Pull, RegistryCredential
from extensions.sources.base import Choice, Source
from extensions.sources.pulls import finished_pull, is_current, pull_of
from extensions.windows import next_opening, waiting_for_window


class FollowedSource(Source):
    """Only a change of the source itself has it read again. So no other edit brings new code, or needs the network."""

    @abstractmethod
    def reference(self, declared: Mapping[str, Any]) -> str:
        """The declaration in words, which differ wherever it does."""

    def is_pinned(self, declared: Mapping[str, Any]) -> bool:
        """Whether it names its content, so that any earlier pull will do."""
        return False

    def objection(self, extension: Extension, current: Bundle, found: Bundle) -> str:
        """Why it does not move by itself to what a poll has found. Empty where it may."""
        return ""

    def bundle_at_hand(self, user: User, extension: Extension, declared: Mapping[str, Any]) -> Bundle | None:
        return extension.bundle if declared == extension.source else None

    def choose(self, extension: Extension) -> Choice:
        declared, current = extension.source, extension.bundle
        if current and not extension.resolution.get("follows"):
            return Choice(current, extension.image, resolution=extension.resolution)
        wanted = self.reference(declared), declared, RegistryCredential.objects.for_account(extension.service_account)
        if not current:
            return _taken(finished_pull(*wanted, extension, extension.updated_at, is_pinned=self.is_pinned(declared)))
        pull = pull_of(*wanted)
        if pull.problem:
            explanation = [f"It stays at {current.version}, since the source cannot be followed now.", pull.problem]
        elif not (pull.bundle and is_current(pull)):
            explanation = extension.resolution["explanation"]
        elif pull.bundle == current:
            explanation = pull.resolution["explanation"]
        elif held := self.objection(extension, current, pull.bundle) or _closed_window(extension, pull):
            explanation = [*pull.resolution["explanation"], held]
        else:
            return _taken(pull)
        return Choice(current, extension.image, resolution=_resolution(current, explanation, True), follows=pull)


def _taken(pull: Pull) -> Choice:
    bundle, moves = cast(Bundle, pull.bundle), pull.resolution["moves"]
    resolution = _resolution(bundle, pull.resolution["explanation"], moves)
    return Choice(bundle, pull.pinned, resolution=resolution, follows=pull if moves else None)


def _resolution(bundle: Bundle, explanation: list[str], follows: bool) -> dict[str, Any]:
    """It has no path, since there are no stops on the way."""
    return {"version": bundle.version, "path": [], "explanation": explanation, "follows": follows}


def _closed_window(extension: Extension, pull: Pull) -> str:
    now, running = timezone.now(), extension.applied_revision
    if not running or (opening := next_opening(extension.upgrade_windows, now)) <= now:
        return ""
    if running.bundle_digest == cast(Bundle, pull.bundle).digest:
        return ""  # what was to follow it has been withdrawn
    return waiting_for_window(pull.resolution["version"], opening)
