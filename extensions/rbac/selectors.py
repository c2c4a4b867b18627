"""Label selectors, compared by what they select."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self


class Requirement(NamedTuple):
    key: str
    operator: str
    values: frozenset[str]

    def matches(self, labels: Mapping[str, str]) -> bool:
        present = self.key in labels
        listed = present and labels[self.key] in self.values
        return {"In": listed, "NotIn": not listed, "Exists": present}.get(self.operator, not present)

    def implies(self, other: Self) -> bool:
        if self.key != other.key:
            return False
        match self.operator, other.operator:
            case "In", "In":
                return self.values <= other.values
            case "In", "NotIn":
                return self.values.isdisjoint(other.values)
            case "NotIn", "NotIn":
                return self.values >= other.values
            case ("In", "Exists") | ("DoesNotExist", "NotIn"):
                return True
        return self == other

    def __str__(self) -> str:
        values = f" ({', '.join(sorted(self.values))})" if self.values else ""
        return f"{self.key} {self.operator}{values}"


class Selector(NamedTuple):
    """With no requirement, it selects everything."""

    requirements: frozenset[Requirement] = frozenset()

    @classmethod
    def of(cls, selector: Mapping[str, Any] | None) -> Self:
        selector = selector or {}
        labels = [(key, "In", [value]) for key, value in (selector.get("matchLabels") or {}).items()]
        expressions = [
            (entry.get("key"), entry.get("operator"), entry.get("values") or ())
            for entry in selector.get("matchExpressions") or ()
        ]
        return cls(
            frozenset(
                Requirement(str(key), str(operator), frozenset(map(str, values)))
                for key, operator, values in (*labels, *expressions)
            )
        )

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(requirement.matches(labels) for requirement in self.requirements)

    def covers(self, other: Self) -> bool:
        return all(any(theirs.implies(ours) for theirs in other.requirements) for ours in self.requirements)

    def __str__(self) -> str:
        return " and ".join(sorted(map(str, self.requirements))) or "any labels"
