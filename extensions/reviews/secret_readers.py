"""Who can read the Secrets of one namespace, by the newest surveys."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db.models import TextChoices

from extensions.models import AccountReview, Survey
from extensions.rbac.risks import reads_secrets
from extensions.rbac.rules import Rule, permissions_of_scoped


class Reach(TextChoices):
    ALL = "all", "Every Secret"
    NAMED = "named", "Named Secrets"
    UNKNOWN = "unknown", "Perhaps"


class Reader(NamedTuple):
    review: AccountReview
    kind: str
    name: str
    reach: Reach
    evidence: list[str]


def secret_readers(reviews: Iterable[AccountReview], namespace: str) -> Iterator[Reader]:
    """Whoever cannot be ruled out is listed too, with the reason."""
    for review in reviews:
        survey = review.survey
        doubts = _doubts(survey, namespace) if survey else ["It has not been surveyed yet."]
        candidates = [("Installer", str(review.account), survey.held if survey else [], doubts)]
        for name, rights in survey.operators.items() if survey else ():
            unread = [other["role"] for other in rights["other_roles"] if other["namespace"] in ("", namespace)]
            binds = [f"It binds the {role}, whose rules are not in its bundle." for role in unread]
            candidates.append(("Operator", name, rights["rules"], binds))
        for kind, name, rules, doubts in candidates:
            reach, evidence = _reach(rules, namespace)
            if evidence or doubts:
                yield Reader(review, kind, name, reach, evidence if reach == Reach.ALL else evidence + doubts)


def _reach(rules: list[Rule], namespace: str) -> tuple[Reach, list[str]]:
    permissions = permissions_of_scoped(rules)
    if reading := [p for p in permissions if reads_secrets([p], namespace)]:
        return Reach.ALL if any(p.name is None for p in reading) else Reach.NAMED, sorted(map(str, reading))
    return Reach.UNKNOWN, []


def _doubts(survey: Survey, namespace: str) -> list[str]:
    doubts = list(survey.caveats)
    if survey.namespaces and namespace not in survey.namespaces:
        doubts.append(f"Its rights in {namespace} were not read. Registered namespaces are, from the next survey.")
    if survey.amounts_to_admin:
        doubts.append("Its rights amount to admin, so it could give itself more.")
    return doubts
