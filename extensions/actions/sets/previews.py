"""What a set's declaration would do on its clusters. Of those that are alike, one is planned for all."""

from collections import defaultdict
from copy import copy
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from extensions.actions.access import SetActor, actor_of
from extensions.actions.candidates import Candidate
from extensions.actions.previews import TAG_HOLDS_FOR, preview_of
from extensions.actions.sets.members import REFUSALS, fingerprint, member_candidate, refusal_in_words, require_joinable
from extensions.actions.sets.resolving import Target, by_source, resolve, targets_of
from extensions.ingest.pulls import pull_now
from extensions.manifests.values import digest
from extensions.models import ExtensionSet, Member, Reason
from extensions.models.sets import Unmatched
from extensions.models.status import Halt

Preview = dict[str, Any]


def preview_set(user: User, extension_set: ExtensionSet) -> list[Preview]:
    """Each has `clusters`, and either a `preview` or a `remark`. Clusters on which nothing changes are left out."""
    user = SetActor(copy(user), extension_set, actor_of(user).is_read_only).principal()
    members = list(
        Member.objects.visible_to(user).filter(extension_set=extension_set.pk or 0).select_related("cluster")
    )
    targets = targets_of(user, extension_set, members)
    resolved = dict(extension_set.resolved)
    remarks: dict[str, list[str]] = defaultdict(list)
    alike: dict[str, list[Candidate]] = defaultdict(list)
    for key, sharing in by_source(targets).items():
        try:
            if key not in resolved:
                resolved[key] = pull_now(partial(resolve, user, sharing, timezone.now() - TAG_HOLDS_FOR))
        except Halt as halt:
            remarks[f"No plan yet ({halt.reason}): {halt.message}"] += [each.member.cluster.name for each in sharing]
            targets = [target for target in targets if target.source_key != key]
    for target in targets:
        try:
            if (candidate := _candidate(user, extension_set, target, resolved)).changed:
                alike[_likeness(target, candidate)].append(candidate)
        except REFUSALS as error:
            remarks[f"It would be blocked: {refusal_in_words(error)}"].append(target.member.cluster.name)
    fate = "is uninstalled" if extension_set.on_unmatched == Unmatched.UNINSTALL else "stays as it is"
    for member in members:
        if member.wave and member.extension_id and not extension_set.selects(member.cluster):
            remarks[f"It is no longer selected, and its extension {fate}."].append(member.cluster.name)
    planned = [_planned(user, candidates) for candidates in alike.values()]
    return planned + [{"clusters": names, "preview": None, "remark": remark} for remark, names in remarks.items()]


def _candidate(user: User, extension_set: ExtensionSet, target: Target, resolved: dict[str, Any]) -> Candidate:
    candidate = member_candidate(user, target.member, target.exact(resolved) or target.declaration)
    if candidate.before and not target.member.extension_id:
        require_joinable(extension_set, candidate, target.origin(resolved))
    return candidate


def _likeness(target: Target, candidate: Candidate) -> str:
    extension = candidate.extension
    running = extension.applied_revision
    stands = running and (running.bundle_digest, running.review_digest, extension.pinned_revision_id)
    account = extension.service_account
    bounds = account.pk and {name: getattr(account, name) for name in account.PLAIN_SETTINGS}
    release = extension.cluster.kubernetes_version.split(".")[:2]
    return digest([fingerprint(target.declaration), candidate.before, stands, bounds, release])


def _planned(user: User, candidates: list[Candidate]) -> Preview:
    """One that does not answer says nothing of the others, so one more is tried."""
    for candidate in sorted(candidates, key=lambda each: bool(each.extension.cluster.retry_at))[:2]:
        preview = preview_of(user, candidate)
        if (preview["blocked"] or {}).get("reason") not in (Reason.CLUSTER_UNREACHABLE, Reason.CREDENTIAL_REJECTED):
            break
    return {"clusters": [each.extension.cluster.name for each in candidates], "preview": preview, "remark": ""}
