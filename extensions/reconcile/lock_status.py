"""Whether an extension is locked: only if the cluster refuses a dry run, and nothing leads past the lock."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from django.utils import timezone

from extensions.events.recording import record
from extensions.jobs.wake import survey_soon
from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError, LockedError, NotFoundError, RejectedError
from extensions.locks.grants import unguarded, writable
from extensions.locks.lock import WITH_A_GAP, Lock, lock_keys, sets_rights
from extensions.locks.policy import (
    API_VERSION,
    Place,
    approved_by,
    binding_spec,
    held_by,
    is_intact,
    probe_of,
    tables_in,
)
from extensions.manifests.kinds import is_crd
from extensions.manifests.live.field_managers import own_fields_digest
from extensions.models import AccountReview, Extension, Health, InventoryItem
from extensions.models.status import listing
from extensions.planning.grants import granted_needs, revision_needs
from extensions.planning.locks import LockReport, LockState, lock_of, wake_locked_neighbours
from extensions.rbac.rules import Permission, PermissionSet, describe_rule, permissions_of_scoped, scoped_rules
from extensions.reconcile.context import Pass
from extensions.reconcile.inventory import strike
from extensions.reviews.reading import always_read, held_in

UNREADABLE = "The lock is not on the cluster: its grant has not been applied."
NOT_IN_FORCE = "The lock's policy is on the cluster, and does not refuse what it should. It takes some seconds to."
UNAPPROVED = "The lock on the cluster does not approve this revision with these free paths."
STILL_LOCKED = "The lock is still in force. The grant takes it off."
STILL_OPEN = "The lock on the cluster approves content with a gap. A grant for content without one closes it."
HOLDS = "The cluster refuses what the grant has not approved."


def inspect_lock(run: Pass) -> None:
    """Read the policy if it has changed, and try it. An extension that has no lock, and had none, costs nothing."""
    extension = run.extension
    if (extension.locked or extension.lock_report) and run.may_impersonate:
        _inspect(run)
    if not run.is_lock_in_force:
        judge_lock(run)  # now, since the pass may fail before its end


def _inspect(run: Pass) -> None:
    extension = run.extension
    before = LockReport.of(extension)
    report = _read(run, before)
    run.is_lock_in_force = bool(report.probe) and (not report.fault or not extension.locked) and _refuses(run, report)
    if extension.locked or (run.is_lock_in_force and report.approves):
        _enter(run, report.versions)
        store_report(run, report)
        if report.probe and not before.probe:
            _look_again(run)
    else:
        run.is_lock_in_force = False
        strike(run, [item for key, item in run.inventory().items() if key in lock_keys(extension.name)])
        _look_again(run)
        with run.lease.holding():
            run.lease.update(extension, lock_report={})
            if before.probe:
                record(extension.subject, "Unlocked", "Its lock is off the cluster.", warning=True)


def lock_fault(run: Pass, lock: Lock | None) -> str:
    """What an administrator has to mend by applying the grant. Empty where the cluster has the lock as it is wanted."""
    report = LockReport.of(run.extension)
    if not lock:
        return STILL_LOCKED if run.is_lock_in_force else ""
    if not run.is_lock_in_force:
        return _why_not_in_force(run)
    return "" if lock.digest in report.approves else UNAPPROVED


def _why_not_in_force(run: Pass) -> str:
    report = LockReport.of(run.extension)
    return report.fault or (NOT_IN_FORCE if report.approves and run.may_impersonate else UNREADABLE)


def judge_lock(run: Pass) -> None:
    """At the end of a pass, since it may have begun another revision."""
    extension = run.extension
    if not extension.locked:
        return
    before, revision = LockReport.of(extension), extension.applied_revision or extension.target_revision
    if not revision or not run.is_lock_in_force or not before.approves:
        report, state, message = before, LockState.PENDING, _why_not_in_force(run)
    else:
        held = _held(run)
        report = _with_rights(extension, before, held)
        gaps = (lock_of(extension, revision).gaps or [STILL_OPEN]) if _has_a_gap(report) else []
        ways = [*gaps, *_ways_past(extension, report, held)]
        state, message = (LockState.OPEN, listing(ways)) if ways else (LockState.LOCKED, HOLDS)
    account = str(extension.service_account)
    is_news = (state, account) != (before.state, before.account)
    since = f"{timezone.now():%Y-%m-%dT%H:%M:%SZ}" if is_news else before.since
    report = replace(report, state=state.value, message=run.redacted(message), account=account, since=since)
    if report == before:
        return
    with run.lease.holding():
        store_report(run, report)
        if is_news and state == LockState.LOCKED:
            record(extension.subject, "Locked", HOLDS)
        elif is_news and (state == LockState.OPEN or before.state != LockState.PENDING):
            record(extension.subject, "LockBroken", f"It is not locked. {report.message}", warning=True)
    if is_news or (report.writable, report.rules) != (before.writable, before.rules):
        survey_soon(extension.service_account)
        wake_locked_neighbours(extension)


def store_report(run: Pass, report: LockReport) -> None:
    if (stored := report.as_json()) != run.extension.lock_report:
        run.lease.update(run.extension, lock_report=stored)


def _locators(extension: Extension) -> list[Locator]:
    return [Locator(API_VERSION, plural, name=key.name) for key, plural in lock_keys(extension.name).items()]


def _read(run: Pass, known: LockReport) -> LockReport:
    """What a policy that is gone or changed has approved is kept, since the next grant is to approve it again."""
    locators = _locators(run.extension)
    try:
        versions = [(run.live(locator) or {}).get("resourceVersion", "") for locator in locators]
        if versions == known.versions:
            return known
        policy, binding = map(run.installer.get, locators)
    except ForbiddenError:
        return replace(known, versions=[], fault=UNREADABLE)
    name = locators[0].name
    if not policy or not binding:
        fault = f"The lock's {'binding' if policy else 'policy'} {name} is not on the cluster."
    elif not is_intact(policy) or binding["spec"] != binding_spec(name):
        fault = f"The lock's {'binding' if is_intact(policy) else 'policy'} {name} has been changed."
    else:
        known = replace(known, approves=approved_by(policy), usernames=held_by(policy), probe=probe_of(policy))
        return replace(known, versions=versions, fault="", places=[list(place) for place in tables_in(policy)])
    return replace(known, versions=versions, fault=fault)


def _refuses(run: Pass, report: LockReport) -> bool:
    extension = run.extension
    probe = {
        "apiVersion": "events.k8s.io/v1",
        "kind": "Event",
        "metadata": {"name": report.probe, "namespace": extension.namespace},
        "regarding": {"kind": "Namespace", "namespace": extension.namespace, "name": extension.namespace},
        "eventTime": f"{timezone.now():%Y-%m-%dT%H:%M:%S.%fZ}",
        "type": "Normal",
        **dict.fromkeys(("action", "reason", "reportingController", "reportingInstance"), "leastwise"),
    }
    try:
        with suppress(ForbiddenError, NotFoundError):
            run.installer.rehearse_creation(Locator("events.k8s.io/v1", "events", extension.namespace), probe)
    except RejectedError as error:
        return isinstance(error, LockedError)
    return False


def _enter(run: Pass, versions: list[str]) -> None:
    """The inventory follows the policy and its binding, so that the watcher notices when they change."""
    extension = run.extension
    for (key, plural), version in zip(lock_keys(extension.name).items(), versions, strict=False):
        item = run.inventory().get(key)
        if (item.resource_version if item else "") != version:
            health = Health.HEALTHY if version else Health.FAILING
            seen = {"api_version": API_VERSION, "plural": plural, "keep": True, "resource_version": version}
            with run.lease.holding():
                InventoryItem.objects.update_or_create(
                    seen | {"health": health}, extension=extension, cluster=extension.cluster, **key._asdict()
                )
                run.lease.update(extension, inventory_version=extension.inventory_version + 1)


def _look_again(run: Pass) -> None:
    """At the objects that pass between the installer and the grant, so that their fields have the right manager."""
    unowned = own_fields_digest({})
    for key, item in run.inventory().items():
        if item.applied_digest and (sets_rights(key) or is_crd(key) or item.fields_digest == unowned):
            item.applied_digest = ""
            with run.lease.holding():
                item.save(update_fields=["applied_digest"])


def _held(run: Pass) -> set[Permission]:
    """Where its grants reach, where a binding does most harm, and where the last survey found more."""
    extension = run.extension
    review = AccountReview.objects.filter(account=extension.service_account_id).select_related("survey").first()
    surveyed = [rule["namespace"] for rule in review.survey.held] if review and review.survey else []
    granted = [key.namespace for key in run.inventory()] + [place[2] for place in LockReport.of(extension).places]
    own = [extension.namespace, extension.service_account.namespace]
    namespaces = {"", *own, *granted, *always_read(extension.cluster), *surveyed}
    return {permission for namespace in namespaces for permission in held_in(run.holdings, namespace)}


def _with_rights(extension: Extension, report: LockReport, held: set[Permission]) -> LockReport:
    """An earlier grant's rights count for as long as they are held, since the next one is applied in two parts."""
    needs = granted_needs(extension)
    if running := extension.applied_revision:
        needs |= revision_needs(extension, running, ())
    granted = {need.permission for need in needs} | (permissions_of_scoped(report.rules) & held)
    rules = scoped_rules(permission for permission in granted if not writable([permission]))
    may_write = writable(held)
    return replace(report, rules=rules, writable=[place for place in report.places if tuple(place) in may_write])


def _has_a_gap(report: LockReport) -> bool:
    """By the policy on the cluster, and not by the declaration, which may be ahead of it."""
    return any(digest.endswith(WITH_A_GAP) for digest in report.approves)


def _ways_past(extension: Extension, report: LockReport, held: set[Permission]) -> Iterator[str]:
    account = extension.service_account
    others = {other: LockReport.of(other) for other in account.extensions.exclude(pk=extension.pk)}
    loose = [other for other, its in others.items() if not other.locked or its.state == LockState.PENDING]
    yield from (f"{account} also serves the extension {other}, which is not locked." for other in loose)
    gaping = (other for other, its in others.items() if other not in loose and _has_a_gap(its))
    yield from (f"{account} also serves the extension {other}, whose lock has a gap." for other in gaping)
    reports = [report, *others.values()]
    granted = PermissionSet(permissions_of_scoped(rule for each in reports for rule in each.rules))
    guarded = {Place(*place) for each in reports for place in each.places}
    spare = [right for right in unguarded(held, guarded) if not granted.covers(right)] if not loose else []
    for rule in scoped_rules(spare):
        yield f"{account} may {describe_rule(rule)}, which no grant gave it: remove the binding that does."
