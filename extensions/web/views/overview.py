"""The first page: what needs a person, and what happened lately."""

from django.db.models import Count, Q
from django.http import HttpResponse

from extensions.models import Cluster, Decision, Event, Extension, Reason, State
from extensions.web.forms.extensions import clusters_to_install_on
from extensions.web.pages import Request, page

SHOWN = 10
NEEDS_A_PERSON = Q(state__in=(State.NEEDS_APPROVAL, State.NEEDS_PERMISSIONS, State.BLOCKED, State.DEGRADED)) | Q(
    reason__in=(
        Reason.CLUSTER_UNREACHABLE,
        Reason.CREDENTIAL_REJECTED,
        Reason.SOURCE_UNAVAILABLE,
        Reason.DEPENDENCY_MISSING,
        Reason.ROLLOUT_STUCK,
        Reason.UNINSTALL_BLOCKED,
        Reason.INTERNAL_ERROR,
    )
)
ALWAYS_COUNTED = (State.READY, State.INSTALLING, State.NEEDS_PERMISSIONS, State.DEGRADED, State.BLOCKED)


def show(request: Request) -> HttpResponse:
    extensions = Extension.objects.visible_to(request.user)
    counts = dict(extensions.order_by().values_list("state").annotate(Count("pk")))
    states = [*ALWAYS_COUNTED, *(state for state in State if state in counts and state not in ALWAYS_COUNTED)]
    proposals = extensions.filter(proposed_revision__decision=Decision.PENDING, deleted_at=None)
    waiting = extensions.filter(NEEDS_A_PERSON).exclude(pk__in=proposals.filter(state=State.NEEDS_APPROVAL))
    return page(
        request,
        "overview.html",
        total=sum(counts.values()),
        counts=[(state, counts.get(state, 0)) for state in states],
        proposals=proposals.select_related("cluster", "proposed_revision").order_by("proposed_revision_id")[:SHOWN],
        more_proposals=max(proposals.count() - SHOWN, 0),
        waiting=waiting.select_related("cluster").order_by("reason_since")[:SHOWN],
        more_waiting=max(waiting.count() - SHOWN, 0),
        events=Event.objects.visible_to(request.user)[:SHOWN],
        has_cluster=Cluster.objects.visible_to(request.user).exists(),
        may_install=clusters_to_install_on(request.user).exists(),
    )
