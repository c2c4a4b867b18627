"""Whether a new kubeconfig leads to the cluster that is registered.

Neither an address nor an authority says so: both can change, and several clusters can share either.
"""

import re
from contextlib import suppress
from dataclasses import replace

from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.discovery import Locator
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import (
    ForbiddenError,
    ImpersonationDeniedError,
    KubeError,
    UnauthorizedError,
    UnreachableError,
)
from extensions.kube.installer import InstallerClient
from extensions.kube.lifetimes import account_uid, signing_key_id
from extensions.models import Cluster

WITNESSES = 10
CERTIFICATE = re.compile("-----BEGINCERTIFICATE-----([^-]+)")


def doubt_about(cluster: Cluster, new: Endpoint, identity: str, fingerprint: str) -> str:
    """Why it may be another cluster. Empty if it is this one, or if this one never had a credential."""
    if not cluster.has_credential:
        return ""
    old = _endpoint_of(cluster)
    if account_uid(old) and account_uid(old) == account_uid(new):
        return ""
    another = f"This kubeconfig leads to a different cluster than {cluster}"
    known = fingerprint and (cluster.fingerprint or _ask_for_fingerprint(old, new))
    if known and known == fingerprint:
        return ""
    # Also where the fingerprints differ, since a cluster's own flow control can be changed.
    if found := _finds_an_installer(cluster, new, identity):
        return ""
    if known:
        return f"{another}: {new.server} has another fingerprint."
    if found is False:
        return f"{another}: none of its installers is at {new.server}."
    if _looks_unchanged(old, new):
        return ""
    return f"This kubeconfig may lead to a different cluster: nothing at {new.server} shows that it is {cluster}."


def _endpoint_of(cluster: Cluster) -> Endpoint:
    try:
        return cluster.endpoint()
    except UnauthorizedError:  # the credential is lost
        return Endpoint(cluster.server, cluster.authority, cluster.tls_server_name, proxy=cluster.proxy)


def _anonymous(endpoint: Endpoint) -> Endpoint:
    return replace(endpoint, token="", client_certificate="", client_key="")


def _ask_for_fingerprint(old: Endpoint, new: Endpoint) -> str:
    with suppress(KubeError):
        try:
            return ControlPlaneClient(old).fingerprint()
        except UnauthorizedError:
            if old.route != new.route:  # or the cluster in question would vouch for itself
                return ControlPlaneClient(_anonymous(old)).fingerprint()
    return ""


def _finds_an_installer(cluster: Cluster, new: Endpoint, identity: str) -> bool | None:
    """A few accounts that are in use each look for themselves, by UID. None if none can say."""
    in_use = cluster.service_accounts.filter(extensions__isnull=False).exclude(uid="").distinct()
    found = None
    for row in in_use.order_by("pk")[:WITNESSES]:
        itself = Locator("v1", "serviceaccounts", row.namespace, row.name)
        try:
            live = InstallerClient(new, row.account).metadata(itself)
        except ImpersonationDeniedError:
            if identity == cluster.identity:  # on the same cluster, only a new name would lack the grants
                found = False
        except ForbiddenError:  # its grant would let it
            found = False
        except UnreachableError:
            break
        except KubeError:
            continue
        else:
            if live and live.get("uid") == row.uid:
                return True
            found = False
    return found


def _looks_unchanged(old: Endpoint, new: Endpoint) -> bool:
    if (old.route, old.tls_server_name) != (new.route, new.tls_server_name):
        return False
    if signing_key_id(old) and signing_key_id(new):
        return signing_key_id(old) == signing_key_id(new)
    return old.authority == new.authority or not _certificates(old).isdisjoint(_certificates(new))


def _certificates(endpoint: Endpoint) -> set[str]:
    return set(CERTIFICATE.findall("".join(endpoint.authority.split())))
