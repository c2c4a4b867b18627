"""From a document to the declarations that it stands for."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from extensions.actions.gitops import olm
from extensions.actions.gitops.documents import API_VERSION, Declaration
from extensions.actions.gitops.flux import releases, shapes
from extensions.actions.gitops.flux.companions import Companions, is_flux
from extensions.actions.gitops.kinds import KINDS
from extensions.actions.gitops.schemas import NAME, TEXT, conformed
from extensions.errors import InputError
from extensions.manifests.schemas import fields

# What often shares a file with a ClusterExtension or a HelmRelease.
GRANTED = {("v1", "Namespace"), ("v1", "ServiceAccount")} | {
    ("rbac.authorization.k8s.io/v1", kind) for kind in ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
}


def declarations_in(document: dict[str, Any], place: str, companions: Companions | None = None) -> list[Declaration]:
    """`companions` are what a HelmRelease can refer to: those of the same input."""
    if is_flux(document):
        found = releases.translate(document, place, companions or Companions([(place, document)]))
    else:
        found = _read(document, place)
    return [_with_defaults(declared) for declared in found]


def _with_defaults(declared: Declaration) -> Declaration:
    rules = KINDS[declared.kind].schema["properties"]
    defaults = {field: rule["default"] for field, rule in rules.items() if "default" in rule}
    return replace(declared, spec=copy.deepcopy(defaults) | declared.spec)


def _read(document: dict[str, Any], place: str) -> list[Declaration]:
    name = document.get("kind")
    if (str(document.get("apiVersion")), str(name)) in GRANTED:
        raise InputError(f"This {name} is Kubernetes' own. Leave it out: `leastwise get grant` prints those.")
    if name == "Kustomization":
        raise InputError(
            "A Kustomization is no declaration. Leave it out, or apply what `kustomize build` makes of it."
        )
    if not isinstance(name, str) or name not in (*KINDS, *olm.SPECS):
        raise InputError(_unknown_kind(name))
    version = API_VERSION if name in KINDS else olm.API_VERSION
    if document.get("apiVersion") != version:
        raise InputError(f"apiVersion: Must be {version} for the kind {name}.")
    if name in olm.SPECS:
        return olm.translate(document, place)
    kind = KINDS[name]
    metadata = fields(*(key for key in kind.lookups if key != "cluster"), **dict.fromkeys(kind.lookups, NAME))
    schema = fields("metadata", apiVersion=TEXT, kind=TEXT, metadata=metadata, spec=kind.schema)
    document = conformed(document | {"spec": {} if document.get("spec") is None else document["spec"]}, schema)
    return [Declaration(place, name, document["metadata"], document["spec"])]


def _unknown_kind(name: object) -> str:
    known = [*KINDS, *olm.SPECS, *shapes.VERSIONS]
    if not isinstance(name, str):
        return f"kind: Must be one of {', '.join(known)}."
    return f"kind: {name[:100]} is unknown. {_nearest(name[:100], known)}"


def _nearest(name: str, known: Iterable[str]) -> str:
    spellings = {kind.lower(): kind for kind in known}
    if nearest := get_close_matches(name.lower(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]}?"
    return f"The kinds are {', '.join(spellings.values())}."
