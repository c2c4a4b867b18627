"""Who can read the Secrets of one namespace, by the newest surveys."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from extensions.models import AccountReview, Survey
from extensions.rbac.risks import reads_secrets
from extensions.rbac.rules import Rule, permissions_of_scoped

ALL, NAMED, PERHAPS = "Every Secret", "Named Secrets", "Perhaps"


class Reader(NamedTuple):
    review: AccountReview
    kind: str
    name: str
    reach: str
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
                yield Reader(review, kind, name, reach, evidence if reach == ALL else evidence + doubts)


def _reach(rules: list[Rule], namespace: str) -> tuple[str, list[str]]:
    permissions = permissions_of_scoped(rules)
    if reading := [p for p in permissions if reads_secrets([p], namespace)]:
        return ALL if any(p.name is None for p in reading) else NAMED, sorted(map(str, reading))
    return PERHAPS, []


def _doubts(survey: Survey, namespace: str) -> list[str]:
    doubts = list(survey.caveats)
    if survey.namespaces and namespace not in survey.namespaces:
        doubts.append(f"Its rights in {namespace} were not read. Registered namespaces are, from the next survey.")
    if survey.amounts_to_admin:
        doubts.append("Its rights amount to admin, so it could give itself more.")
    return doubts
