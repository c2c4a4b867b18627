"""Nothing is written until everything may be."""

from collections.abc import Iterable
from functools import partial

from django.db.models import F, JSONField, Value
from django.db.models.expressions import CombinedExpression

from extensions.bundles.postrender.transformers import unserved
from extensions.jobs.wake import survey_around
from extensions.kube.discovery import Locator
from extensions.manifests.kinds import is_crd, is_namespace
from extensions.manifests.live.field_managers import others_claims
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import Reason, Revision, ServiceAccount
from extensions.models.status import Halt, halt_if, listing
from extensions.planning.audits import audit, require_permissions, store_audit
from extensions.planning.bounds import revision_transgressions
from extensions.planning.crd_safety import crd_findings
from extensions.planning.dependencies import dependency_findings
from extensions.planning.discretion import findings_to_store
from extensions.planning.findings import Finding
from extensions.planning.grants import revision_needs
from extensions.planning.prerequisites import foreseen
from extensions.reconcile.context import Desired, Pass, Step, absent_namespaces, check_all
from extensions.reconcile.desired import readable
from extensions.reconcile.inventory import check_live_owners, check_other_extensions, is_untouched
from extensions.reconcile.lock_checks import require_lock, vet_grant
from extensions.reconcile.waits import await_plans

CRD_CHECKS = (Reason.UNSAFE_CRD_CHANGE,)
DEPENDENCY_CHECKS = (Reason.DEPENDENCY_MISSING, Reason.NEEDED_BY_OTHERS)


def preflight(run: Pass, desired: Desired) -> None:
    require_grant(run, desired)
    run.read_ahead(map(desired.locator, desired.objects))
    check_all(run, readable(run, desired), (check_live_owners, check_namespaces, check_crds, require_lock))


def require_grant(run: Pass, desired: Desired) -> None:
    """With all else that can be checked before the installer may read the cluster."""
    checks: tuple[Step, ...] = (check_bounds, check_dependencies, check_kinds, check_other_extensions)
    if desired.lock:  # its grant changes the cluster by itself, so none is offered until all else is in order
        checks = (partial(vet_grant, first=checks, check_crds=check_crds),)
    check_all(run, desired, (*checks, check_permissions))
    verify_account(run)


def check_bounds(run: Pass, desired: Desired) -> None:
    """Again in each pass, since registrations change after a revision is made."""
    halt_if(revision_transgressions(run.extension, desired.revision), Reason.OUT_OF_BOUNDS)


def check_dependencies(run: Pass, desired: Desired) -> None:
    """Like the check of CRDs, this is made only until the revision has begun to be applied."""
    if (revision := desired.revision) != run.extension.applied_revision:
        findings = dependency_findings(run.extension, revision, run.discovery)
        if running := run.extension.applied_revision:
            _inherit_waivers(revision, running, findings)
        _settle(revision, DEPENDENCY_CHECKS, findings)


def check_kinds(run: Pass, desired: Desired) -> None:
    if desired.revision == run.extension.installed_revision:
        return
    lacking = (
        f"{ObjectKey.of(manifest)}: the cluster does not serve {manifest['kind']} in {manifest['apiVersion']}."
        for manifest in unserved(desired.objects.values(), foreseen(run.extension, run.discovery).served)
    )
    if message := listing(lacking):
        await_plans(run.extension)  # one of those may bring it
        raise Halt(Reason.KIND_NOT_SERVED, message)


def check_permissions(run: Pass, desired: Desired) -> None:
    extension, revision = run.extension, desired.revision
    inventory = run.inventory()
    emptied = {key.namespace for key in inventory} - {key.namespace for key in desired.objects} - {""}
    lost = desired.lost_namespaces | absent_namespaces(run, emptied)
    needs = revision_needs(extension, revision, inventory.values())
    findings = audit(extension, run.holdings, {need for need in needs if need.permission.namespace not in lost})
    if revision == extension.target_revision and store_audit(extension, revision, findings):
        survey_around(extension)
    require_permissions(extension, findings)


def verify_account(run: Pass) -> None:
    """The API server lets anyone impersonate an account that no longer exists, and honours its bindings."""
    account = run.extension.service_account
    live = run.live(Locator("v1", "serviceaccounts", account.namespace, account.name))
    row = ServiceAccount.objects.filter(pk=account.pk)
    if not live:
        row.exclude(replacement_uid="").update(replacement_uid="")
        if account.uid:
            raise Halt(Reason.ACCOUNT_DELETED, f"The service account {account} was deleted from the cluster.")
        raise Halt(Reason.ACCOUNT_MISSING, f"The service account {account} does not exist on the cluster.")
    if account.uid == live["uid"]:
        return
    row.filter(uid="").update(uid=live["uid"])
    if row.exclude(uid=live["uid"]).update(replacement_uid=live["uid"]):
        raise Halt(Reason.ACCOUNT_REPLACED, f"{account} was deleted, and a new account has taken its name.")


def check_namespaces(run: Pass, desired: Desired) -> None:
    """An installer with cluster-wide rights passes the audit for a namespace that is not there."""
    keys: Iterable[ObjectKey] = desired.objects
    needed = {key.namespace for key in keys} - {key.name for key in keys if is_namespace(key)} - {""}
    absent = sorted(absent_namespaces(run, needed))
    halt_if((f"The namespace {name} does not exist, or is being deleted." for name in absent), Reason.NAMESPACE_MISSING)


def check_crds(run: Pass, desired: Desired) -> None:
    if (revision := desired.revision) != run.extension.applied_revision:
        changing = [manifest for manifest in desired.objects.values() if _changes_live_crd(run, desired, manifest)]
        findings = findings_to_store(run.extension, revision, crd_findings(run.installer, changing))
        _settle(revision, CRD_CHECKS, findings)


def _changes_live_crd(run: Pass, desired: Desired, manifest: Manifest) -> bool:
    """Metadata tells, and spares reading a CRD that can take a megabyte."""
    if not is_crd(key := ObjectKey.of(manifest)) or not (live := run.live(desired.locator(key))):
        return False
    item = run.inventory().get(key)
    as_we_left_it = item and is_untouched(item, live) and not others_claims(live)
    return not (item and as_we_left_it and desired.is_applied(item))


def _inherit_waivers(revision: Revision, running: Revision, findings: list[Finding]) -> None:
    """A dependency that the operator already runs without need not be waived anew at each upgrade or rollback."""
    waived = {
        stored["subject"]: running.waivers[stored["id"]]
        for stored in running.findings
        if stored["id"] in running.waivers
    }
    lacking = (finding for finding in findings if finding.check == Reason.DEPENDENCY_MISSING)
    inherited = {finding.id: waived[finding.subject] for finding in lacking if finding.subject in waived}
    if inherited.keys() - revision.waivers.keys():
        # Merged in the database, since a person may be waiving another finding now.
        merged = CombinedExpression(F("waivers"), "||", Value(inherited, JSONField()))
        Revision.objects.filter(pk=revision.pk).update(waivers=merged)
        revision.waivers |= inherited


def _settle(revision: Revision, checks: tuple[Reason, ...], findings: list[Finding]) -> None:
    """Keep the findings on the revision, and stop at those that block and that nobody has waived."""
    of_other_checks = [stored for stored in revision.findings if stored["check"] not in checks]
    current = sorted([*of_other_checks, *(finding.as_json() for finding in findings)], key=lambda stored: stored["id"])
    if current != revision.findings:
        revision.findings = current
        revision.save(update_fields=["findings"])
    standing = [finding for finding in findings if finding.blocks and finding.id not in revision.waivers]
    for check in checks:
        halt_if((finding.message for finding in standing if finding.check == check), check)
