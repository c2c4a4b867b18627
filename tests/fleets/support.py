"""One set over three real API servers: `lab` is the canary, and `east` and `west` follow."""

import io
import uuid
from contextlib import ExitStack, contextmanager
from datetime import timedelta

from django.db.models import F

from controlplane.local.host import free_port
from controlplane.local.supervisor import Supervisor
from extensions.actions.accounts import register_account, register_namespace
from extensions.actions.bundles import upload_bundle
from extensions.actions.clusters import register_cluster, update_cluster
from extensions.actions.sets import steering
from extensions.actions.sets.declaring import declare_set
from extensions.ingest.pulls import pull_image
from extensions.jobs.wake import wake_one, wake_set
from extensions.models import Cluster, Event, Extension, ExtensionSet, Member, Pull
from extensions.planning.grants import grant_for
from extensions.rbac.grant import field_manager
from extensions.reconcile.passes import reconcile
from extensions.rollouts.job import roll_out
from tests.support import until
from tests.support.bundles import as_tar, config_map, plain_files
from tests.support.cluster import LongLivedSandbox, OwnCluster

LABELS = {"lab": {"tier": "canary"}, "east": {"tier": "main", "region": "east"}, "west": {"tier": "main"}}
CANARY = {"selector": "tier=canary"}
REFUSED = config_map("odd") | {"data": {"not a key": "x"}}


@contextmanager
def running_clusters(folder, names):
    with ExitStack() as stack:
        started = {}
        for name in names:
            sandbox = LongLivedSandbox(folder / name, audited=True, durable=False)
            sandbox.start(supervisor := stack.enter_context(Supervisor(folder / f"{name}-logs")))
            started[name] = sandbox, supervisor
        for sandbox, supervisor in started.values():
            sandbox.finish_starting(supervisor)
        yield {name: OwnCluster(*each) for name, each in started.items()}


class Fleet:
    """Its jobs run in this process. It plays each cluster's administrator, who applies every grant."""

    def __init__(self, administrator, team, kubes):
        self.administrator, self.team, self.kubes = administrator, team, kubes
        self.name = f"set-{uuid.uuid4().hex[:8]}"
        self.clusters = {
            name: register_cluster(administrator, name=name, kubeconfig=kube.kubeconfig(), labels=LABELS[name])
            for name, kube in kubes.items()
        }

    def let_team_use(self, *names):
        for name in names:
            register_namespace(self.administrator, self.clusters[name], name=self.name)
            register_account(
                self.administrator, self.clusters[name], namespace=self.name, name="installer", teams=[self.team]
            )

    def template(self, greeting, *more, **fields):
        archive = io.BytesIO(as_tar(plain_files(config_map(greeting=greeting), *more)))
        bundle = upload_bundle(self.administrator, file=archive, filename="bundle.tar.gz", team=self.team)[0]
        return self.template_of({"bundle": bundle.digest}, **fields)

    def template_of(self, source, **fields):
        return {"namespace": self.name, "service_account": "installer", "source": source, **fields}

    def declare(self, template, *, by=None, **fields):
        declare_set(
            by or self.administrator, self.name, {"selector": "tier", "template": template, "waves": [CANARY]} | fields
        )
        return self

    def ship(self, template, **fields):
        self.declare(template, **fields).reach("Complete")
        return self

    @property
    def set(self):
        return ExtensionSet.objects.get(name=self.name)

    def extension(self, cluster):
        return Extension.objects.filter(cluster__name=cluster, name=self.name).first()

    def member(self, cluster):
        return Member.objects.filter(cluster__name=cluster, extension_set__name=self.name).first()

    def look(self):
        wake_set(self.name)
        roll_out(self.set.pk)
        return self.set

    def tend(self):
        """A pass of each extension."""
        for pull in Pull.objects.exclude(due_at=None).filter(leased_until=None):
            Pull.objects.filter(pk=pull.pk).update(due_at=F("due_at") - timedelta(days=1))
            pull_image(pull.pk)
        for extension in Extension.objects.filter(name=self.name).select_related("cluster"):
            for manifest in grant_for(extension) if extension.state == "NeedsPermissions" else ():
                self.kubes[extension.cluster.name].apply(manifest, manager=field_manager(self.name))
            wake_one(extension.pk)
            reconcile(extension.pk)

    def reach(self, reason):
        def arrived():
            if self.look().reason == reason:
                return self.set
            return self.tend()

        try:
            return until(arrived, reason, 40)
        except AssertionError as late:
            members = list(self.set.members.values_list("cluster__name", "state", "message"))
            raise AssertionError(f"{late}; it is {self.set.reason}: {self.set.message} {members}") from None

    def idle(self):
        """As many rounds as any change would need to reach a cluster."""
        for _ in range(4):
            self.look()
            self.tend()
        return self.look()

    def approve(self, by=None, **options):
        generation = self.reach("AwaitingApproval").generation
        steering.approve_set(by or self.administrator, self.set, generation=generation, **options)
        return self

    def live(self, cluster, name="settings", kind="ConfigMap"):
        return self.kubes[cluster].get("v1", kind, name, self.name)

    def greetings(self, name="settings"):
        return [found and found["data"]["greeting"] for found in (self.live(each, name) for each in self.kubes)]

    def states(self):
        return [member and member.state for member in map(self.member, self.kubes)]

    def label(self, cluster, by=None, **labels):
        update_cluster(by or self.administrator, self.clusters[cluster], label_patch=labels)

    def events(self, reason):
        return list(Event.objects.filter(kind="ExtensionSet", name=self.name, reason=reason))

    def let_time_pass(self, **time):
        Member.objects.update(ready_at=F("ready_at") - timedelta(**time))
        Extension.objects.update(reason_since=F("reason_since") - timedelta(**time))

    @contextmanager
    def cut_off(self, cluster):
        row = Cluster.objects.filter(name=cluster)
        row.update(server=f"https://127.0.0.1:{free_port()}")
        yield
        row.update(server=self.clusters[cluster].server)
