"""What must hold once the faults are over, judged from the cluster, its audit log, the database and the sink."""

import json
import re
from collections import Counter

from extensions.manifests.objects import OWNER_LABEL
from tests.faults.fleet import PATIENCE_SECONDS
from tests.support import until
from tests.support.bundles import RBAC

KINDS = {
    "v1": ("ConfigMap", "ServiceAccount", "Service", "Secret"),
    "apps/v1": ("Deployment",),
    "batch/v1": ("Job",),
    "apiextensions.k8s.io/v1": ("CustomResourceDefinition",),
    f"{RBAC}/v1": ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
}
READS = ("get", "list", "watch")
OWN_EVENTS = "/apis/events.k8s.io/v1/namespaces/leastwise/events"
OWN_IDENTITY = "system:serviceaccount:leastwise:leastwise"


def judge(fleet):
    """Return what was counted."""
    for tenant in fleet.tenants:
        tenant.settle()
        require_version(tenant)
        tenant.require_its_own()
    site = fleet.site
    return {
        "objects": require_inventories(site),
        "changes": require_changes(fleet),
        "events": require_deliveries(site),
        "writes": require_orderly_writes(site),
    }


def require_version(tenant):
    kube, name = tenant.site.kube, tenant.name
    settings, operator = kube.get("v1", "ConfigMap", "settings", name), kube.list("apps/v1", "Deployment", name)
    if tenant.removed:
        assert (settings, operator) == (None, []), name
    else:
        image = operator[0]["spec"]["template"]["spec"]["containers"][0]["image"]
        assert settings["data"]["version"] == image.partition(":")[2] == str(tenant.version), name


def require_inventories(site):
    live = {
        (owner, kind, found["metadata"].get("namespace", ""), found["metadata"]["name"])
        for api_version, kinds in KINDS.items()
        for kind in kinds
        for found in site.kube.list(api_version, kind)
        if (owner := found["metadata"].get("labels", {}).get(OWNER_LABEL))
    }
    listed = site.rows(
        "SELECT e.name AS owner, kind, i.namespace, i.name"
        " FROM extensions_inventoryitem i JOIN extensions_extension e ON e.id = i.extension_id"
        " WHERE kind NOT LIKE 'ValidatingAdmissionPolicy%%'"  # a lock's, which it only follows
    )
    assert not (differing := live ^ set(map(tuple, listed))), f"Only on the cluster or only listed: {differing}"
    return len(live)


def require_changes(fleet):
    events = fleet.site.rows("SELECT kind, name, reason FROM extensions_event")
    recorded = Counter(map(tuple, events))
    for tenant in fleet.tenants:
        counts = [recorded[tenant.KIND, tenant.name, reason] for reason in ("Created", "Updated", "Deleted")]
        assert counts == [1, tenant.changes - 1, tenant.removed], (tenant.name, counts)
    return sum(tenant.changes + tenant.removed for tenant in fleet.tenants)


def require_deliveries(site):
    """A sink may hear of an event twice, under one id. It must hear of each."""
    events = site.rows("SELECT kind, name, reason, message FROM extensions_event WHERE kind = 'Extension'")

    def unheard():
        heard = {body["id"]: body["data"] for body in (json.loads(body) for _, body in site.receiver.requests)}
        told = Counter(tuple(data[field] for field in events[0]._fields) for data in heard.values())
        return Counter(map(tuple, events)) - told

    until(lambda: not unheard(), "every event to reach the sink", PATIENCE_SECONDS, pause=0.5)
    return len(events)


def require_orderly_writes(site):
    """None but its own Events is under Leastwise's name, and no object was ever taken back to an earlier revision."""
    writes = [
        line
        for line in site.kube.audit()
        if line["user"].get("username") == OWN_IDENTITY
        and line["verb"] not in READS
        and not line["objectRef"]["resource"].startswith("selfsubject")
    ]
    own = {line["requestURI"] for line in writes if "impersonatedUser" not in line}
    assert not (own := {uri for uri in own if not uri.startswith(OWN_EVENTS)}), own
    newest = Counter()
    for line in writes:
        revision = re.search(r"revision/(\d+)", line["userAgent"])
        if revision and line["verb"] == "patch" and _succeeded(line) and "dryRun" not in line["requestURI"]:
            assert int(revision[1]) >= newest[line["requestURI"]], f"A stale write to {line['requestURI']}"
            newest[line["requestURI"]] = int(revision[1])
    assert newest
    return len(writes)


def _succeeded(line):
    return line["responseStatus"]["code"] < 300
