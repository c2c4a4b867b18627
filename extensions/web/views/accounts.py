"""An installer account: its bounds, what it holds, and what reviewers said of that."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from extensions.actions.access import administers
from extensions.models import AccountReview, ServiceAccount
from extensions.reviews.reading import scope_of
from extensions.web.lists import paginated
from extensions.web.pages import Request, page


def detail(request: Request, cluster: str, pk: int) -> HttpResponse:
    accounts = ServiceAccount.objects.visible_to(request.user).select_related("cluster")
    account = get_object_or_404(accounts, cluster__name=cluster, pk=pk)
    reviews = AccountReview.objects.select_related("survey", "sign_off")
    review = reviews.filter(account=account).first() or AccountReview(account=account)
    extensions = account.extensions.select_related("cluster", "bundle", "installed_revision")
    return page(
        request,
        "account.html",
        account=account,
        review=review,
        survey=review.survey,
        scope=review.survey and scope_of(request.user, account, review.survey),
        rows=paginated(request, extensions.defer("bundle__description")),
        may_administer=administers(request.user, account.cluster),
    )
