"""The documents that a HelmRelease refers to. Leastwise reads none from a cluster, so they come in the same input."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from extensions.actions.gitops.documents import Spec
from extensions.actions.gitops.flux.shapes import SHAPES, SOURCES, VERSIONS, Remarks, checked
from extensions.errors import InputError
from extensions.manifests.paths import value_at

LOGINS = ("secretRef", "certSecretRef", "proxySecretRef")


class Reference(NamedTuple):
    kind: str
    namespace: str  # empty in a file that leaves it to a kustomization
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {f'{self.namespace}/{self.name}'.lstrip('/')}"

    @classmethod
    def to(cls, document: Spec) -> "Reference":
        parts = (value_at(document, ("metadata", key)) for key in ("namespace", "name"))
        return cls(document["kind"], *(part if isinstance(part, str) else "" for part in parts))


def is_flux(document: Spec) -> bool:
    kind = str(document.get("kind"))
    return kind in VERSIONS or (kind in SHAPES and document.get("apiVersion") == "v1")


class Companions:
    def __init__(self, documents: Iterable[tuple[str, Spec]]) -> None:
        self._documents: dict[tuple[str, str], list[tuple[Reference, str, Spec]]] = defaultdict(list)
        self._named: set[tuple[str, str]] = set()
        self.has_release = False
        for place, document in documents:
            if is_flux(document):
                reference = Reference.to(document)
                self._documents[reference.kind, reference.name].append((reference, place, document))
                self._named |= _named_by(document)
                self.has_release |= reference.kind == "HelmRelease"

    def find(self, wanted: Reference, remarks: Remarks) -> Spec | None:
        """Its warnings join the remarks. What it is refused for is reported at its own place."""
        namesakes = self._documents.get((wanted.kind, wanted.name), [])
        found = [each for each in namesakes if each[0] == wanted]
        found = found or [each for each in namesakes if not (each[0].namespace and wanted.namespace)]
        if not found:
            return None
        (_, place, document), *others = found
        if different := [where for _, where, other in others if other != document]:
            raise InputError(f"{wanted} is in both {place} and {different[0]}.")
        own = Remarks()
        with suppress(InputError):
            document = checked(document, own)
            own.raise_refusals()
            remarks.warnings += [f"{wanted}: {warning}" for warning in own.warnings]
            return document
        raise InputError(f"{wanted}, in {place}, is refused.")

    def is_named(self, reference: Reference) -> bool:
        return (reference.kind, reference.name) in self._named

    def unused_sources(self) -> list[str]:
        references = (found[0][0] for found in self._documents.values())
        unused = [str(each) for each in references if each.kind in SOURCES and not self.is_named(each)]
        return [f"Left out, since no HelmRelease refers to it: {', '.join(unused)}."] if unused else []


def _named_by(document: Spec) -> set[tuple[str, str]]:
    """Its shape is not checked yet, and a fault in it must not make its companions look unwanted."""

    def at(*path: str) -> Any:
        return value_at(document, ("spec", *path))

    values = at("valuesFrom") if isinstance(at("valuesFrom"), list) else []
    references = [at("chart", "spec", "sourceRef"), at("sourceRef"), at("chartRef"), *values]
    references += [{"kind": "Secret", "name": at(login, "name")} for login in LOGINS]
    return {(str(each.get("kind")), str(each.get("name"))) for each in references if isinstance(each, dict)}
