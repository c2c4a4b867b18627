"""Renewing clusters' tokens, warning of credentials that run out, and taking the fingerprints that are missing.

It needs neither Redis nor a worker.
"""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from extensions.events.recording import record
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.errors import KubeError
from extensions.models import Cluster
from extensions.watcher.rounds import in_background

log = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=1)
ASK_AGAIN_AFTER = timedelta(hours=1)


def tend_credentials(clusters: Iterable[Cluster]) -> None:
    """Any number of processes may do so at once: each step is claimed by a conditional update."""
    for cluster in clusters:
        if _claim_renewal(cluster):
            in_background(f"renewal for {cluster}", partial(renew, cluster))
        if _claim_fingerprint(cluster):
            in_background(f"fingerprint of {cluster}", partial(take_fingerprint, cluster))
        if _needs_warning(cluster):
            _warn(cluster)


def renew(cluster: Cluster) -> None:
    """The old token stays valid until it expires, so whoever still holds it carries on."""
    try:
        endpoint = cluster.endpoint()
        renewed = replace(endpoint, token=ControlPlaneClient(endpoint).renewed_token())
        ControlPlaneClient(renewed).username()  # never give up a token that works for one that does not
    except KubeError as error:
        _unchanged(cluster).update(credential_problem=str(error))
        return
    with transaction.atomic():
        if current := _unchanged(cluster).select_for_update(no_key=True).first():
            current.set_renewed(renewed, not_again_before=timezone.now() + RETRY_AFTER)
            current.save()
            log.info("The token for the cluster %s was renewed.", cluster)


def take_fingerprint(cluster: Cluster) -> None:
    """While the credential still works. One that is stored is never replaced here, whoever answers by now."""
    with suppress(KubeError):
        fingerprint = ControlPlaneClient(cluster.endpoint()).fingerprint()
        _unchanged(cluster).filter(fingerprint="").update(fingerprint=fingerprint)


def _unchanged(cluster: Cluster) -> QuerySet[Cluster]:
    """Empty once a person or another process has replaced the credential."""
    return Cluster.objects.filter(pk=cluster.pk, sealed_credential=cluster.sealed_credential)


def _claim_renewal(cluster: Cluster) -> bool:
    """Moving the time is the claim, and also the retry if this attempt fails or its process dies."""
    now = timezone.now()
    if not cluster.credential_renews_at or cluster.credential_renews_at > now or cluster.credential_has_expired:
        return False
    return bool(
        _unchanged(cluster).filter(credential_renews_at__lte=now).update(credential_renews_at=now + RETRY_AFTER)
    )


def _claim_fingerprint(cluster: Cluster) -> bool:
    now, asked_at = timezone.now(), cluster.fingerprint_asked_at
    if cluster.fingerprint or not cluster.has_credential or (asked_at and now < asked_at + ASK_AGAIN_AFTER):
        return False
    return bool(_unchanged(cluster).filter(fingerprint_asked_at=asked_at).update(fingerprint_asked_at=now))


def _needs_warning(cluster: Cluster) -> bool:
    """Once before it expires, and once after."""
    warned_at, expires_at = cluster.credential_warned_at, cluster.credential_expires_at
    if not (expires_at and cluster.credential_warning):
        return False
    return not warned_at or (cluster.credential_has_expired and warned_at < expires_at)


@transaction.atomic
def _warn(cluster: Cluster) -> None:
    unwarned = _unchanged(cluster).filter(credential_warned_at=cluster.credential_warned_at)
    if unwarned.update(credential_warned_at=timezone.now()):
        reason = "CredentialExpired" if cluster.credential_has_expired else "CredentialExpiring"
        record(cluster.subject, reason, cluster.credential_warning, warning=True)
