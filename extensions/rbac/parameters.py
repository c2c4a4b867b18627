"""The objects that admission policies read their parameters from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from extensions.manifests.objects import Manifest, ObjectKey, group_of
from extensions.manifests.paths import value_at

ADMISSION_GROUP = "admissionregistration.k8s.io"


class Parameters(NamedTuple):
    """What a policy takes, or what a binding hands it. An empty namespace or name is any."""

    reader: ObjectKey
    api_version: str
    kind: str
    namespace: str = ""
    name: str = ""

    @property
    def group(self) -> str:
        return group_of(self.api_version)

    @property
    def of_binding(self) -> bool:
        return self.reader.kind.endswith("Binding")


def parameters(manifests: Sequence[Manifest]) -> Iterator[Parameters]:
    """A binding names no kind, so one of a policy from outside the bundle is left out."""
    specs = {key: item.get("spec") for item in manifests if (key := ObjectKey.of(item)).group == ADMISSION_GROUP}
    policies = {
        key: Parameters(key, _text(spec, "paramKind", "apiVersion"), kind)
        for key, spec in specs.items()
        if key.kind.endswith("AdmissionPolicy") and (kind := _text(spec, "paramKind", "kind"))
    }
    yield from policies.values()
    for key, spec in specs.items():
        policy = policies.get(key._replace(kind=key.kind.removesuffix("Binding"), name=_text(spec, "policyName")))
        if policy and isinstance(value_at(spec, ("paramRef",)), dict):
            namespace, name = (_text(spec, "paramRef", field) for field in ("namespace", "name"))
            yield policy._replace(reader=key, namespace=namespace, name=name)


def _text(spec: object, *path: str) -> str:
    return value if isinstance(value := value_at(spec, path), str) else ""
