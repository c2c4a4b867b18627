"""Replacing a kubeconfig, with two real API servers that share their authority, their keys and their administrator."""

import dataclasses
import shutil
import uuid
from datetime import timedelta

import pytest
from django.utils import timezone

from controlplane.local.host import LOOPBACK, free_port
from controlplane.local.sandbox.admin import kubeconfig
from controlplane.local.sandbox.cluster import Sandbox, serving_pair
from controlplane.local.supervisor import Supervisor
from extensions.actions import clusters
from extensions.actions.clusters import register_cluster, update_cluster
from extensions.actions.errors import ConflictError
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.discovery import Locator
from extensions.kube.errors import ImpersonationDeniedError
from extensions.kube.installer import InstallerClient
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.kube.transport import failure
from extensions.models import Cluster, Event
from extensions.rbac.grant import identity_manifests
from extensions.rbac.objects import Account
from extensions.watcher.credentials import renew, take_fingerprint, tend_credentials
from tests.api.support import Api, stored
from tests.gitops.conftest import leastwise  # noqa: F401
from tests.gitops.support import document, text
from tests.support import cluster as support
from tests.support import until
from tests.watcher.support import install

HOUR = 3600


class Twin(Sandbox):
    """As `localhost` it has another authority. Like EKS, it caps a token at a day."""

    def __init__(self, folder, kube):
        super().__init__(folder, durable=False)
        folder.mkdir()
        for name in ("serving.crt", "serving.key", "accounts.key", "tokens.csv"):
            shutil.copy(kube.admin_kubeconfig.with_name(name), folder)
        server = f"https://{LOOPBACK}:{free_port()}"
        self.admin_kubeconfig.write_text(kube.admin_kubeconfig.read_text().replace(kube.server, server))
        for name, pem in zip(("other.crt", "other.key"), serving_pair(), strict=True):
            (folder / name).write_text(pem)

    def _apiserver(self, port):
        service = super()._apiserver(port)
        options = ["--tls-sni-cert-key=other.crt,other.key:localhost", "--service-account-max-token-expiration=24h"]
        return dataclasses.replace(service, command=[*service.command, *options])


@pytest.fixture(scope="module")
def twin(kube, tmp_path_factory):
    folder = tmp_path_factory.mktemp("twin")
    sandbox = Twin(folder / "sandbox", kube)
    with Supervisor(folder / "logs") as supervisor:
        sandbox.start(supervisor)
        supervisor.wait_until_ready("kube-apiserver")
        twin = support.Cluster(sandbox.admin_kubeconfig)
        twin.admin_kubeconfig, twin.other_authority = (
            sandbox.admin_kubeconfig,
            (sandbox.folder / "other.crt").read_text(),
        )
        yield twin


def issue(server, name=None, *, hours=1, moved=False):
    """A kubeconfig for an account of this name, or of a new one. `moved` gives it another address and authority."""
    name = name or f"own-{uuid.uuid4().hex[:8]}"
    for manifest in identity_manifests(name, name, renewing=True):
        server.apply(manifest)
    path = f"/api/v1/namespaces/{name}/serviceaccounts/{name}/token"
    token = server.call("POST", path, {"spec": {"expirationSeconds": hours * HOUR}})["status"]["token"]
    if moved:
        return kubeconfig(server.server.replace(LOOPBACK, "localhost"), server.other_authority, name, token)
    return kubeconfig(server.server, server.authority, name, token)


def forget_fingerprint():
    Cluster.objects.update(fingerprint="", fingerprint_asked_at=None)


def change_stored(**changes):
    cluster = Cluster.objects.get()
    cluster.set_endpoint(dataclasses.replace(cluster.endpoint(), **changes))
    cluster.save()


def replacements():
    return list(Event.objects.filter(reason="ClusterReplaced").values_list("actor", "type", "evidence"))


@pytest.fixture
def api(administrator):
    return Api.of(administrator)


@pytest.fixture
def accepts(api):
    def accepts(config):
        assert api.call(200, "PATCH", "clusters/lab/", {"kubeconfig": config})
        assert Cluster.objects.get().endpoint() == read_kubeconfig(config)
        assert not replacements()

    return accepts


@pytest.fixture
def refusal(api):
    def refusal(config):
        before = stored()
        error = api.call(400, "PATCH", "clusters/lab/", {"kubeconfig": config, "watch_budget": 1})
        assert stored() == before
        return error["fields"]["kubeconfig"][0]

    return refusal


@pytest.fixture
def headerless(monkeypatch):
    """As behind a proxy that drops the header."""
    monkeypatch.setattr("extensions.kube.control_plane.PRIORITY_LEVEL_UID", "X-Dropped")


@pytest.fixture(params=["stored", "never stored", "never stored, and the credential revoked"])
def fingerprint(request):
    def put_in_that_state():
        if "never" in request.param:
            forget_fingerprint()
        if "revoked" in request.param:
            change_stored(token="revoked")

    return put_in_that_state


def test_the_fingerprint_is_the_same_for_everyone_and_needs_no_right(kube):
    own, admin = read_kubeconfig(kube.kubeconfig()), read_kubeconfig(kube.admin_kubeconfig.read_text())
    exempt = kube.get("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", "exempt")
    for endpoint in (own, admin, dataclasses.replace(own, token="")):
        assert ControlPlaneClient(endpoint).fingerprint() == exempt["metadata"]["uid"]


def test_another_cluster_is_refused_though_it_has_the_same_authority_and_names(cluster, twin, fingerprint, refusal):
    fingerprint()
    for config in (issue(twin, "leastwise"), twin.admin_kubeconfig.read_text()):
        assert "leads to a different cluster than lab" in refusal(config)


def test_a_cluster_that_was_rebuilt_at_the_same_address_is_refused(cluster, twin, refusal):
    change_stored(server=twin.server)
    assert "has another fingerprint" in refusal(issue(twin, "leastwise"))


@pytest.mark.parametrize("moved", [False, True])
def test_another_user_address_and_authority_of_the_same_cluster_pass(administrator, twin, fingerprint, accepts, moved):
    register_cluster(administrator, name="lab", kubeconfig=issue(twin))
    fingerprint()
    accepts(issue(twin, moved=moved))
    assert Cluster.objects.get().fingerprint


def test_a_lost_credential_can_be_replaced_but_not_by_another_clusters(cluster, kube, twin, accepts, refusal):
    Cluster.objects.update(sealed_credential="no key opens this", fingerprint="")
    assert "different cluster" in refusal(issue(twin))
    accepts(kube.kubeconfig())


def test_without_a_fingerprint_the_account_tells(headerless, administrator, kube, twin, accepts, refusal):
    register_cluster(administrator, name="lab", kubeconfig=issue(twin, "leastwise"))
    assert "may lead to a different cluster" in refusal(kube.kubeconfig())
    assert "may lead to a different cluster" in refusal(issue(twin, moved=True))
    accepts(issue(twin, "leastwise", moved=True))


def test_without_a_fingerprint_the_installers_tell(headerless, operator, kube, twin, accepts, refusal):
    install(operator)
    change_stored(server=twin.server)  # rebuilt
    assert "none of its installers" in refusal(issue(twin, "leastwise"))
    assert "none of its installers" in refusal(twin.admin_kubeconfig.read_text())
    accepts(kube.admin_kubeconfig.read_text())


def test_an_installer_outweighs_a_fingerprint_that_has_changed(operator, kube, accepts):
    install(operator)
    Cluster.objects.update(fingerprint=str(uuid.uuid4()))
    accepts(kube.admin_kubeconfig.read_text())
    assert Cluster.objects.get().fingerprint == operator.cluster.fingerprint


def test_a_cluster_that_was_registered_without_a_kubeconfig_takes_any(administrator, twin, accepts):
    register_cluster(administrator, name="lab", credential_later=True)
    accepts(issue(twin))


def test_the_watcher_takes_a_missing_fingerprint_and_replaces_none(transactional_db, cluster, twin):
    forget_fingerprint()
    tend_credentials(Cluster.objects.all())
    assert until(lambda: Cluster.objects.get().fingerprint, "the fingerprint") == cluster.fingerprint
    change_stored(server=twin.server, token="")
    take_fingerprint(Cluster.objects.get())
    assert Cluster.objects.get().fingerprint == cluster.fingerprint


def test_a_verdict_does_not_outlive_the_connection_that_it_was_about(administrator, cluster, kube, monkeypatch):
    judge = clusters.doubt_about

    def judge_while_another_moves_it(*arguments):
        Cluster.objects.update(fingerprint=str(uuid.uuid4()))
        return judge(*arguments)

    monkeypatch.setattr(clusters, "doubt_about", judge_while_another_moves_it)
    with pytest.raises(ConflictError):
        update_cluster(administrator, cluster, kubeconfig=kube.kubeconfig())


def test_insisting_is_an_event_and_moves_the_extensions(operator, kube, twin, api, refusal):
    install(operator)
    api.call(200, "PATCH", "clusters/lab/", {"kubeconfig": issue(twin, "leastwise"), "allow_different_cluster": True})
    assert replacements() == [("administrator", "Warning", True)]
    assert "different cluster" in refusal(kube.kubeconfig())
    assert operator.run_pass().state != "Ready"
    operator.kube = twin
    operator.grant()
    operator.reach("Ready")
    assert operator.get("ConfigMap", operator.name)


def test_the_dashboard_refuses_until_the_box_is_ticked(administrator, cluster, twin, client):
    client.force_login(administrator)
    given = {"kubeconfig": issue(twin)}
    assert "leads to a different cluster" in client.post("/clusters/lab/kubeconfig/", given).text
    assert client.post("/clusters/lab/kubeconfig/", given | {"allow_different_cluster": "on"}).status_code == 302
    assert (Cluster.objects.get().server, len(replacements())) == (twin.server, 1)


def test_apply_refuses_until_the_document_insists(administrator, cluster, twin, leastwise):  # noqa: F811
    def apply(*options, status=0, **spec):
        given = text(document("Cluster", "lab", spec))
        return leastwise(administrator, "apply", "-f", "-", *options, stdin=given, status=status).output

    config = issue(twin)
    assert "leads to a different cluster" in apply(kubeconfig=config, status=1)
    assert "lab unchanged" in apply(allow_different_cluster=True)
    assert "lab updated" in apply("--dry-run", kubeconfig=config, allow_different_cluster=True)
    assert not replacements()
    assert "lab updated" in apply(kubeconfig=config, allow_different_cluster=True)
    again = apply(kubeconfig=config, allow_different_cluster=True)
    assert "lab unchanged" in again
    assert "Remove allow_different_cluster" in again
    assert (Cluster.objects.get().server, len(replacements())) == (twin.server, 1)


def test_a_token_that_the_cluster_cuts_short_is_renewed_in_time(administrator, twin):
    cluster = register_cluster(administrator, name="lab", kubeconfig=issue(twin, hours=72))
    first = cluster.endpoint().token
    renew(cluster)
    for state in (cluster, Cluster.objects.get()):
        assert state.credential_expires_at <= timezone.now() + timedelta(hours=24)
        assert state.credential_expires_at - state.credential_renews_at == timedelta(hours=16)
        assert not state.credential_warning
    assert Cluster.objects.get().endpoint().token != first


def test_an_address_of_ranchers_proxy_gets_advice(administrator, cluster, kube, refusal, client):
    proxy = f"{kube.server}/k8s/clusters/c-m-abc123"
    assert "Rancher" not in refusal(kubeconfig(kube.server, kube.authority, "leastwise", "refused"))
    assert "authorized cluster endpoint" in refusal(kubeconfig(proxy, kube.authority, "leastwise", "refused"))
    change_stored(server=proxy)
    installer = InstallerClient(Cluster.objects.get().endpoint(), Account("default", "ungranted"))
    with pytest.raises(ImpersonationDeniedError, match="authorized cluster endpoint"):
        installer.metadata(Locator("v1", "serviceaccounts", "default", "ungranted"))
    for status in ({}, {"message": "not allowed to impersonate user"}):  # the proxy's own answers
        assert isinstance(failure(403, status, proxy), ImpersonationDeniedError)
        assert "Rancher" not in str(failure(403, status, kube.server))
    client.force_login(administrator)
    assert "authorized cluster endpoint" in client.get("/clusters/lab/").text
