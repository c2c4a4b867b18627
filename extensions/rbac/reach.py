"""Which objects hand out rights beyond the namespaces that they are in."""

from collections.abc import Iterator, Sequence
from itertools import product

from extensions.manifests.kinds import own_crds
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.objects import is_binding, is_role
from extensions.rbac.openings import OPENING_KINDS
from extensions.rbac.rules import permissions_of


def cluster_wide_objects(manifests: Sequence[Manifest]) -> Iterator[ObjectKey]:
    """Rights over the bundle's own APIs do not count: nobody else had any."""
    crds = own_crds(manifests)
    own = {(crd["spec"]["group"], crd["spec"]["names"]["plural"], None) for crd in crds}
    own |= {("apiextensions.k8s.io", "customresourcedefinitions", crd["metadata"]["name"]) for crd in crds}
    for manifest in manifests:
        key = ObjectKey.of(manifest)
        if key.namespace:
            continue
        if is_binding(key) or key[:2] in OPENING_KINDS or key.kind.endswith(("AdmissionPolicyBinding", "APIService")):
            yield key
        elif is_role(key) and any("aggregate" in label for label in manifest["metadata"].get("labels") or ()):
            if any(
                (p.group, p.resource.partition("/")[0], p.name) not in own
                for p in permissions_of(manifest.get("rules"))
            ):
                yield key
        elif key.kind.endswith("WebhookConfiguration") and _intercepted(manifest) - own:
            yield key


def _intercepted(configuration: Manifest) -> set[tuple[str, str, None]]:
    rules = (rule for webhook in configuration.get("webhooks") or () for rule in webhook.get("rules") or ())
    targets = (target for rule in rules for target in product(rule.get("apiGroups") or (), rule.get("resources") or ()))
    return {(group, resource.partition("/")[0], None) for group, resource in targets}
