"""Reads an extension out of declarations with no server, as far as its grant depends on them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from extensions.errors import InputError
from extensions.gitops.files import Placed
from extensions.manifests.shapes import Required, Shape, conform
from extensions.manifests.yaml.builder import Unquoted, resolve
from extensions.rbac.objects import Account
from extensions.rbac.trims import SHAPE as TRIM

Spec = dict[str, Any]

API_VERSION = "leastwise.io/v1"
KINDS = ("Extension", "Bundle", "Catalog", "ServiceAccount")
TRANSLATED = ("HelmRelease", "ClusterExtension")  # only a server knows what these stand for

SOURCES = {
    "bundle": (),
    "chart": ("repository", "version"),
    "git": ("ref", "path"),
    "image": (),
    "package": ("version", "channels", "catalog", "upgrade_policy"),
}
_SOURCE = {name: [str] if name == "channels" else str for key, more in SOURCES.items() for name in (key, *more)}
_FREE_RULE = {"group": str, "kind": Required(str), "namespace": str, "name": str, "paths": Required([str])}
# The server's table of fields needs Django. A test holds these two to it.
FIELDS: dict[str, Shape] = {
    "namespace": Required(str),
    "service_account": Required(str),
    "source": Required(_SOURCE),
    "watch_namespaces": [str],
    "values": {},
    "secret_values": {},
    "release_name": str,
    "config": {},
    "secret_config": {},
    "trim": TRIM,
    "locked": bool,
    "free_paths": [_FREE_RULE],
    "resolve_digests": bool,
    "drift": {"detect": str},
    "uninstall": str,
}
WITHOUT_BEARING = (
    "health",
    "approval",
    "depends_on",
    "maintenance_windows",
    "hold_all_changes",
    "progress_deadline_minutes",
    "rollback_on_failure",
)
CHOICES = {"drift.detect": ("watch", "poll", "off"), "uninstall": ("keep-data", "remove-all", "orphan")}

_METADATA = {"name": Required(str), "namespace": str, "cluster": str}
_SPECS: dict[str, Shape] = {
    "Extension": FIELDS,
    "Bundle": {"digest": str, "content": str, "filename": str},
    "Catalog": {"image": str, "content": str, "filename": str, "priority": int},
    "ServiceAccount": {"requires_lock": bool, "signing_keys": [str]},
}


@dataclass(frozen=True)
class Declared:
    place: str
    name: str
    account: Account
    spec: Spec = field(repr=False)  # it can hold secret values
    account_spec: Spec | None  # None where the account is not among the declarations
    bundles: dict[str, Spec] = field(repr=False)
    catalogs: dict[str, Spec] = field(repr=False)


class Declarations:
    def __init__(self, documents: Iterable[Placed], cluster: str | None = None) -> None:
        self._documents, self._cluster = list(documents), cluster

    def extension(self, name: str) -> Declared | None:
        if not (found := self._one("Extension", name=name)):
            for place, document in self._documents:
                if document.get("kind") in TRANSLATED and _names(document, name=name):
                    advice = "`leastwise export` prints it as an Extension."
                    raise InputError(f"{place}: only a server can read a {document['kind']}. {advice}")
            return None
        place, metadata, spec = found
        if problems := _problems(spec):
            raise InputError(*(f"{place}: spec.{problem}" for problem in problems))
        account = Account.parse(spec["service_account"], spec["namespace"])
        holder = self._one("ServiceAccount", metadata.get("cluster"), **account._asdict())
        if holder and holder[2].get("requires_lock") and not spec.get("locked"):
            raise InputError(f"{place}: spec.locked: must be true, since {account} requires a lock.")
        bundles, catalogs = (
            {metadata["name"]: spec for _, metadata, spec in self._all(kind)} for kind in ("Bundle", "Catalog")
        )
        return Declared(place, name, account, spec, holder[2] if holder else None, bundles, catalogs)

    def _one(self, kind: str, cluster: str | None = None, **names: str) -> tuple[str, Spec, Spec] | None:
        wanted = cluster or self._cluster
        found = [each for each in self._all(kind, **names) if not wanted or each[1].get("cluster", wanted) == wanted]
        if found[1:]:
            advice = "" if wanted else " If they are for different clusters, choose with --cluster."
            raise InputError(f"{found[1][0]}: {kind} {names['name']} is declared in {found[0][0]} too.{advice}")
        return found[0] if found else None

    def _all(self, kind: str, **names: str) -> list[tuple[str, Spec, Spec]]:
        shape = {"metadata": Required(_METADATA), "spec": _SPECS[kind]}
        ours = (
            each for each in self._documents if (each[1].get("apiVersion"), each[1].get("kind")) == (API_VERSION, kind)
        )
        typed = [
            (place, conform(_typed(document | {"spec": document.get("spec") or {}}, shape), shape, place))
            for place, document in ours
            if _names(document, **names)
        ]
        return [(place, document["metadata"], document["spec"]) for place, document in typed]


def _names(document: dict[str, Any], **names: str) -> bool:
    metadata = document.get("metadata")
    return isinstance(metadata, dict) and names.items() <= metadata.items()


def _typed(value: Any, shape: Shape) -> Any:
    """What has no quotes is text, unless the shape wants a flag or a number."""
    shape = shape.shape if isinstance(shape, Required) else shape
    if isinstance(value, dict):
        return {
            name: _typed(item, shape.get(name) if isinstance(shape, dict) else None) for name, item in value.items()
        }
    if isinstance(value, list):
        return [_typed(item, shape[0] if isinstance(shape, list) else None) for item in value]
    if isinstance(value, str) and shape in (bool, int):
        return resolve(str(value))
    return str(value) if isinstance(value, Unquoted) else value


def _problems(spec: Spec) -> list[str]:
    """A misspelt `locked` must not pass for an extension that asks for no lock."""
    source, kinds = spec["source"], [key for key in SOURCES if key in spec["source"]]
    problems = _unknown("", spec, [*FIELDS, *WITHOUT_BEARING])
    if len(kinds) != 1:
        problems.append(f"source: Give exactly one of {', '.join(SOURCES)}.")
    else:
        problems += _unknown("source.", source, [kinds[0], *SOURCES[kinds[0]]])
    if "chart" in source and "repository" not in source:
        problems.append("source.repository: This field is required.")
    for number, rule in enumerate(spec.get("free_paths", ())):
        problems += _unknown(f"free_paths.{number}.", rule, list(_FREE_RULE))
        if not rule["paths"] or not all(path.startswith("/") for path in rule["paths"]):
            problems.append(f"free_paths.{number}.paths: Give at least one, and begin each with /.")
    chosen = {"drift.detect": spec.get("drift", {}).get("detect"), "uninstall": spec.get("uninstall")}
    wrong = (name for name, value in chosen.items() if value not in (None, *CHOICES[name]))
    return problems + [f"{name}: Must be one of {', '.join(CHOICES[name])}." for name in wrong]


def _unknown(prefix: str, mapping: Spec, known: list[str]) -> list[str]:
    return [
        f"{prefix}{name}: Unknown field." + "".join(f" Did you mean {n}?" for n in get_close_matches(name, known, n=1))
        for name in mapping
        if name not in known
    ]
