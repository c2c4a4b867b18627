"""One record of each kind, all the team's own, and a client for each person."""

from django.apps import apps
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.test import Client
from django.utils import timezone

from extensions.actions import sinks
from extensions.actions.audit_logs import create_audit_token
from extensions.actions.charts import open_chart
from extensions.actions.clusters import register_cluster
from extensions.actions.pausing import freeze
from extensions.actions.registries import create_credential
from extensions.actions.reviews import sign_off
from extensions.actions.tokens import create_token
from extensions.models import AccountReview, Bundle, Delivery, Event, Extension, InventoryItem, Survey
from extensions.planning.audits import Findings, store_audit
from extensions.planning.findings import Finding
from tests.fleets.records import add_set_and_folder
from tests.support.cast import Operator, member
from tests.support.catalogs import fbc
from tests.support.chart_repositories import chart_repository
from tests.support.charts import chart_files
from tests.support.hook_runs import failed_hook
from tests.support.listings import add_repository
from tests.support.uploads import add_catalog
from tests.usage.support import add_unused_right

SINK_URL = "https://127.0.0.1:1/"
REGISTRY = "127.0.0.1:1"


class World:
    def __init__(self, kube):
        team = Group.objects.create(name="platform")
        self.people = {
            "administrator": User.objects.create_superuser("administrator"),
            "owner": member("owner", team),
            "teammate": member("teammate", team),
            "outsider": member("outsider", Group.objects.create(name="others")),
            "auditor": User.objects.create_user("auditor"),
        }
        self.people["auditor"].user_permissions.add(Permission.objects.get(codename="read_everything"))
        password = make_password("a long enough password")
        for user in self.people.values():
            user.password, user.is_staff = password, True  # or the admin's door would hide how its pages behave
            user.save()
        self.clients = {api: self._clients(api) for api in (True, False)}
        self.names = self._records(team, kube)

    def _clients(self, api):
        """The API gets tokens, and pages get sessions. Each also gets the other's credential, which it must ignore."""
        administrator = self.people["administrator"]
        clients = {name: bearer(user) if api else session(user) for name, user in self.people.items()}
        nobody = session(administrator) if api else Client()
        return clients | {"read-only": bearer(administrator, read_only=True), "nobody": nobody}

    def _records(self, team, kube):
        administrator, owner = self.people["administrator"], self.people["owner"]
        cluster = register_cluster(administrator, name="lab", kubeconfig=kube.kubeconfig())
        operator = Operator(administrator, team, cluster, kube).declare(by=owner)
        extension = operator.run_pass()
        store_audit(extension, extension.proposed_revision, Findings((), ()))
        InventoryItem.objects.create(extension=extension, cluster=cluster, kind="Secret", name="key")
        extension.running_images.create(kind="Pod", workload=operator.name, use="container", image=operator.name)
        add_unused_right(extension)
        create_audit_token(administrator, cluster, name="api-server")
        extension.drifts.create(kind="Secret", name="key", deleted=True)
        extension.observations.create(kind="Secret", method="named")
        cluster.event_problems.create(namespace=operator.namespace, username=cluster.identity, message="Forbidden")
        account, today = operator.account, timezone.localdate()
        survey = Survey.objects.create(cluster="lab", account=account, service_account=str(account), rights_digest="d")
        AccountReview.objects.update_or_create(account=account, defaults={"survey": survey})
        sign_off(administrator, account, verdict="accepted", due_on=today, rights_digest="d")
        freeze(administrator, cluster)
        delivery = sinks.test_sink(owner, sinks.create_sink(owner, name=operator.name, url=SINK_URL, team=team)[0])
        add_catalog(administrator, *fbc("demo", "1.0.0"), name="shop")
        create_credential(owner, name=operator.name, team=team, plain_http=[REGISTRY])
        with chart_repository() as server:  # a version that was read once is not asked for again
            repository = add_repository(owner, server.publish(chart_files(name="demo")).url, operator.name, team=team)
            open_chart(repository.charts.get())
        failed_hook(extension)
        add_set_and_folder(administrator, extension, team)
        finding = Finding("DependencyMissing", "demo", "It needs demo.")
        extension.revisions.update(findings=[finding.as_json()])
        newest = {
            model: model.objects.order_by("pk").last() for model in apps.get_app_config("extensions").get_models()
        }
        chosen = {Bundle: extension.bundle, Delivery: delivery, Event: operator.events()[0], User: owner, Group: team}
        return {model._meta.model_name: row.pk for model, row in (newest | chosen).items() if row} | {
            "today": today.isoformat(),
            "name": operator.name,  # of the extension, its namespace, its package, and the team's other records
            "digest": extension.bundle.digest,
            "content": extension.proposed_revision.digest,
            "finding": finding.id,
            "token": create_token(owner, name=operator.name)[0].pk,
            "kubeconfig": kube.kubeconfig(),
            "type": ContentType.objects.get_for_model(Extension).pk,
        }


def bearer(user, **options):
    return Client(headers={"Authorization": f"Bearer {create_token(user, name='tests', **options)[1]}"})


def session(user):
    client = Client()
    client.force_login(user)
    return client
