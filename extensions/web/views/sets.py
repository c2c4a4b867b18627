"""Extension sets, and the one page of a rollout."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from extensions.actions.edits import unchanged
from extensions.actions.sets import steering
from extensions.actions.sets.declaring import (
    declare_set,
    delete_set,
    may_install_somewhere,
    require_manager,
    require_somewhere_to_install,
)
from extensions.fleets.waves import MemberState, SetReason, SetState
from extensions.manifests.values import digest
from extensions.manifests.yaml import write_documents
from extensions.models import Event, ExtensionSet, Member, ServiceAccount
from extensions.web.forms.sets import SetDecisionForm, SetForm, SetRemovalForm
from extensions.web.lists import ConditionField, Filters, list_page
from extensions.web.pages import Request, confirm, done, edit_form_for, form_for, form_page, page, refusals_on
from extensions.web.status.review import risks_of
from extensions.web.tags import in_words

RECENT_EVENTS = 8
MOST_REVIEWS = 20


class SetFilters(Filters):
    state = ConditionField(
        "State", "Any state", **{state.value: (in_words(state), Q(reason__in=state.reasons)) for state in SetState}
    )


def index(request: Request) -> HttpResponse:
    theirs = Q(members__in=Member.objects.visible_to(request.user).exclude(wave=None))
    rows = ExtensionSet.objects.visible_to(request.user).annotate(
        size=Count("members", filter=theirs),
        ready=Count("members", filter=theirs & Q(members__state=MemberState.READY)),
    )
    return list_page(
        request,
        "sets",
        rows.order_by("name"),
        search=("name",),
        filters=SetFilters,
        sorts={"name": "name", "changed": "updated_at"},
        title="Extension sets",
        intro="One declaration for many clusters, rolled out in waves.",
        add="Add set" if may_install_somewhere(request.user) else "",
        add_url=reverse("web:set-add"),
    )


def detail(request: Request, name: str) -> HttpResponse:
    extension_set, user = _find(request, name), request.user
    related = ("cluster", "extension__installed_revision", "extension__proposed_revision")
    members = list(Member.objects.visible_to(user).filter(extension_set=extension_set).select_related(*related))
    reviews = steering.reviews_of(user, extension_set)
    approvable = ServiceAccount.objects.approved_by(user).filter(extensions__membership__extension_set=extension_set)
    may_change = ExtensionSet.objects.managed_by(user).contains(extension_set)
    is_readable = ExtensionSet.objects.readable_by(user).contains(extension_set)
    may_approve = approvable.exists()
    return page(
        request,
        "set.html",
        set=extension_set,
        waves=_waves(extension_set, members),
        counts=Counter(member.state for member in members).most_common(),
        reviews=[(each, risks_of(each.revision.extension, each.revision)) for each in reviews[:MOST_REVIEWS]],
        more_reviews=len(reviews[MOST_REVIEWS:]),
        reviewed=digest([extension_set.generation, sorted(each.digest for each in reviews)]),
        declared=write_documents([extension_set.declaration()]) if is_readable else "",
        events=Event.objects.visible_to(user).about(extension_set.subject)[:RECENT_EVENTS] if is_readable else None,
        may_change=may_change,
        may_approve=may_approve,
        may_prune=may_change and extension_set.reason == SetReason.AWAITING_PRUNING,
        may_promote=(may_change or may_approve) and extension_set.reason == SetReason.AWAITING_PROMOTION,
        may_roll_back=may_change and steering.moved_members(extension_set).exists(),
    )


@sensitive_post_parameters()
def add(request: Request) -> HttpResponse:
    require_somewhere_to_install(request.user)
    form = form_for(request, SetForm, user=request.user)
    if form.is_valid():
        with refusals_on(form):
            added, _ = declare_set(request.user, form.cleaned_data["name"], form.declaration(), if_generation=0)
            return done(request, f"The extension set {added} was added.", _url(added))
    intro = "It makes one extension on each cluster that it selects, and acts with your access."
    return form_page(request, form, title="Add extension set", intro=intro, submit="Add", back=reverse("web:sets"))


@sensitive_post_parameters()
def edit(request: Request, name: str) -> HttpResponse:
    extension_set = _managed(request, name)
    form = edit_form_for(request, SetForm, extension_set, user=request.user, extension_set=extension_set)
    if form.is_valid():
        with refusals_on(form), unchanged(form, extension_set):
            declare_set(request.user, name, form.declaration())
            return done(request, f"The extension set {name} was saved.", _url(extension_set))
    intro = "Once you save a change, all of it acts with your access."
    return form_page(request, form, title=f"Edit {name}", intro=intro, submit="Save", back=_url(extension_set))


def delete(request: Request, name: str) -> HttpResponse:
    extension_set = _managed(request, name)
    form = form_for(request, SetRemovalForm)
    if form.is_valid():
        with refusals_on(form):
            delete_set(request.user, extension_set, **form.cleaned_data)
            return done(request, f"The extension set {name} was deleted.", reverse("web:sets"))
    return form_page(
        request, form, title=f"Delete the set {name}?", submit="Delete", danger=True, back=_url(extension_set)
    )


@require_POST
def approve(request: Request, name: str) -> HttpResponse:
    def act(extension_set: ExtensionSet, given: dict[str, Any]) -> None:
        digests = request.POST.getlist("digests")
        steering.approve_set(
            request.user, extension_set, generation=given["generation"], digests=digests, note=given["note"]
        )

    return _decide(request, name, act, "It was approved, wherever you may.")


@require_POST
def promote(request: Request, name: str) -> HttpResponse:
    def act(extension_set: ExtensionSet, given: dict[str, Any]) -> None:
        steering.promote_wave(request.user, extension_set, generation=given["generation"], wave=given["wave"])

    return _decide(request, name, act, "The wave may begin.")


@require_POST
def prune(request: Request, name: str) -> HttpResponse:
    def act(extension_set: ExtensionSet, given: dict[str, Any]) -> None:
        steering.prune_set(request.user, extension_set, generation=given["generation"])

    return _decide(request, name, act, "They are being uninstalled.")


@require_POST
def pause(request: Request, name: str) -> HttpResponse:
    paused = steering.pause_set(request.user, _find(request, name))
    return done(request, f"No further cluster of {name} begins.", _url(paused))


@require_POST
def resume(request: Request, name: str) -> HttpResponse:
    resumed = steering.resume_set(request.user, _find(request, name))
    return done(request, f"The rollout of {name} was resumed.", _url(resumed))


def rollback(request: Request, name: str) -> HttpResponse:
    extension_set = _managed(request, name)
    moved = steering.moved_members(extension_set).visible_to(request.user).select_related("cluster", "former_revision")
    return confirm(
        request,
        lambda: steering.roll_back_set(request.user, extension_set),
        template="set_rollback.html",
        members=moved,
        title=f"Roll back {name}?",
        intro="No further cluster begins, and these go back until the set declares something else. "
        "Data is not rolled back.",
        submit="Roll back",
        success=f"{name} is going back.",
        then=_url(extension_set),
    )


def _decide(
    request: Request, name: str, act: Callable[[ExtensionSet, dict[str, Any]], None], success: str
) -> HttpResponse:
    extension_set, form = _find(request, name), form_for(request, SetDecisionForm)
    if form.is_valid():
        with refusals_on(form):
            act(extension_set, form.cleaned_data)
            return done(request, success, _url(extension_set))
    messages.error(request, " ".join(str(problem) for problems in form.errors.values() for problem in problems))
    return redirect(_url(extension_set))


def _waves(extension_set: ExtensionSet, members: list[Member]) -> list[dict[str, Any]]:
    strategy = extension_set.strategy
    return [
        {"number": number, "rule": strategy.wave(number) if number else None, "members": list(in_wave)}
        for number, in_wave in groupby(members, lambda member: member.wave)
    ]


def _find(request: Request, name: str) -> ExtensionSet:
    return get_object_or_404(ExtensionSet.objects.visible_to(request.user).select_related("team"), name=name)


def _managed(request: Request, name: str) -> ExtensionSet:
    require_manager(request.user, extension_set := _find(request, name))
    return extension_set


def _url(extension_set: ExtensionSet) -> str:
    return reverse("web:set", args=[extension_set.name])
