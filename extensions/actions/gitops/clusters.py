"""Cluster, TargetNamespace and ServiceAccount."""

from contextlib import suppress

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from extensions.actions.access import administers, require_administrator, require_overall_administrator
from extensions.actions.accounts import (
    delete_account,
    delete_namespace,
    register_account,
    register_namespace,
    update_account,
)
from extensions.actions.clusters import register_cluster, update_cluster
from extensions.actions.errors import blaming
from extensions.actions.gitops import schemas
from extensions.actions.gitops.documents import Declaration, Kind, Spec, without
from extensions.actions.teams import teams_named
from extensions.kube.errors import UnauthorizedError
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.models import Cluster, ServiceAccount, TargetNamespace

ON_A_CLUSTER = {"name": "name", "cluster": "cluster__name"}
INSIST = "allow_different_cluster"


class ClusterKind(Kind[Cluster]):
    schema = schemas.CLUSTER
    credentials = ("kubeconfig",)

    def rows(self, user: User) -> QuerySet[Cluster]:
        return Cluster.objects.visible_to(user).prefetch_related("administrators")

    def spec_of(self, user: User, row: Cluster) -> Spec:
        return without(row.declaration(), "server", "proxy", "identity")  # they come with the credential

    def prepare(self, user: User, declared: Declaration) -> None:
        if declared.spec.get(INSIST):
            declared.warnings.append(f"Remove {INSIST} after this: while it stands, any cluster's kubeconfig is taken.")
        if "kubeconfig" not in declared.spec:
            declared.spec.pop(INSIST, None)

    def stored_credentials(self, user: User, row: Cluster, spec: Spec) -> set[str]:
        with blaming("kubeconfig"), suppress(UnauthorizedError):
            if "kubeconfig" in spec and administers(user, row) and not row.in_cluster:
                return {"kubeconfig", INSIST} if row.was_given(read_kubeconfig(spec["kubeconfig"])) else set()
        return set()

    def create(self, user: User, declared: Declaration) -> None:
        require_overall_administrator(user)  # first, or an error would tell which teams exist
        register_cluster(
            user, name=declared.name, credential_later=True, **without(self._values(declared.spec), INSIST)
        )

    def update(self, user: User, row: Cluster, declared: Declaration) -> None:
        require_administrator(user, row)
        if declared.spec["in_cluster"] != (row.in_cluster and "kubeconfig" not in declared.spec):
            raise ValidationError({"in_cluster": "It can only be turned off, and only by giving a kubeconfig."})
        update_cluster(user, row, **without(self._values(declared.spec), "in_cluster"))

    def needs(self, row: Cluster) -> str:
        return "" if row.has_credential else "Needs a kubeconfig. Until then, nothing is installed on it."

    def _values(self, spec: Spec) -> Spec:
        return spec | {"administrators": teams_named("administrators", spec["administrators"])}


class NamespaceKind(Kind[TargetNamespace]):
    schema = schemas.NAMESPACE
    lookups = ON_A_CLUSTER

    def rows(self, user: User) -> QuerySet[TargetNamespace]:
        return TargetNamespace.objects.visible_to(user).select_related("cluster").order_by("cluster__name", "name")

    def spec_of(self, user: User, row: TargetNamespace) -> Spec:
        return {}

    def create(self, user: User, declared: Declaration) -> None:
        register_namespace(user, declared.cluster(), name=declared.name)

    def update(self, user: User, row: TargetNamespace, declared: Declaration) -> None:
        """It has no settings."""

    def delete(self, user: User, row: TargetNamespace) -> None:
        delete_namespace(user, row)


class AccountKind(Kind[ServiceAccount]):
    schema = schemas.ACCOUNT
    lookups = ON_A_CLUSTER | {"namespace": "namespace"}

    def rows(self, user: User) -> QuerySet[ServiceAccount]:
        visible = ServiceAccount.objects.visible_to(user).order_by("cluster__name", "namespace", "name")
        return visible.select_related("cluster").prefetch_related("teams", "namespaces", "approvers")

    def spec_of(self, user: User, row: ServiceAccount) -> Spec:
        return row.declaration()

    def create(self, user: User, declared: Declaration) -> None:
        cluster, namespace = declared.cluster(), declared.metadata["namespace"]
        register_account(user, cluster, namespace=namespace, name=declared.name, **self._values(user, declared))

    def update(self, user: User, row: ServiceAccount, declared: Declaration) -> None:
        update_account(user, row, **self._values(user, declared))

    def delete(self, user: User, row: ServiceAccount) -> None:
        delete_account(user, row)

    def _values(self, user: User, declared: Declaration) -> Spec:
        spec, cluster = declared.spec, declared.cluster()
        require_administrator(user, cluster)
        namespaces = list(cluster.namespaces.filter(name__in=spec["namespaces"]))
        if missing := sorted(set(spec["namespaces"]) - {namespace.name for namespace in namespaces}):
            raise ValidationError({"namespaces": f"Declare these as a TargetNamespace first: {', '.join(missing)}."})
        teams = {field: teams_named(field, spec[field]) for field in ("teams", "approvers")}
        return spec | teams | {"namespaces": namespaces}
