from extensions.jobs.wake import survey_soon
from extensions.models import AccountReview
from extensions.rbac.objects import role_and_binding
from extensions.rbac.rules import permissions_of_scoped
from extensions.reviews.surveys import survey_account
from tests.support import until


def surveyed(operator, holds=lambda review: True):
    """Survey until this holds, since the API server takes a moment to honour a change."""

    def attempt():
        survey_soon(operator.account)
        survey_account(operator.account.pk)
        review = AccountReview.objects.get(account=operator.account)
        return holds(review) and review

    return until(attempt, "the survey", 10)


def give(kube, account, namespace, *rules):
    for manifest in role_and_binding(f"by-hand-{account.namespace}", namespace, list(rules), account.username):
        kube.apply(manifest)


def widen(operator, *rules, namespace=None):
    before = surveyed(operator).survey
    give(operator.kube, operator.account.account, operator.namespace if namespace is None else namespace, *rules)
    return surveyed(operator, lambda review: review.survey.spare != before.spare)


def named(rules):
    return {str(permission) for permission in permissions_of_scoped(rules)}
