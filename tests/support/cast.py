"""The fixed cast of people, and operators that they install on the real API server."""

import io
import uuid

import pytest
from django.contrib.auth.models import Group, Permission, User

from extensions.actions.accounts import register_account, register_namespace
from extensions.actions.bundles import upload_bundle
from extensions.actions.clusters import register_cluster
from extensions.actions.extensions import declare_extension, patch_extension, remove_extension
from extensions.actions.revisions import approve_revision
from extensions.jobs.wake import wake_one
from extensions.models import Audit, Event, Extension
from extensions.planning.grants import grant_for
from extensions.rbac.grant import field_manager
from extensions.reconcile.passes import reconcile
from tests.support import until
from tests.support.bundles import as_tar, bundle_files, config_map, crd, csv, plain_files

BETWEEN_PASSES = 0.15  # seconds; a pass is dear, and takes the processor from the controllers that it waits for
WRITES = ("create", "update", "patch", "delete", "deletecollection")


def member(name, team):
    user = User.objects.create_user(name)
    user.groups.add(team)
    return user


@pytest.fixture
def administrator(db):
    return User.objects.create_superuser("administrator")


@pytest.fixture
def team(db):
    return Group.objects.create(name="platform")


@pytest.fixture
def owner(team):
    return member("owner", team)


@pytest.fixture
def teammate(team):
    return member("teammate", team)


@pytest.fixture
def outsider(db):
    return member("outsider", Group.objects.create(name="others"))


@pytest.fixture
def auditor(db):
    user = User.objects.create_user("auditor")
    user.user_permissions.add(Permission.objects.get(codename="read_everything"))
    return user


@pytest.fixture
def cluster(administrator, kube):
    """The real API server, registered as `lab` under an identity with no rights."""
    return register_cluster(administrator, name="lab", kubeconfig=kube.kubeconfig())


class Operator:
    """One extension with a namespace, an installer and an API group of its own. Its passes run in this process."""

    def __init__(self, administrator, team, cluster, kube, prefix="op"):
        self.administrator, self.team, self.cluster, self.kube = administrator, team, cluster, kube
        self.name = self.namespace = f"{prefix}-{uuid.uuid4().hex[:8]}"
        self.group = f"{self.name}.example.com"
        self.crd_name = f"widgets.{self.group}"
        self.add_namespace(self.namespace)
        self.account = register_account(
            administrator, cluster, namespace=self.namespace, name="installer", teams=[team]
        )

    def add_namespace(self, name):
        return register_namespace(self.administrator, self.cluster, name=name).name

    def files(self, *manifests):
        """A bundle of these manifests, with this operator's CRD and, unless one is given, the default CSV."""
        return bundle_files(*manifests, package=self.name, crds=[crd(group=self.group)])

    def upload(self, files):
        archive = io.BytesIO(as_tar(files))
        return upload_bundle(self.administrator, file=archive, filename="bundle.tar.gz", team=self.team)[0].digest

    def declare(self, *manifests, files=None, by=None, **fields):
        source = {"bundle": self.upload(files or self.files(*(manifests or (csv(), config_map()))))}
        declaration = {"namespace": self.namespace, "service_account": "installer", "source": source, **fields}
        self.id = declare_extension(by or self.administrator, self.cluster, self.name, declaration)[0].pk
        return self

    def change(self, by=None, **patch):
        patch_extension(by or self.administrator, self.extension, patch)

    def remove(self, **options):
        remove_extension(self.administrator, self.extension, **options)

    @property
    def extension(self):
        return Extension.objects.filter(pk=self.id).first()

    def run_pass(self):
        wake_one(self.id)
        reconcile(self.id)
        return self.extension

    def reach(self, reason):
        """Run passes until one ends with this reason or state."""

        def arrived():
            return (now := self.run_pass()) and reason in (now.reason, now.state) and now

        try:
            return until(arrived, reason, 20, BETWEEN_PASSES)
        except AssertionError as late:
            raise AssertionError(f"{late}; it is {self.extension.reason}: {self.extension.message}") from None

    def await_removal(self):
        until(lambda: self.run_pass() is None, "the uninstall", 20)

    def approve(self):
        """Approve what waits, if anything does."""
        if (extension := self.run_pass()).state == "NeedsApproval":
            approve_revision(self.administrator, extension.proposed_revision)
        return self

    def grant(self):
        """Do as a cluster administrator does."""
        self._apply_grant(self.run_pass())

    def _approve_and_grant(self):
        """As `approve().grant()`, less the second pass where there was nothing to approve."""
        if (extension := self.run_pass()).state == "NeedsApproval":
            approve_revision(self.administrator, extension.proposed_revision)
            extension = self.run_pass()
        self._apply_grant(extension)

    def _apply_grant(self, extension):
        for manifest in grant_for(extension):
            self.kube.apply(manifest, manager=field_manager(self.name))

    def install(self, *manifests, **fields):
        self.declare(*manifests, **fields)._approve_and_grant()
        self.reach("Ready")
        return self

    def offer(self, *manifests, **fields):
        """Declare a plain bundle, and give it its approval and its grant."""
        self.declare(files=plain_files(*manifests), **fields)._approve_and_grant()
        return self

    def ship(self, *manifests, **fields):
        self.offer(*manifests, **fields).reach("Healthy")
        return self

    def edit(self, found, change, manager="kubectl-edit"):
        """Read, change and write back the whole of an object, as `kubectl edit` and most controllers do."""
        path = self.kube.path(found["apiVersion"], found["kind"], found["metadata"]["name"], self.namespace)

        def is_written():
            change(live := self.kube.call("GET", path))
            status, reply = self.kube.request("PUT", f"{path}?fieldManager={manager}", live)
            assert status in (200, 409), reply
            return status == 200

        until(is_written, "the edit")

    def live(self, shipped):
        return self.get(shipped["kind"], shipped["metadata"]["name"], shipped["apiVersion"])

    def uid(self, shipped):
        return self.live(shipped)["metadata"]["uid"]

    def get(self, kind, name, api_version="v1"):
        return self.kube.get(api_version, kind, name, self.namespace)

    def live_crd(self):
        return self.kube.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", self.crd_name)

    def requests(self):
        """What the API server has logged of the installer."""
        username = self.account.account.username
        return [line for line in self.kube.audit() if line.get("impersonatedUser", {}).get("username") == username]

    def writes(self):
        return [
            line["requestURI"]
            for line in self.requests()
            if line["verb"] in WRITES
            and "dryRun" not in line["requestURI"]
            and not line["objectRef"]["resource"].startswith(("selfsubject", "events"))
        ]

    def events(self, reason=None):
        events = Event.objects.filter(extension=self.name)
        return list(events.filter(reason=reason) if reason else events)

    def audits(self):
        return list(Audit.objects.filter(extension=self.name))


@pytest.fixture
def new_operator(administrator, team, cluster, kube):
    return lambda: Operator(administrator, team, cluster, kube)


@pytest.fixture
def operator(new_operator):
    return new_operator()
