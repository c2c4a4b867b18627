"""Counts what rules multiply out to, without doing so. A few kilobytes of them can stand for billions of rights."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import prod

from extensions.errors import InputError
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.contents import Fields, at, entries
from extensions.rbac.holdings import aggregated_into, aggregating_labels
from extensions.rbac.objects import bound_role, is_binding, is_role
from extensions.rbac.parameters import ADMISSION_GROUP

MAX_RIGHTS = 200_000
_FACTORS = ("apiGroups", "apiVersions", "resources", "resourceNames", "nonResourceURLs", "verbs", "operations")


def check_size(manifests: Sequence[Manifest]) -> None:
    counts: Counter[ObjectKey] = Counter()
    total = 0
    for key, count in _counts({ObjectKey.of(manifest): manifest for manifest in manifests}):
        counts[key] += count
        if (total := total + count) > MAX_RIGHTS:
            [(largest, share)] = counts.most_common(1)
            raise InputError(
                f"The bundle's rules multiply out to more than {MAX_RIGHTS:,} single rights, and {largest} alone "
                f"makes {share:,}. List in each rule only the groups, resources and names that belong together."
            )


def _counts(objects: dict[ObjectKey, Manifest]) -> Iterator[tuple[ObjectKey, int]]:
    """A role counts again for each subject, label and role that it is handed to."""
    roles = {key: manifest for key, manifest in objects.items() if is_role(key)}
    own = {key: _written_in(role, len(roles)) for key, role in roles.items()}
    yield from own.items()  # first, since following aggregation has a cost too
    held = {}
    for key, role in roles.items():
        held[key] = sum(own[part] for part in aggregated_into(key, roles))
        yield key, held[key] * (1 + len(aggregating_labels(role))) - own[key]
    for key, manifest in objects.items():
        if is_binding(key):
            yield key, (held.get(bound_role(manifest)) or 1) * len(entries(manifest.get("subjects")))
        elif key.group == ADMISSION_GROUP:
            yield key, sum(map(_combinations, _admission_rules(manifest)))


def _written_in(role: Manifest, number_of_roles: int) -> int:
    selectors = entries(at(role, "aggregationRule", "clusterRoleSelectors"))
    return sum(map(_combinations, entries(role.get("rules")))) + len(selectors) * number_of_roles


def _admission_rules(manifest: Manifest) -> Iterator[Fields]:
    for webhook in entries(manifest.get("webhooks")):
        yield from entries(webhook.get("rules"))
    yield from entries(at(manifest, "spec", "matchConstraints", "resourceRules"))
    for _ in range(_length(at(manifest, "spec", "validationActions"))):
        yield from entries(at(manifest, "spec", "matchResources", "resourceRules"))


def _combinations(rule: Fields) -> int:
    return prod(_length(rule.get(field)) for field in _FACTORS)


def _length(value: object) -> int:
    return max(len(value), 1) if isinstance(value, list) else 1
