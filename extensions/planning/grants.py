"""A registered extension's grant, and the command that applies it."""

import shlex
from collections.abc import Iterable

from django.conf import settings
from django.db.models import F, Q, QuerySet

from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.phases import in_apply_order
from extensions.manifests.yaml import write_documents
from extensions.models import (
    Audit,
    Decision,
    Detection,
    Extension,
    InventoryItem,
    Reason,
    Revision,
    State,
    UninstallPolicy,
)
from extensions.models.status import Trait
from extensions.planning.bounds import revision_transgressions
from extensions.rbac.grant import GRANT_LABEL, field_manager, grant_manifests, supplement_manifests
from extensions.rbac.needs import (
    Installation,
    Need,
    identifying,
    impersonating,
    looking_up,
    namespaces_of,
    needs_of,
    pruning,
)
from extensions.rbac.rules import permissions_of_scoped

SANDBOX_CLUSTER = "sandbox"
NOT_AUDITED = Reason.having(Trait.UNAUDITED)


def installation_of(extension: Extension) -> Installation:
    account = extension.service_account.account
    watches = extension.drift["detect"] == Detection.WATCH
    removes_all = extension.uninstall == UninstallPolicy.REMOVE_ALL
    return Installation(extension.name, extension.namespace, account, extension.cluster.identity, watches, removes_all)


def revision_needs(extension: Extension, revision: Revision, inventory: Iterable[InventoryItem]) -> set[Need]:
    """What it takes to apply a revision, and to prune what it no longer holds."""
    kept = {ObjectKey.of(manifest) for manifest in revision.manifests}
    leftovers = [item for item in inventory if item.key not in kept]
    is_installed = revision.pk is not None and revision.pk == extension.installed_revision_id
    needs = needs_of(revision.manifests, revision.kinds, installation_of(extension), is_installed=is_installed)
    return needs | looking_up(revision.reads, revision.manifests) | removal_needs(extension, leftovers)


def removal_needs(extension: Extension, items: list[InventoryItem]) -> set[Need]:
    installation = installation_of(extension)
    return {
        *identifying(extension.service_account.account, namespaces_of(item.key for item in items)),
        *(need for item in items for need in pruning(item.key, item.plural, installation)),
    }


def granted_needs(extension: Extension) -> set[Need]:
    """Empty until a revision may be applied. During an upgrade it covers the installed revision too."""
    inventory = list(extension.inventory.all())
    in_play = filter(None, {extension.target_revision, extension.applied_revision, extension.installed_revision})
    revisions = [revision for revision in in_play if not revision_transgressions(extension, revision)]
    if not revisions or not extension.has_approved_account():
        return removal_needs(extension, inventory) if inventory else set()
    return {need for revision in revisions for need in revision_needs(extension, revision, inventory)}


def grant_for(extension: Extension, *, rbac_only: bool = False) -> list[Manifest]:
    needs = granted_needs(extension)
    return grant_manifests(needs, installation_of(extension), rbac_only=rbac_only) if needs else []


def pending_grants(extensions: Iterable[Extension]) -> list[Manifest]:
    """The grants of those that need permissions, with a shared namespace or account once. All are of one cluster."""
    waiting = (extension for extension in extensions if extension.state == State.NEEDS_PERMISSIONS)
    manifests = {ObjectKey.of(manifest): manifest for extension in waiting for manifest in grant_for(extension)}
    return in_apply_order(manifests.values())


def unplanned(extensions: QuerySet[Extension]) -> QuerySet[Extension]:
    """Those of which it is not known yet whether they need a grant, or which."""
    unseen = ~Q(observed_generation=F("generation"))
    unrendered = ~Q(planned_generation=F("generation")) | Q(proposed_revision=None)
    just_approved = Q(state=State.NEEDS_APPROVAL, proposed_revision__decision=Decision.APPROVED)
    cut_short = Q(reason__in=NOT_AUDITED) & ~Q(proposed_revision=F("installed_revision"))
    return extensions.filter(unseen | unrendered | just_approved | cut_short, deleted_at=None)


def why_unplanned(extension: Extension) -> str:
    if extension.observed_generation != extension.generation or extension.state == State.NEEDS_APPROVAL:
        return "No worker has looked at its latest change yet."
    return f"{extension.reason}. {extension.next_step}"


def missing_grant(extension: Extension) -> list[Manifest]:
    """The part of the grant that the newest audit found missing."""
    audits = Audit.objects.filter(cluster=extension.cluster.name, extension=extension.name)
    newest = audits.filter(created_at__gte=extension.created_at, account=extension.service_account).first()
    if not newest or not (needs := granted_needs(extension)):
        return []
    lacking = permissions_of_scoped(newest.missing)
    # An audit may be of a revision that no grant covers any more.
    wanted = needs | {impersonating(extension.service_account.account)}
    return supplement_manifests([need for need in wanted if need.permission in lacking], installation_of(extension))


def is_sandbox(cluster_name: str) -> bool:
    return bool(settings.LEASTWISE_SANDBOX_KUBECTL) and cluster_name == SANDBOX_CLUSTER


def apply_command(extension: Extension, file: str = "-") -> str:
    """The command that applies the grant from a file."""
    options = ["--server-side", "--force-conflicts", f"--field-manager={field_manager(extension.name)}", "-f", file]
    return f"{_kubectl(extension)} apply {shlex.join(options)}"


def revoke_command(extension: Extension) -> str:
    """By label, so that it also finds what earlier grants left in namespaces that are no longer used."""
    kinds = "clusterrolebindings,clusterroles,rolebindings,roles"
    return f"{_kubectl(extension)} delete {kinds} --all-namespaces --selector={GRANT_LABEL}={extension.name}"


def paste_command(extension: Extension, grant: list[Manifest]) -> str:
    """One command that carries the grant itself. The quoted delimiter keeps the shell from reading into it."""
    document, delimiter = write_documents(grant).rstrip("\n"), "GRANT"
    while delimiter in document:
        delimiter += "_END"
    return f"{apply_command(extension)} <<'{delimiter}'\n{document}\n{delimiter}\n"


def _kubectl(extension: Extension) -> str:
    return settings.LEASTWISE_SANDBOX_KUBECTL if is_sandbox(extension.cluster.name) else "kubectl"
