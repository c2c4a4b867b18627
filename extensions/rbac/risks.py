"""Risks in plain words, each with the rules behind it. The table of them is in `hazards`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from extensions.errors import printable
from extensions.manifests.hooks import variants
from extensions.manifests.objects import Manifest
from extensions.rbac.findings import Evidence, in_objects, in_permissions
from extensions.rbac.hazards import Exposure, Severity
from extensions.rbac.needs import Need, Purpose
from extensions.rbac.rules import Permission, PermissionSet

__all__ = [
    "Risk",
    "Severity",
    "amounts_to_admin",
    "installer_risks",
    "operator_risks",
    "permission_risks",
    "reads_secrets",
    "risks_from",
]
RANK_BASE = 100


@dataclass(frozen=True)
class Risk:
    code: str
    severity: Severity
    title: str
    explanation: str
    evidence: tuple[str, ...]
    amounts_to_admin: bool

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"severity": self.severity.value, "evidence": list(self.evidence)}


def permission_risks(permissions: Iterable[Permission]) -> list[Risk]:
    """The gravest first, as in every list of risks."""
    return risks_from(in_permissions(permissions))


def operator_risks(manifests: Sequence[Manifest], since: Sequence[Manifest] = ()) -> list[Risk]:
    """With `since`, only the risks in rights that those objects lack."""
    return risks_from(found for variant in variants(manifests) for found in in_objects(variant, since))


def installer_risks(needs: Iterable[Need], since: Iterable[Need] = ()) -> list[Risk]:
    had = PermissionSet(_installers(since))
    return permission_risks(permission for permission in _installers(needs) if not had.covers(permission))


def amounts_to_admin(risks: Iterable[Risk]) -> bool:
    return any(risk.amounts_to_admin for risk in risks)


def reads_secrets(permissions: Iterable[Permission], namespace: str) -> bool:
    """Whether any Secret there can be read, if only one by name."""
    return any(
        permission.namespace in ("", namespace)
        and permission.verb in ("get", "list", "watch", "*")
        and permission.group in ("", "*")
        and permission.resource in ("secrets", "*")
        for permission in permissions
    )


def _installers(needs: Iterable[Need]) -> Iterator[Permission]:
    return (need.permission for need in needs if need.purpose is not Purpose.IMPERSONATE)


def risks_from(found: Iterable[Evidence]) -> list[Risk]:
    evidence: defaultdict[Exposure, set[str]] = defaultdict(set)
    for finding, text in found:
        evidence[finding].add(printable(text))
    return [
        Risk(*finding, tuple(sorted(evidence[finding])), finding.severity is Severity.CRITICAL)
        for finding in sorted(evidence, key=lambda finding: (-finding.severity.rank, finding.code))
    ]


def risk_rank(risks: Iterable[Risk]) -> int:
    """One graver risk outranks any number of lesser ones."""
    counts = Counter(risk.severity.rank for risk in risks)
    return int(sum(min(count, RANK_BASE - 1) * RANK_BASE**rank for rank, count in counts.items()))
