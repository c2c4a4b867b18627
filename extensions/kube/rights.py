"""What an installer holds, by the API server's own report."""

import secrets
from collections.abc import Iterable

from extensions.kube.concurrency import together
from extensions.kube.installer import InstallerClient
from extensions.manifests.values import digest
from extensions.rbac.needs import Need, overriding
from extensions.rbac.rules import Permission, PermissionSet, Rule, permissions_of

MOST_ACCESS_REVIEWS = 300
# By then the grant is plainly missing, and it would give all that is left anyway.
MOST_DENIALS = 20


def rules_digest(rules: Iterable[Rule]) -> str:
    """Of an answer as it is given, but for its order."""
    return digest(sorted(map(repr, rules)))[-16:]


class InstallerRights:
    """One account's rights, read once per namespace. It lives for one pass."""

    def __init__(self, installer: InstallerClient) -> None:
        self._installer = installer
        self._listed: dict[str, tuple[PermissionSet, bool]] = {}
        self.digests: dict[str, str] = {}  # of the rules, by each namespace that has been read
        self._reviewed: dict[Permission, bool] = {}

    def listed(self, namespace: str) -> PermissionSet:
        return self._rules(namespace)[0]

    def is_complete(self, namespace: str) -> bool:
        return self._rules(namespace)[1]

    def read_ahead(self, namespaces: Iterable[str]) -> None:
        together(self._rules, set(namespaces) - self._listed.keys())

    def missing(self, needs: Iterable[Need]) -> set[Need]:
        needs = list(needs)
        self.read_ahead(need.permission.namespace for need in needs)
        unlisted = (need for need in needs if not self.listed(need.permission.namespace).covers(need.permission))
        # Sorted, so that a bounded number of reviews gives the same result each time.
        ordered = sorted(unlisted, key=lambda need: (need.purpose.optional, str(need.permission)))
        return {need for need in ordered if not self._meets_otherwise(need)}

    def allows(self, permission: Permission) -> bool:
        listed, complete = self._rules(permission.namespace)
        if listed.covers(permission):
            return True
        # An authorizer other than RBAC may allow it. Asking for every name first answers many questions at once.
        return not complete and (self._review(permission._replace(name=None)) or self._review(permission))

    def _meets_otherwise(self, need: Need) -> bool:
        """For a need that no RBAC rule covers. The escalation check heeds no other authorizer."""
        return all(map(self.allows, overriding(need.role) if need.role else [need.permission]))

    def _rules(self, namespace: str) -> tuple[PermissionSet, bool]:
        if namespace not in self._listed:
            # A review needs a namespace, and in one that does not exist just the cluster-wide rules hold.
            rules, complete = self._installer.rules(namespace or f"leastwise-absent-{secrets.token_hex(8)}")
            self.digests[namespace] = rules_digest(rules)
            self._listed[namespace] = PermissionSet(permissions_of(rules, namespace)), complete
        return self._listed[namespace]

    def _review(self, permission: Permission) -> bool:
        if permission not in self._reviewed:
            denials = list(self._reviewed.values()).count(False)
            if denials >= MOST_DENIALS or len(self._reviewed) >= MOST_ACCESS_REVIEWS:
                return False
            self._reviewed[permission] = self._installer.may(permission)
        return self._reviewed[permission]
