"""What an extension stands on: its installer account and its namespaces."""

from collections.abc import Iterable

from extensions.kube.errors import ForbiddenError, ImpersonationDeniedError
from extensions.kube.locator import Locator
from extensions.models import Reason, ServiceAccount
from extensions.planning.halts import Halt
from extensions.reconcile.context import Pass


def verify_account(run: Pass) -> None:
    """The API server lets anyone impersonate an account that no longer exists, and honours its bindings."""
    account = run.extension.service_account
    live = run.live(Locator("v1", "serviceaccounts", account.namespace, account.name))
    row = ServiceAccount.objects.filter(pk=account.pk)
    if not live:
        row.exclude(replacement_uid="").update(replacement_uid="")
        if account.uid:
            raise Halt(Reason.ACCOUNT_DELETED, f"The service account {account} was deleted from the cluster.")
        raise Halt(Reason.ACCOUNT_MISSING, f"The service account {account} does not exist on the cluster.")
    if account.uid == live["uid"]:
        return
    row.filter(uid="").update(uid=live["uid"])
    if row.exclude(uid=live["uid"]).update(replacement_uid=live["uid"]):
        raise Halt(Reason.ACCOUNT_REPLACED, f"{account} was deleted, and a new account has taken its name.")


def absent_namespaces(run: Pass, names: Iterable[str]) -> frozenset[str]:
    """Those known to be gone or going. One that the installer may not read is not known to be gone."""
    return frozenset(name for name in names if _is_absent(run, name))


def _is_absent(run: Pass, name: str) -> bool:
    try:
        live = run.live(Locator("v1", "namespaces", name=name))
    except (ForbiddenError, ImpersonationDeniedError):
        return False
    return not live or "deletionTimestamp" in live
