"""The rights that one set of objects has and another lacks, compared by coverage and not by text."""

from collections.abc import Iterator, Sequence
from typing import Any

from extensions.manifests.identity import Manifest
from extensions.rbac.holdings import AGGREGATORS, Holding, Subject
from extensions.rbac.openings import openings
from extensions.rbac.pods import Access
from extensions.rbac.rights import rights_beyond
from extensions.rbac.rules import PermissionSet, scoped_rules
from extensions.rbac.wording import describe_rule, where
from extensions.text import printable

Gain = dict[str, Any]


def gains(before: Sequence[Manifest], after: Sequence[Manifest]) -> list[Gain]:
    """Each has a `type`, a `subject` and a `description`, and a scoped `rule` if it is one.

    The types are rule, binding, aggregation, webhook, pod and token.
    """
    rights = rights_beyond(before, after)
    return [
        *(gain for subject, holding in rights.holdings.items() for gain in _held(subject, holding)),
        *(_gain("webhook", found.source, str(found)) for found in rights.interceptions),
        *(
            _gain("token" if right.access is Access.TOKEN else "pod", key, f"{key} {right}")
            for key, gained in rights.pods.items()
            for right in sorted(gained)
        ),
        *(_gain("pod", key, f"{key} {effect}") for key, effect in openings(before, after)),
    ]


def _held(subject: Subject, holding: Holding) -> Iterator[Gain]:
    kind = "aggregation" if subject.kind == AGGREGATORS else "rule"
    for rule in scoped_rules(PermissionSet(holding.permissions).narrowest()):
        yield _gain(kind, subject, f"{subject} may {describe_rule(rule)}") | {"rule": rule}
    for namespace, role in sorted(holding.outside_roles):
        yield _gain("binding", subject, f"{subject} holds {role} {where(namespace)}, which is not in the bundle")
    for namespace, selector in sorted((namespace, str(selector)) for namespace, selector in holding.selectors):
        text = f"{subject} holds the rules of every ClusterRole with {selector} {where(namespace)}"
        yield _gain("aggregation", subject, text)


def _gain(kind: str, subject: object, description: str) -> Gain:
    return {"type": kind, "subject": printable(str(subject)), "description": printable(description)}
