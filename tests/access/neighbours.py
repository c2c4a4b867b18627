"""Two teams on one cluster that get in each other's way. Every name of the second holds `MARK`."""

import io

from django.contrib.auth.models import Group
from django.utils import timezone

from extensions.actions.accounts import register_account, update_account
from extensions.actions.bundles import upload_bundle
from extensions.actions.chart_repositories import register_repository
from extensions.actions.extensions import declare_extension
from extensions.actions.pausing import pause_extension
from extensions.actions.registries import create_credential
from extensions.actions.reviews import sign_off
from extensions.actions.sinks import create_sink
from extensions.actions.tokens import create_token
from extensions.manifests.yaml import write_documents
from extensions.models import Freeze
from tests.access.world import REGISTRY, SINK_URL, World
from tests.reviews.support import surveyed
from tests.support import until
from tests.support.bundles import RBAC, as_tar, bundle_files, config_map, crd, csv, manifest, plain_files, rule
from tests.support.cast import Operator, member

MARK = "zebra"


class Neighbours(World):
    """`ours` are the extensions of the team `platform`, by what they run into."""

    def __init__(self, kube, sink_url):
        super().__init__(kube)
        self.kube, self.administrator = kube, self.people["administrator"]
        self.team, self.their_team = Group.objects.get(name="platform"), Group.objects.create(name=f"{MARK}-team")
        self.approvers = Group.objects.create(name="approvers")
        self.stranger = member(f"{MARK}-user", self.their_team)
        self.cluster = Freeze.objects.get().cluster
        Freeze.objects.all().delete()
        create_sink(self.people["owner"], name="ours", url=sink_url, team=self.team)
        self._their_own_things()
        meetings = (self._conflict, self._leftover, self._dependency, self._schema, self._removal, self._flatmate)
        self.ours = {meet.__name__.lstrip("_"): meet() for meet in meetings}
        self._same_upload()
        for operator in self.ours.values():
            surveyed(operator)

    def _our_operator(self):
        operator = Operator(self.administrator, self.team, self.cluster, self.kube)
        update_account(self.administrator, operator.account, approvers=[self.approvers])
        return operator

    def _their_operator(self):
        return Operator(self.administrator, self.their_team, self.cluster, self.kube, MARK)

    def _their_own_things(self):
        user, team, name = self.stranger, self.their_team, f"{MARK}-thing"
        create_sink(user, name=name, url=SINK_URL, team=team)
        create_credential(user, name=name, team=team, plain_http=[REGISTRY])
        repository = register_repository(user, name=name, url=f"{SINK_URL}{MARK}", team=team)
        repository.charts.create(name=name, version="1.0.0")
        create_token(user, name=name)
        self.theirs = self._their_operator().install(by=user, config={"commonLabels": {"tier": MARK}})
        digest, today = surveyed(self.theirs).survey.rights_digest, timezone.localdate()
        sign_off(
            self.administrator, self.theirs.account, verdict="flagged", note=MARK, due_on=today, rights_digest=digest
        )
        pause_extension(user, self.theirs.extension)
        self._their_operator().declare(by=user).reach("NeedsApproval")
        self._their_operator().declare().reach("NeedsPermissions")
        self._their_operator().declare()

    def _conflict(self):
        ours = self._our_operator()
        contested = manifest(f"{RBAC}/v1", "ClusterRole", f"{ours.name}-reader", rules=[rule("pods")])
        self._their_operator().install(contested)
        return _stopped(ours.declare(contested), "OwnershipConflict")

    def _leftover(self):
        """They orphaned an object that we ship, and it still bears their marks."""
        ours, theirs = self._our_operator(), self._their_operator()
        contested = manifest(f"{RBAC}/v1", "ClusterRole", f"{ours.name}-reader", rules=[rule("pods")])
        theirs.install(contested).remove(policy="orphan")
        theirs.await_removal()
        return _stopped(ours.declare(contested), "OwnershipConflict")

    def _dependency(self):
        ours, theirs = self._our_operator().install(), self._their_operator()
        needs = {"type": "olm.package.required", "value": {"packageName": ours.name, "versionRange": "<2.0.0"}}
        properties = {"metadata/properties.yaml": write_documents([{"properties": [needs]}]).encode()}
        theirs.install(files=theirs.files(csv()) | properties)
        return _stopped(ours.declare(csv("2.0.0")), "NeededByOthers")

    def _schema(self):
        """Our upgrade would invalidate a custom resource of theirs."""
        ours = self._with_their_widget()
        strict = crd(group=ours.group)
        strict["spec"]["versions"][0]["schema"]["openAPIV3Schema"] |= {"required": ["spec"]}
        files = bundle_files(csv("2.0.0"), config_map(), package=ours.name, crds=[strict])
        return _stopped(ours.declare(files=files), "UnsafeCRDChange")

    def _removal(self):
        """A finalizer on a custom resource of theirs holds our uninstall."""
        ours = self._with_their_widget(finalizers=["example.com/hold"])
        ours.change(uninstall="remove-all")
        ours.grant()
        ours.reach("Ready")
        ours.remove()
        ours.reach("Removing")
        return ours

    def _with_their_widget(self, **metadata):
        ours = self._our_operator().install()
        widget = manifest(f"{ours.group}/v1", "Widget", f"{MARK}-widget", self.theirs.namespace)
        widget["metadata"] |= metadata
        path = f"/apis/{ours.group}/v1/namespaces/{self.theirs.namespace}/widgets"
        until(lambda: self.kube.request("POST", path, widget)[0] == 201, "the CRD to be served")
        return ours

    def _flatmate(self):
        """They install into our namespace, and cannot write their Events there."""
        ours, name = self._our_operator().install(), f"{MARK}-flatmate"
        account = register_account(
            self.administrator, self.cluster, namespace=ours.namespace, name=name, teams=[self.their_team]
        )
        source = {"bundle": self.theirs.upload(plain_files(config_map(name)))}
        declaration = {"namespace": ours.namespace, "service_account": name, "source": source}
        declare_extension(self.stranger, self.cluster, name, declaration)
        username = account.account.username
        self.cluster.event_problems.create(
            namespace=ours.namespace, username=username, message=f"{username} may not.", lacks_permission=True
        )
        return ours

    def _same_upload(self):
        archive, owner = as_tar(bundle_files(package="popular")), self.people["owner"]
        for user in (self.stranger, owner):
            upload_bundle(user, file=io.BytesIO(archive), filename=f"{user}.tar.gz")
        archive = as_tar(bundle_files(package="fashionable"))
        for user in (owner, self.stranger):
            upload_bundle(user, file=io.BytesIO(archive), filename=f"{user}.tar.gz")


def _stopped(operator, reason):
    operator.approve().grant()
    operator.reach(reason)
    return operator
