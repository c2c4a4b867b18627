"""Clusters, and the namespaces and installer accounts that are registered on them."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.contrib.auth.models import Group, User
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from extensions.kube.endpoint import Endpoint, in_cluster_endpoint
from extensions.kube.errors import UnauthorizedError, proxy_advice
from extensions.kube.lifetimes import account_token, expiry_of
from extensions.models.base import Record, Subject, reads_everything, validate_label, validate_subdomain
from extensions.models.fields import ForeignTextField, seal, storable, unseal
from extensions.models.policies import Approval
from extensions.models.tenancy import of_other_teams
from extensions.rbac.objects import Account

WARN_BEFORE = timedelta(days=14)
CREDENTIAL = ("token", "client_certificate", "client_key")


class EventPlacement(models.TextChoices):
    INSTALL_NAMESPACE = "install-namespace", "In each extension's namespace, as its installer"
    CONTROLLER = "controller", "In Leastwise's own namespace"
    DEFAULT_NAMESPACE = "default-namespace", "In the namespace default"
    OFF = "off", "Nowhere"


class ClusterQuerySet(models.QuerySet["Cluster"]):
    def administered_by(self, user: User) -> Self:
        if user.is_superuser:
            return self
        return self.filter(pk__in=Cluster.objects.filter(administrators__user=user))

    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        with_accounts = ServiceAccount.objects.visible_to(user).values("cluster")
        return self.filter(Q(pk__in=Cluster.objects.administered_by(user)) | Q(pk__in=with_accounts))

    def with_expiring_credential(self) -> Self:
        """Those that have a `credential_warning`."""
        now = timezone.now()
        not_renewed = Q(credential_renews_at=None) | ~Q(credential_problem="") | Q(credential_expires_at__lte=now)
        return self.filter(not_renewed, credential_expires_at__lte=now + WARN_BEFORE)


class Cluster(Record):
    name = models.CharField(max_length=63, unique=True, validators=[validate_label])
    administrators = models.ManyToManyField(Group, blank=True, related_name="administered_clusters")
    event_placement = models.TextField(
        choices=EventPlacement, default=EventPlacement.INSTALL_NAMESPACE, help_text="Where Kubernetes Events go."
    )
    watch_budget = models.PositiveIntegerField(
        default=3000, help_text="The most watches to hold open. Extensions beyond it are polled."
    )

    in_cluster = models.BooleanField(default=False)
    server = models.TextField(blank=True)
    authority = models.TextField(blank=True)
    tls_server_name = models.TextField(blank=True)
    sealed_credential = models.TextField(blank=True, editable=False)
    credential_expires_at = models.DateTimeField(
        null=True, blank=True, editable=False, help_text="When the credential runs out. Null if it does not say."
    )
    credential_renews_at = models.DateTimeField(
        null=True, blank=True, editable=False, help_text="When it is next to be renewed. Null if it does not renew."
    )
    credential_problem = ForeignTextField(blank=True, editable=False, help_text="Why the last renewal failed.")
    credential_warned_at = models.DateTimeField(null=True, blank=True, editable=False)
    identity = ForeignTextField(blank=True, help_text="Who the API server takes Leastwise to be.")
    kubernetes_version = ForeignTextField(blank=True)
    fingerprint = models.TextField(
        blank=True, db_default="", default="", editable=False, help_text="What it is recognised by, if it says."
    )
    fingerprint_asked_at = models.DateTimeField(null=True, blank=True, editable=False)
    retry_at = models.DateTimeField(
        null=True,
        blank=True,
        editable=False,
        help_text="Set while it is slow or silent. No pass is sent before.",
    )

    objects = ClusterQuerySet.as_manager()

    class Meta:
        ordering = ("name",)
        permissions = (("read_everything", "Can read everything, as an auditor"),)

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return Subject("Cluster", self.name, cluster=self.name)

    def declaration(self) -> dict[str, Any]:
        return {
            "server": self.server,
            "identity": self.identity,
            "in_cluster": self.in_cluster,
            "event_placement": self.event_placement,
            "watch_budget": self.watch_budget,
            "administrators": sorted(team.name for team in self.administrators.all()),
        }

    @property
    def has_credential(self) -> bool:
        return self.in_cluster or bool(self.sealed_credential)

    @property
    def proxy_advice(self) -> str:
        return proxy_advice(self.server)

    def endpoint(self) -> Endpoint:
        if not self.has_credential:
            raise UnauthorizedError(f"The cluster {self} has no kubeconfig yet.")
        if self.in_cluster:
            return in_cluster_endpoint(Path(settings.LEASTWISE_SERVICE_ACCOUNT_DIR))
        stored = self._unsealed()
        return Endpoint(self.server, self.authority, self.tls_server_name, **{key: stored[key] for key in CREDENTIAL})

    def was_given(self, endpoint: Endpoint) -> bool:
        """Whether this is what was registered, though its token may have been renewed since."""
        current = self.endpoint()
        same_token = endpoint.token == current.token or _digest(endpoint.token) == self._unsealed().get("given")
        return same_token and replace(endpoint, token=current.token) == current

    def set_endpoint(self, endpoint: Endpoint, *, renews: bool = False) -> None:
        self.server, self.authority = endpoint.server, endpoint.authority
        self.tls_server_name = endpoint.tls_server_name
        self._store(endpoint, _digest(endpoint.token), renews=renews)

    def set_renewed(self, endpoint: Endpoint, *, not_again_before: datetime) -> None:
        self._store(endpoint, self._unsealed().get("given", ""), renews=True)
        if self.credential_renews_at:  # by the cluster's clock, which may be behind
            self.credential_renews_at = max(self.credential_renews_at, not_again_before)

    @property
    def credential_has_expired(self) -> bool:
        return self.credential_expires_at is not None and self.credential_expires_at <= timezone.now()

    @property
    def credential_warning(self) -> str:
        """Empty unless a person has to act."""
        if not (ends := self.credential_expires_at) or ends > timezone.now() + WARN_BEFORE:
            return ""
        when = f"{ends:%Y-%m-%d at %H:%M} UTC"
        if self.credential_has_expired:
            return f"The credential for {self} expired on {when}. Replace the kubeconfig."
        if self.credential_problem:
            return f"The token for {self} expires on {when}, and renewing it fails. {self.credential_problem}"
        if self.credential_renews_at:
            return ""
        return f"The credential for {self} expires on {when}. Replace the kubeconfig before then."

    def _store(self, endpoint: Endpoint, given: str, *, renews: bool) -> None:
        self.credential_problem, self.credential_warned_at = "", None
        if self.in_cluster:  # the kubelet renews that token
            self.sealed_credential, self.credential_expires_at, self.credential_renews_at = "", None, None
            return
        self.sealed_credential = seal({key: getattr(endpoint, key) for key in CREDENTIAL} | {"given": given})
        self.credential_expires_at = expiry_of(endpoint)
        self.credential_renews_at = token.renews_at if renews and (token := account_token(endpoint)) else None

    def _unsealed(self) -> dict[str, str]:
        try:
            return unseal(self.sealed_credential)
        except InvalidToken:
            raise UnauthorizedError("No key in LEASTWISE_ENCRYPTION_KEYS opens the stored credential.") from None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class TargetNamespaceQuerySet(models.QuerySet["TargetNamespace"]):
    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        accounts = ServiceAccount.objects.visible_to(user)
        open_to_them = Q(cluster__in=accounts.filter(namespaces=None).values("cluster"))
        return self.filter(
            Q(cluster__in=Cluster.objects.administered_by(user))
            | (open_to_them & ~of_other_teams(ServiceAccount.objects.all(), accounts))
            | Q(pk__in=accounts.values("namespaces"))
        )


class TargetNamespace(Record):
    """A namespace that extensions may be installed in, or watch. It need not exist yet."""

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="namespaces")
    name = models.CharField(max_length=63, validators=[validate_label])

    objects = TargetNamespaceQuerySet.as_manager()

    class Meta:
        ordering = ("name",)
        indexes = (models.Index(fields=("name",), name="namespace_by_name"),)
        constraints = (
            models.UniqueConstraint(
                fields=("cluster", "name"),
                name="one_namespace_per_name",
                violation_error_message="This namespace is registered already.",
            ),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return Subject("TargetNamespace", self.name, cluster=self.cluster.name)

    def declaration(self) -> dict[str, Any]:
        return {"name": self.name}


class ServiceAccountQuerySet(models.QuerySet["ServiceAccount"]):
    def usable_by(self, user: User) -> Self:
        of_teams = ServiceAccount.objects.filter(teams__user=user)
        return self.filter(Q(cluster__in=Cluster.objects.administered_by(user)) | Q(pk__in=of_teams))

    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        approving = ServiceAccount.objects.filter(approvers__user=user)
        return self.filter(Q(pk__in=ServiceAccount.objects.usable_by(user)) | Q(pk__in=approving))


class ServiceAccount(Record):
    """An installer: the account that Leastwise impersonates. It need not exist yet."""

    PLAIN_SETTINGS = ("cluster_wide", "packages", "approval_floor", "requires_second_person", "trusts_teams")

    cluster = models.ForeignKey(Cluster, models.PROTECT, related_name="service_accounts")
    namespace = models.CharField(max_length=63, validators=[validate_label])
    name = models.CharField(max_length=253, validators=[validate_subdomain])
    teams = models.ManyToManyField(
        Group, blank=True, related_name="service_accounts", help_text="Who may use it, besides administrators."
    )
    namespaces = models.ManyToManyField(
        TargetNamespace,
        blank=True,
        related_name="service_accounts",
        help_text="Where it may install. With none chosen, in every registered namespace.",
    )
    cluster_wide = models.BooleanField(default=True, help_text="Whether its extensions may get cluster-wide rights.")
    packages = ArrayField(
        models.CharField(max_length=253),
        default=list,
        blank=True,
        help_text="What it may install. With none, anything.",
    )

    approvers = models.ManyToManyField(
        Group, blank=True, related_name="approved_accounts", help_text="Who may approve, besides administrators."
    )
    approval_floor = models.TextField(
        choices=Approval, default=Approval.NEW_PERMISSIONS, help_text="The laxest policy that a member may choose."
    )
    requires_second_person = models.BooleanField(default=False, help_text="Nobody may approve their own change.")
    trusts_teams = models.BooleanField(
        default=False, help_text="Members' new code and configuration need no approval, unless they gain a right."
    )

    # Bindings outlive an account and apply to the next one of that name, so the name alone proves nothing.
    uid = models.TextField(blank=True, editable=False)
    replacement_uid = models.TextField(blank=True, editable=False)

    unregistered_namespaces: frozenset[str] = frozenset()  # in memory: those that a plan takes for registered

    objects = ServiceAccountQuerySet.as_manager()

    class Meta:
        ordering = ("namespace", "name")
        indexes = (models.Index(fields=("namespace", "name"), name="account_by_name"),)
        constraints = (
            models.UniqueConstraint(
                fields=("cluster", "namespace", "name"),
                name="one_account_per_name",
                violation_error_message="This service account is registered already.",
            ),
        )

    def __str__(self) -> str:
        return str(self.account)

    @property
    def account(self) -> Account:
        return Account(self.namespace, self.name)

    @property
    def subject(self) -> Subject:
        return Subject("ServiceAccount", str(self), cluster=self.cluster.name, account=self)

    def declaration(self) -> dict[str, Any]:
        return {
            "teams": sorted(team.name for team in self.teams.all()),
            "namespaces": sorted(namespace.name for namespace in self.namespaces.all()),
            "approvers": sorted(team.name for team in self.approvers.all()),
            **{field: getattr(self, field) for field in self.PLAIN_SETTINGS},
        }

    def target_namespaces(self) -> set[str]:
        chosen = {namespace.name for namespace in self.namespaces.all()}
        return chosen or set(self.cluster.namespaces.values_list("name", flat=True))

    def targets_among(self, names: Collection[str]) -> set[str]:
        """Those of these that are target namespaces. A cluster may have thousands, so no other is read."""
        chosen = ServiceAccount.namespaces.through.objects.filter(serviceaccount=self.pk)
        allowed = Q(pk__in=chosen.values("targetnamespace")) | ~models.Exists(chosen)
        registered = TargetNamespace.objects.filter(allowed, cluster=self.cluster_id, name__in=storable(list(names)))
        targets = set(registered.order_by().values_list("name", flat=True))
        if (foreseen := self.unregistered_namespaces.intersection(names)) and not chosen.exists():
            return targets | foreseen
        return targets

    def may_install(self, package: str) -> bool:
        return not self.packages or package in self.packages
