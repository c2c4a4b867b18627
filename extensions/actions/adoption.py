"""Letting an extension take over objects that exist already."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from extensions.actions.access import administers, name_of, require_administrator, require_use
from extensions.actions.errors import ConflictError, StaleError
from extensions.actions.records import locked
from extensions.events.recording import record
from extensions.jobs.wake import wake_one
from extensions.manifests.objects import ObjectKey
from extensions.models import Extension
from extensions.models.status import Halt, listing
from extensions.planning.adoption import adoption_plan, as_seen_by


def plan_adoption(user: User, extension: Extension) -> dict[str, Any]:
    """The plan shows live objects, so it is for those who may act as the installer."""
    require_use(user, extension.service_account)
    try:
        plan = adoption_plan(extension)
    except Halt as halt:
        raise ConflictError(halt.message) from None
    return plan if administers(user, extension.cluster) else as_seen_by(user, extension, plan)


def adopt(user: User, extension: Extension, *, digest: str = "") -> dict[str, Any]:
    """Allow the objects of the plan, by UID, and return the plan. With a digest, only if the plan still has it."""
    require_administrator(user, extension.cluster)
    plan = plan_adoption(user, extension)  # before the lock, since it waits for the cluster
    if plan["blockers"]:
        raise ConflictError(listing(plan["blockers"]))
    if not plan["objects"]:
        raise ConflictError(f"{extension} has nothing to adopt.")
    if digest not in ("", plan["digest"]):
        raise StaleError("The objects have changed since you read the plan. Read it again.")
    _allow(user, extension, plan)
    return plan


@transaction.atomic
def _allow(user: User, extension: Extension, plan: dict[str, Any]) -> None:
    current = locked(user, extension, extension.generation)
    if current.deleted_at:
        raise ConflictError(f"{current} is being uninstalled.")
    if current.target_revision_id != extension.target_revision_id:
        raise StaleError(f"{current} has moved on to another revision. Read the plan again.")
    uids = [entry["uid"] for entry in plan["objects"]]
    changes = {"adopted_uids": {"from": current.adopted_uids, "to": uids}}
    current.adopted_uids = uids
    current.save(update_fields=["adopted_uids"])
    names = listing(ObjectKey(*(entry[field] for field in ObjectKey._fields)) for entry in plan["objects"])
    message = f"Revision {plan['revision']} may take over:\n{names}"
    record(current.subject, "AdoptionRequested", message, actor=name_of(user), changes=changes)
    wake_one(current.pk)
