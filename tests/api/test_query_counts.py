"""Every list makes as many queries for 100 rows as for 5."""

import copy
import uuid
from datetime import timedelta

from django.contrib.auth.models import Group, User
from django.db import connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from knox.models import AuthToken

from extensions import models as m
from extensions.api.urls import urlpatterns
from tests.api.support import ROOT


def unique():
    return uuid.uuid4().hex[:12]


def clone(row, **changes):
    """A copy of a row, with its many-to-many relations."""
    new = copy.copy(row)
    new.pk, new._state.adding = None, True
    for field, value in changes.items():
        setattr(new, field, value)
    new.save_base(raw=True)
    for field in row._meta.many_to_many:
        getattr(new, field.name).set(getattr(row, field.name).all())
    return new


def first(model):
    return model.objects.order_by("pk").first()


def another(model, *distinct):
    return lambda: clone(first(model), **{field: unique() for field in distinct})


def cluster():
    clone(first(m.Cluster), name=unique()).event_problems.create(namespace="any")


def extension():
    new = clone(first(m.Extension), name=unique())
    own = clone(first(m.Revision), extension=new, decision="pending")
    m.Extension.objects.filter(pk=new.pk).update(proposed_revision=own, installed_revision=own, pinned_revision=own)


def set_member():
    cluster = clone(first(m.Cluster), name=unique())
    clone(first(m.Member), cluster=cluster, extension=clone(first(m.Extension), cluster=cluster))


def review():
    clone(first(m.AccountReview), account=clone(first(m.ServiceAccount), name=unique()))


def revision():
    clone(first(m.Revision), number=m.Revision.objects.count() + 1)


def token():
    clone(first(m.Token), key=AuthToken.objects.create(User.objects.get(username="owner"))[0])


def delivery():
    to_the_sink = m.Delivery.objects.to(first(m.Sink)).first()
    clone(to_the_sink, event=clone(to_the_sink.event))


def team():
    clone(first(Group), name=unique()).user_set.add(User.objects.get(username="owner"))


CLUSTER = "clusters/<str:cluster>/"
ACCOUNT = f"{CLUSTER}service-accounts/<str:namespace>/<str:name>/"
EXTENSION = f"{CLUSTER}extensions/<str:name>/"
# For each list, how to add one row to it.
GROWERS = {
    "clusters/": cluster,
    f"{CLUSTER}namespaces/": another(m.TargetNamespace, "name"),
    f"{CLUSTER}service-accounts/": another(m.ServiceAccount, "name"),
    f"{ACCOUNT}surveys/": another(m.Survey),
    f"{ACCOUNT}sign-offs/": another(m.SignOff),
    "reviews/": review,
    f"{CLUSTER}audit-tokens/": another(m.AuditToken, "digest"),
    "unused-rights/": another(m.UnusedRight),
    "approvals/": extension,
    "bundles/": another(m.Bundle, "digest"),
    "catalogs/": another(m.Catalog, "name"),
    "packages/": another(m.CatalogPackage, "name"),
    "chart-repositories/": another(m.ChartRepository, "name"),
    "charts/": another(m.ListedChart, "name"),
    "registry-credentials/": another(m.RegistryCredential, "name"),
    "extensions/": extension,
    f"{CLUSTER}extensions/": extension,
    f"{EXTENSION}drift/": another(m.Drift, "name"),
    f"{EXTENSION}observations/": another(m.Observation, "kind"),
    f"{EXTENSION}objects/": another(m.InventoryItem, "name"),
    f"{EXTENSION}hooks/": another(m.HookRun, "event"),
    f"{EXTENSION}revisions/": revision,
    "extension-sets/": another(m.ExtensionSet, "name"),
    "extension-sets/<str:name>/members/": set_member,
    "git-folders/": another(m.GitFolder, "name"),
    "git-folders/<str:name>/records/": another(m.GitRecord, "model"),
    "images/": another(m.RunningImage, "workload"),
    "freezes/": lambda: clone(first(m.Freeze), cluster=clone(first(m.Cluster), name=unique())),
    "events/": another(m.Event),
    "sinks/": another(m.Sink, "name"),
    "sinks/<str:name>/deliveries/": delivery,
    "audits/": another(m.Audit),
    "users/": lambda: clone(User.objects.get(username="owner"), username=unique()),
    "teams/": team,
    "tokens/": token,
}


def address(route, name):
    route = route.replace("<str:namespace>/<str:name>", f"{name}/installer")
    return ROOT + route.replace("<str:cluster>", "lab").replace("<str:name>", name)


def measure(client, url, rows):
    with CaptureQueriesContext(connection) as queries:
        assert len(client.get(url, {"limit": rows}).json()["results"]) == rows, url
    return len(queries)


def test_every_list_is_known_here():
    lists = {str(url.pattern) for url in urlpatterns if getattr(url.callback, "actions", {}).get("get") == "list"}
    assert lists == GROWERS.keys()


def test_every_list_makes_as_many_queries_for_100_rows_as_for_5(world):
    client, growing = world.clients[True]["administrator"], {}
    client.get(f"{ROOT}me/")
    m.Token.objects.update(
        last_used_at=F("created_at") + timedelta(days=1)
    )  # or a slow run would note a use in between
    for route, grow in GROWERS.items():
        url, counts = address(route, world.names["name"]), []
        with transaction.atomic():
            for added, rows in ((5, 5), (95, 100)):
                for _ in range(added):
                    grow()
                counts.append(measure(client, url, rows))
            transaction.set_rollback(True)
        if counts[0] != counts[1]:
            growing[route] = counts
    assert growing == {}
