"""Answering a chart's lookups: as the installer, and only those that have been approved."""

from contextlib import suppress
from itertools import islice

from extensions.bundles.model import ClusterReader
from extensions.errors import InputError
from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError, ImpersonationDeniedError, NotFoundError
from extensions.kube.installer import InstallerClient
from extensions.manifests.kinds import CRD
from extensions.manifests.objects import Manifest, ObjectKey, owner_of
from extensions.models import Extension, InventoryItem
from extensions.planning.prerequisites import coming_kinds
from extensions.rbac.lookups import Lookup

MOST_LISTED = 5000


class InstallerReader(ClusterReader):
    """An installer holds its operator's rights, which a chart that nobody has approved must not get to use.

    Helm's thread calls `look_up`, so all that the database knows is read beforehand.
    """

    exists = True

    def __init__(self, extension: Extension, installer: InstallerClient) -> None:
        self._installer = installer
        running, rendered = extension.applied_revision, extension.proposed_revision or extension.target_revision
        if running:
            self.installed, self.generated = running.manifests, running.generated
        if rendered and rendered != running:
            self.proposed = rendered.manifests
        crds = InventoryItem.objects.filter(cluster=extension.cluster_id, group=CRD[0], kind=CRD[1])
        self.claimed_crds = set(crds.exclude(extension=extension.pk or 0).values_list("name", flat=True))
        self.claimed_crds |= {f"{each.plural}.{each.group}" for _, each in coming_kinds(extension)}
        account = str(extension.service_account)
        approved = [each for each in {running, extension.target_revision} if each and each.service_account == account]
        self._own = {ObjectKey.of(manifest) for revision in approved for manifest in revision.manifests}
        # An upgrade that nobody looked at may name anyone's Secret as its own, and would never get to apply it.
        unseen = running and extension.target_revision and not extension.target_revision.decided_by
        self._unproven = self._own - set(map(ObjectKey.of, self.installed)) if unseen else set()
        self._name = extension.name
        # A template can print whatever it reads, so a member's new code gets no Secret of others before its approval.
        is_trusted = not extension.scrutiny.get("untrusted_code")
        lookups = (lookup for revision in approved for lookup in revision.reads)
        self._approved = {lookup.key for lookup in lookups if is_trusted or lookup.kind != "Secret"}

    def look_up(self, lookup: Lookup) -> Manifest | None:
        if lookup.key in self._own or lookup.key in self._approved:
            with suppress(ForbiddenError, ImpersonationDeniedError):
                found = self._read(lookup)
                is_unproven = lookup.kind == "Secret" and lookup.key in self._unproven
                return None if found and is_unproven and owner_of(found["metadata"]) != self._name else found
        self.was_refused = True
        return None

    def _read(self, lookup: Lookup) -> Manifest | None:
        locator = Locator(lookup.api_version, lookup.plural, lookup.namespace, lookup.name)
        if lookup.name:
            return self._installer.get(locator)
        with suppress(NotFoundError):  # the kind of a CRD that has yet to be installed
            if len(items := list(islice(self._installer.every(locator), MOST_LISTED + 1))) > MOST_LISTED:
                raise InputError(f"The chart looks up {lookup}, and there are more than {MOST_LISTED:,}.")
            return {"kind": f"{lookup.kind}List", "items": items}
        return None
