"""What an extension may not do, whatever its installer is able to."""

from collections.abc import Iterator, Sequence

from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.workloads import pod_template
from extensions.models import Extension
from extensions.rbac.grant import RESERVED_PREFIX
from extensions.rbac.needs import namespaces_of
from extensions.rbac.objects import bound_role, is_binding, is_role
from extensions.rbac.subjects import Account


def transgressions(extension: Extension, manifests: Sequence[Manifest]) -> list[str]:
    """Every way in which these objects leave the extension's bounds."""
    targets = extension.service_account.target_namespaces()
    protected = _protected_accounts(extension)
    return [
        problem
        for manifest in manifests
        for problem in (*_outside(manifest, targets), *_touching_grants(manifest), *_posing(manifest, protected))
    ]


def _protected_accounts(extension: Extension) -> set[Account]:
    installers = {Account(*names) for names in extension.cluster.service_accounts.values_list("namespace", "name")}
    own = Account.from_username(extension.cluster.identity)
    return installers | {own} if own else installers


def _outside(manifest: Manifest, targets: set[str]) -> Iterator[str]:
    key = ObjectKey.of(manifest)
    for namespace in namespaces_of([key]) - targets:
        yield f"{key}: {namespace} is not a target namespace of this account."


def _touching_grants(manifest: Manifest) -> Iterator[str]:
    key = ObjectKey.of(manifest)
    if (is_role(key) or is_binding(key)) and key.name.startswith(RESERVED_PREFIX):
        yield f"{key}: names that begin with {RESERVED_PREFIX} are kept for grants."
    elif is_binding(key) and bound_role(manifest).name.startswith(RESERVED_PREFIX):
        yield f"{key} binds the role of a grant."


def _posing(manifest: Manifest, protected: set[Account]) -> Iterator[str]:
    key = ObjectKey.of(manifest)
    if (key.group, key.kind) == ("", "ServiceAccount"):
        deed, name = "creates", key.name
    elif (key.group, key.kind) == ("", "Secret") and manifest.get("type") == "kubernetes.io/service-account-token":
        annotations = manifest["metadata"].get("annotations") or {}
        deed, name = "mints a token for", annotations.get("kubernetes.io/service-account.name", "")
    elif template := pod_template(manifest):
        spec = template.get("spec") or {}
        deed, name = "runs as", spec.get("serviceAccountName") or spec.get("serviceAccount") or "default"
    else:
        return
    if (account := Account(key.namespace, name)) in protected:
        yield f"{key} {deed} {account}, which is a registered installer or Leastwise's own identity."
