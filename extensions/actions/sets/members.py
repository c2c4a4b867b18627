"""One cluster of a set: declaring its extension, and letting it go."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import Http404
from django.utils.crypto import salted_hmac

from extensions.actions.access import administers, name_of
from extensions.actions.accounts import new_account, register_account, register_namespace
from extensions.actions.candidates import Candidate, Unregistered, candidate_for
from extensions.actions.errors import ConflictError, blaming, placed
from extensions.actions.extensions import declare_extension, remove_extension
from extensions.actions.pausing import pause_extension
from extensions.actions.revisions import release_pin, roll_back
from extensions.errors import InputError
from extensions.events.recording import record
from extensions.jobs.wake import wake_one
from extensions.models import Cluster, Extension, ExtensionSet, Member, UninstallPolicy
from extensions.models.declaration import WRITE_ONLY_FIELDS, Effect, fields_named
from extensions.models.status import listing
from extensions.rbac.objects import Account

REFUSALS = (ConflictError, Http404, InputError, PermissionDenied, ValidationError)
STAYING: dict[str, Any] = {"trim": [], **dict.fromkeys(WRITE_ONLY_FIELDS)}  # each with the value that clears it


class Origin(NamedTuple):
    """A source as the set declares it, and the digest of the bundle that it was resolved to."""

    source: Mapping[str, Any]
    digest: str = ""


def refusal_in_words(error: Exception) -> str:
    if isinstance(error, Http404):
        return "The cluster has an extension of this name that the set's author may not change."
    return listing(placed(error)) if isinstance(error, ValidationError) else str(error)


def fingerprint(declaration: Mapping[str, Any]) -> str:
    """Keyed, since it covers secrets."""
    return salted_hmac("extension set", json.dumps(declaration, sort_keys=True), algorithm="sha256").hexdigest()


def member_candidate(user: User, member: Member, declaration: Mapping[str, Any]) -> Candidate:
    """What `declare_member` would store."""
    cluster, name = member.cluster, member.extension_set.name
    whole = _with_what_stays(member, declaration)
    return candidate_for(user, cluster, name, whole, unregistered=_unregistered(user, cluster, whole))


def declare_member(user: User, member: Member, declaration: Mapping[str, Any], origin: Origin) -> None:
    """Under its cluster's lock."""
    cluster, extension_set = member.cluster, member.extension_set
    whole, unregistered = _with_what_stays(member, declaration), _unregistered(user, cluster, declaration)
    for name in sorted(unregistered.namespaces):
        register_namespace(user, cluster, name=name)
    if account := unregistered.account:
        register_account(user, cluster, namespace=account.namespace, name=account.name)
    before = cluster.extensions.filter(name=extension_set.name).first()
    if before and not member.extension_id:
        require_joinable(extension_set, candidate_for(user, cluster, before.name, whole), origin)
        record(before.subject, "JoinedSet", f"It follows the extension set {extension_set}.", actor=name_of(user))
    extension, _ = declare_extension(user, cluster, extension_set.name, whole)
    if member.is_pinned:
        extension = release_pin(user, extension)
    if not (before and member.extension_id) or extension.generation != before.generation:
        member.declared_generation, member.is_released, member.ready_at = extension.generation, False, None
    member.extension, member.declared, member.is_pinned = extension, fingerprint(declaration), False
    member.former_revision = member.former_revision or extension.installed_revision
    member.given = [name for name in STAYING if name in declaration]


def require_joinable(extension_set: ExtensionSet, candidate: Candidate, origin: Origin) -> None:
    """A selector must not replace the settings that somebody has given one cluster, unless the set says so."""
    running = candidate.extension.applied_revision
    is_same = candidate.before["source"] == origin.source and (not running or running.bundle_digest == origin.digest)
    changed = candidate.changed - ({"source"} if is_same else set())
    differing = sorted(field.name for field in fields_named(changed) if field.effect != Effect.SETTING)
    if differing and not extension_set.take_over:
        advice = "Give the cluster an override that keeps what it runs, or set take_over."
        raise ConflictError(f"It has an extension of this name, with other {', '.join(differing)}. {advice}")


def let_go(user: User, member: Member, *, uninstall: bool) -> None:
    """End the membership. A change that waited for its wave must not go ahead just because nothing holds it now."""
    extension = Extension.objects.select_for_update(no_key=True, of=("self",)).get(membership=member)
    member.delete()
    record(extension.subject, "LeftSet", f"It no longer follows the set {extension.name}.", actor=name_of(user))
    running = extension.applied_revision
    is_unchanged = extension.is_planned and extension.proposed_revision == running
    if extension.deleted_at:
        return
    if uninstall:
        remove_extension(user, extension)
    elif member.is_released or extension.pinned_revision or is_unchanged:
        wake_one(extension.pk)
    elif not running:
        remove_extension(user, extension, policy=UninstallPolicy.ORPHAN)  # nothing of it is on the cluster
    elif running.installed_at:
        roll_back(user, running)
    else:
        pause_extension(user, extension)


def _with_what_stays(member: Member, declaration: Mapping[str, Any]) -> dict[str, Any]:
    """A trim is measured on each cluster, so it stays unless the set has one. What the set withdraws goes."""
    stored = member.cluster.extensions.filter(name=member.extension_set.name).values("trim").first()
    return dict(stored or {}) | {name: STAYING[name] for name in member.given} | dict(declaration)


def _unregistered(user: User, cluster: Cluster, declaration: Mapping[str, Any]) -> Unregistered:
    """What the set registers, where its author administers the cluster."""
    if not administers(user, cluster):
        return Unregistered()
    names = {declaration["namespace"], *declaration.get("watch_namespaces", ())}
    names -= set(cluster.namespaces.filter(name__in=names).values_list("name", flat=True))
    with blaming("service_account"):
        wanted = Account.parse(declaration["service_account"], declaration["namespace"])
    is_known = cluster.service_accounts.filter(namespace=wanted.namespace, name=wanted.name).exists()
    return Unregistered(frozenset(names), None if is_known else new_account(cluster, wanted.namespace, wanted.name))
