"""The ValidatingAdmissionPolicy of a lock: writing one, and reading one back.

Its tables hold only lists, maps and texts, since literals of mixed types take an API server seconds to compile.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from extensions.locks import cel
from extensions.locks.pins import ABSENT, Pin
from extensions.manifests.objects import OWNER_LABEL, Manifest
from extensions.manifests.values import digest
from extensions.rbac.grant import GRANT_LABEL, LOCK_PREFIX
from extensions.rbac.needs import ADMISSION_GROUP, Installation

Node = dict[str, list[str]]
Table = list[list[Node]]  # by level

API_VERSION = f"{ADMISSION_GROUP}/v1"
POLICY, BINDING = "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"
APPROVES = "leastwise.io/approves"  # the digests of the contents that it lets through
DIGEST = "leastwise.io/digest"  # of its spec, so that an edit shows whichever release wrote it
VARIABLES = "leastwise.io/variables"  # another field manager's stay on it, and nothing refers to those
HOLDS = "leastwise.io/holds"  # the usernames whose writes it judges
LOCK_LABEL = "leastwise.io/lock"
IN_FORCE = "The lock is in force."
PROBE_PREFIX = "leastwise-lock-"
LONGEST_EXPRESSION = 99_000  # CEL takes 100,000 code points
LONGEST_TABLE = 90_000  # so that its places fit beside it
_PLACES_PER_ENTRY = 12
_EVERYTHING = {"matchPolicy": "Exact", "namespaceSelector": {}, "objectSelector": {}}  # spelt out, as they are stored


class Place(NamedTuple):
    """An object, as RBAC and admission know it."""

    group: str
    plural: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return "/".join(self)


def lock_name(extension: str) -> str:
    return LOCK_PREFIX + extension


def table_of(pin: Pin) -> str:
    levels: Table = []
    waiting = [(pin, ["0", ""])]
    while waiting:
        levels.append([_node(each, parent) for each, parent in waiting])
        waiting = [
            (inner, [str(index), step])
            for index, (each, _) in enumerate(waiting)
            for step, inner in sorted(each.inside.items())
            if inner.has_inside
        ]
    return _literal(levels)


def lock_manifests(
    tables: Mapping[Place, Sequence[str]],
    approves: Iterable[str],
    installation: Installation,
    former: Iterable[str] = (),
) -> list[Manifest]:
    """The policy and its binding. An object must fit one of the tables for its place.

    It holds the `former` installers too, by their usernames, since a binding of theirs can outlast the change.
    """
    usernames, places = sorted({installation.account.username, *former}), sorted(tables)
    probe = PROBE_PREFIX + digest([usernames, [(place, sorted(tables[place])) for place in places]])[-16:]
    chunks = list(_chunks({place: tables[place] for place in places}))
    depth = max((len(json.loads(table)) for each in tables.values() for table in each), default=1)
    most_tables = max(map(len, tables.values()), default=1)
    checks = cel.checks(len(chunks), depth, most_tables)
    variables = {f"{cel.TABLES}{number}": chunk for number, chunk in enumerate(chunks)}
    variables |= {name: " ".join(text.split()) for name, text in checks.items()}
    is_probe = f"request.?name.orValue('') == {_literal(probe)}"
    applies = f"request.userInfo.username in {_literal(usernames)} || {is_probe} && request.kind.kind == 'ConfigMap'"
    spec = {
        "failurePolicy": "Fail",
        "matchConstraints": _EVERYTHING | {"resourceRules": [*_probe_rules(probe), *_rules(places)]},
        "matchConditions": [{"name": "installer", "expression": applies}],
        "variables": [{"name": name, "expression": text} for name, text in variables.items()],
        "validations": [
            {"expression": f"!({is_probe})", "message": IN_FORCE, "reason": "Forbidden"},
            {
                "expression": cel.is_approved(most_tables),
                "message": f"{cel.REFUSES} it.",
                "messageExpression": cel.refusal(most_tables),
                "reason": "Forbidden",
            },
        ],
    }
    name = lock_name(installation.extension)
    labels = dict.fromkeys((GRANT_LABEL, LOCK_LABEL, OWNER_LABEL), installation.extension)
    annotations = {APPROVES: ",".join(approves), DIGEST: digest(spec), VARIABLES: ",".join(variables)}
    annotations[HOLDS] = ",".join(usernames)
    metadata = {"name": name, "labels": labels}
    return [
        {"apiVersion": API_VERSION, "kind": POLICY, "metadata": metadata | {"annotations": annotations}, "spec": spec},
        {"apiVersion": API_VERSION, "kind": BINDING, "metadata": metadata, "spec": binding_spec(name)},
    ]


def binding_spec(name: str) -> dict[str, Any]:
    return {"policyName": name, "validationActions": ["Deny"]}


def is_lock(manifest: Manifest) -> bool:
    return manifest["kind"] in (POLICY, BINDING) and LOCK_LABEL in (manifest["metadata"].get("labels") or {})


def is_intact(policy: Manifest) -> bool:
    return bool(_annotation(policy, DIGEST) == digest(policy["spec"] | {"variables": _variables(policy)}))


def approved_by(policy: Manifest) -> list[str]:
    return list(filter(None, _annotation(policy, APPROVES).split(",")))


def held_by(policy: Manifest) -> list[str]:
    return list(filter(None, _annotation(policy, HOLDS).split(",")))


def probe_of(policy: Manifest) -> str:
    """The name of an object that this very policy refuses: a ConfigMap of anyone's, or an Event of the installer's."""
    return str(policy["spec"]["matchConstraints"]["resourceRules"][0]["resourceNames"][0])


def tables_in(policy: Manifest) -> dict[Place, list[str]]:
    """What `lock_manifests` was given."""
    found: dict[Place, list[str]] = {}
    for variable in _variables(policy):
        for [[head]], table in json.loads(variable["expression"]) if variable["name"].startswith(cel.TABLES) else ():
            for place in head["for"]:
                found.setdefault(Place(*place.split("/", 3)), []).append(_literal(table))
    return found


def _variables(policy: Manifest) -> list[dict[str, str]]:
    own = _annotation(policy, VARIABLES).split(",")
    return [variable for variable in policy["spec"].get("variables") or () if variable["name"] in own]


def _annotation(policy: Manifest, name: str) -> str:
    return str((policy["metadata"].get("annotations") or {}).get(name, ""))


def _node(pin: Pin, parent: list[str]) -> Node:
    parts = {"in": parent, "by": [pin.naming] if pin.naming else [], "order": pin.order}
    parts |= {"prefix": [pin.prefix] if pin.prefix else []}
    parts |= {"else": [] if pin.others == {ABSENT} else sorted(pin.others) or [cel.STORED]}
    parts |= {f"/{step}": sorted(inner.tokens) or [cel.STORED] for step, inner in sorted(pin.inside.items())}
    return {name: part for name, part in parts.items() if part}


def _literal(value: Any) -> str:
    """JSON is CEL too."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _chunks(tables: Mapping[Place, Sequence[str]]) -> Iterator[str]:
    """Each table once, after the places that it is for."""
    users: dict[str, list[str]] = {}
    for place, its_tables in tables.items():
        for table in its_tables:
            users.setdefault(table, []).append(str(place))
    chunk: list[str] = []
    room = LONGEST_EXPRESSION
    for table, places in sorted(users.items(), key=lambda pair: (pair[1], pair[0])):
        for start in range(0, len(places), _PLACES_PER_ENTRY):
            entry = f"[{_literal([[{'for': places[start : start + _PLACES_PER_ENTRY]}]])},{table}]"
            if len(entry) >= room and chunk:
                yield f"[{','.join(chunk)}]"
                chunk, room = [], LONGEST_EXPRESSION
            chunk.append(entry)
            room -= len(entry) + 1
    if chunk:
        yield f"[{','.join(chunk)}]"


def _probe_rules(probe: str) -> Iterator[dict[str, Any]]:
    for group, plural in (("", "configmaps"), ("events.k8s.io", "events")):
        yield _rule(group, [plural], [probe]) | {"operations": ["CREATE"]}


def _rules(places: Iterable[Place]) -> Iterator[dict[str, Any]]:
    """By name, so that no other write of the cluster pays for the policy."""
    names: dict[tuple[str, str], set[str]] = {}
    for place in places:
        names.setdefault(place[:2], set()).add(place.name)
    for (group, plural), named in names.items():
        yield _rule(group, [plural, f"{plural}/*"], sorted(named))


def _rule(group: str, resources: list[str], names: list[str]) -> dict[str, Any]:
    return {
        "apiGroups": [group],
        "apiVersions": ["*"],
        "operations": ["CREATE", "UPDATE", "CONNECT"],
        "resourceNames": names,
        "resources": resources,
        "scope": "*",
    }
