"""Events for grants that someone changed on the cluster."""

from extensions.events.recording import record
from extensions.models import ServiceAccount, Survey
from extensions.planning.halts import listing
from extensions.rbac.rules import Permission, permissions_of_scoped, scoped_rules
from extensions.reviews.differences import beyond


def report_changes(account: ServiceAccount, previous: Survey | None, survey: Survey) -> bool:
    """Call it before the survey is saved. It returns whether the account lost anything."""
    if not survey.namespaces:
        if cut_off := bool(previous and previous.namespaces):
            message = f"Leastwise may no longer act as {account}."
            record(account.subject, "GrantNarrowed", message, warning=bool(survey.needed))
        return cut_off
    # The last that could be read, so that nothing slips in while Leastwise is locked out.
    if not (known := Survey.objects.filter(account=account).exclude(namespaces=[]).first()):
        return False
    # A namespace that only one of them read shows no change.
    scopes = {"", *(set(known.namespaces) & set(survey.namespaces))}
    before, after = ({p for p in permissions_of_scoped(s.held) if p.namespace in scopes} for s in (known, survey))
    needed = permissions_of_scoped(survey.needed)

    if gained := beyond(after, before | needed | permissions_of_scoped((previous or known).needed)):
        message = f"{account} gained rights that none of its extensions needs:\n{_named(gained)}"
        record(account.subject, "GrantWidened", message, warning=True, changes={"held": {"to": scoped_rules(gained)}})
    if lost := beyond(before, after):
        missing = permissions_of_scoped(survey.missing)
        hurts = missing != beyond(missing, lost)
        message = f"{account} lost rights{', and now lacks some that it needs' if hurts else ''}:\n{_named(lost)}"
        record(account.subject, "GrantNarrowed", message, warning=hurts, changes={"held": {"from": scoped_rules(lost)}})
    return bool(lost)


def _named(permissions: set[Permission]) -> str:
    return listing(sorted(map(str, permissions)))
