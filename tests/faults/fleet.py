"""People who install, upgrade and remove extensions over REST, and remember what they were promised."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus

import urllib3

from tests.support import until
from tests.support.bundles import RBAC, as_tar, bundle_files, config_map, crd, csv, deployment, manifest

PATIENCE_SECONDS = 180
CLUSTER = "clusters/lab/"


class Tenant:
    """One extension. Each version changes a Deployment and a ConfigMap, adds one ConfigMap and drops another."""

    KIND = "Extension"  # of the events that tell of its changes
    IS_ADMIN = IS_REMOVABLE = IS_EDITABLE = True
    DECLARED = {"service_account": "installer", "approval": "never", "uninstall": "remove-all"}

    def __init__(self, site, name):
        self.site, self.name, self.path = site, name, f"{CLUSTER}extensions/{name}/"
        self.version = 0  # the last that was asked for
        self.changes = 0  # how many were accepted
        self.removed = False
        self._uploads = 0

    def upgrade(self):
        """The first one installs it."""
        version, declaration = self._next_release()
        status, reply = self.declare(declaration)
        assert status in (HTTPStatus.OK, HTTPStatus.CREATED), reply
        self.version, self.changes = version, self.changes + 1

    def declare(self, declaration):
        return self.ask("PUT", self.path, declaration)

    def assist(self):
        """Do what it needs of a cluster's administrator."""

    def require_its_own(self):
        """What must hold of this sort of tenant, besides what holds of all."""

    def edit_twice_at_once(self, *, if_match):
        """With If-Match one edit is refused. Without it both are accepted, one after the other."""
        releases = dict(self._next_release() for _ in range(2))
        headers = {"If-Match": self._request("GET", self.path).headers["ETag"]} if if_match else {}
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(lambda body: self._request("PUT", self.path, body, headers), releases.values()))
        assert sorted(reply.status for reply in replies) == [200, 412 if if_match else 200]
        accepted = {
            reply.json()["generation"]: version
            for version, reply in zip(releases, replies, strict=True)
            if reply.status == HTTPStatus.OK
        }
        assert sorted(accepted) == list(range(self.changes + 1, self.changes + (2 if if_match else 3)))
        self.version, self.changes = accepted[max(accepted)], max(accepted)

    def remove(self):
        status, reply = self.ask("DELETE", self.path)
        assert status < 300 or status == HTTPStatus.NOT_FOUND, reply  # a repeated request may find it gone
        self.removed = True

    def is_settled(self):
        status, now = self.ask("GET", self.path)
        if self.removed:
            return status == HTTPStatus.NOT_FOUND
        wanted = {"state": "Ready", "installed_version": f"{self.version}.0.0", "observed_generation": self.changes}
        return wanted.items() <= now["status"].items()

    def settle(self):
        try:
            until(self.is_settled, f"{self.name} to reach version {self.version}", PATIENCE_SECONDS, pause=0.25)
        except AssertionError as late:
            raise AssertionError(f"{late}: {self.ask('GET', self.path)[1]}") from None

    def ask(self, method, path, body=None, file=None):
        """As a pipeline would: again, for as long as the answer is that Leastwise is unavailable."""

        def answer():
            with suppress(urllib3.exceptions.HTTPError):
                reply = self.site.api.request(method, path, body, file)
                return reply[0] != HTTPStatus.SERVICE_UNAVAILABLE and reply

        return until(answer, f"an answer to {method} {path}", PATIENCE_SECONDS, pause=0.25)

    def files(self, number):
        operator = csv(f"{number}.0.0", deployments=[deployment(image=f"example.com/widgets:{number}")])
        shipped = [config_map(version=str(number)), config_map(f"only-in-{number}")]
        return bundle_files(operator, *shipped, package=self.name, crds=[crd(group=f"{self.name}.example.com")])

    def _next_release(self):
        self._uploads = number = self._uploads + 1
        status, bundle = self.ask("POST", "bundles/", file=as_tar(self.files(number)))
        assert status < 300, bundle
        return number, self.DECLARED | {"namespace": self.name, "source": {"bundle": bundle["digest"]}}

    def _request(self, method, path, body=None, headers=()):
        headers = {"Authorization": f"Bearer {self.site.token}", "Connection": "close", **dict(headers)}
        return urllib3.request(method, f"{self.site.url}/api/v1/{path}", json=body, headers=headers, timeout=60)


class Fleet:
    def __init__(self, site):
        self.site, self.tenants = site, []
        site.api.call("POST", "sinks/", {"name": "witness", "url": site.receiver.url})
        site.api.call("POST", "clusters/", {"name": "lab", "kubeconfig": site.kube.kubeconfig()})
        impersonate = {"apiGroups": [""], "resources": ["serviceaccounts"], "verbs": ["impersonate"]}
        site.kube.apply(manifest(f"{RBAC}/v1", "ClusterRole", "impersonate", rules=[impersonate]))
        self._bind("impersonate", "leastwise", "leastwise")

    def add(self, sort=Tenant):
        """Most installers are cluster-admin, so that nobody has to help with a grant once the faults begin."""
        name, kube, api = f"tenant-{len(self.tenants)}", self.site.kube, self.site.api
        kube.apply(manifest("v1", "Namespace", name))
        kube.apply(manifest("v1", "ServiceAccount", "installer", name))
        if sort.IS_ADMIN:
            self._bind("cluster-admin", name, "installer")
        api.call("POST", f"{CLUSTER}namespaces/", {"name": name})
        api.call("POST", f"{CLUSTER}service-accounts/", {"namespace": name, "name": "installer"})
        self.tenants.append(sort(self.site, name))
        return self.tenants[-1]

    def _bind(self, role, namespace, account):
        subjects = [{"kind": "ServiceAccount", "namespace": namespace, "name": account}]
        role_ref = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
        self.site.kube.apply(
            manifest(f"{RBAC}/v1", "ClusterRoleBinding", namespace, subjects=subjects, roleRef=role_ref)
        )
