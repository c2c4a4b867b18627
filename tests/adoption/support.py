"""An administrator's shell, and what every adoption must come to."""

import subprocess

from extensions.actions.adoption import adopt
from extensions.manifests.objects import ObjectKey
from extensions.planning.adoption import adoption_plan
from tests.support import until
from tests.support.bundles import manifest
from tests.support.cluster import admin_environment


def shell(kube, folder, command, *programs):
    environment = admin_environment(kube, folder, *programs)
    done = subprocess.run(
        ["/bin/sh", "-c", command], env=environment, cwd=folder, capture_output=True, text=True, timeout=90, check=False
    )
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def blocked(operator):
    return operator.reach("OwnershipConflict")


def planned(operator, kind):
    return next(entry for entry in adoption_plan(operator.extension)["objects"] if entry["kind"] == kind)


def adopted(operator):
    adopt(operator.administrator, operator.extension, digest=adoption_plan(operator.extension)["digest"])
    return operator.reach("Ready")


def add_widget(operator):
    widget = manifest(f"{operator.group}/v1", "Widget", "precious", operator.namespace)
    until(lambda: operator.kube.path(widget["apiVersion"], "Widget"), "the CRD", 20)
    return operator.kube.apply(widget)


def now(kube, item):
    key = ObjectKey.of(item)
    return kube.get(item["apiVersion"], key.kind, key.name, key.namespace)


def uids(kube, objects):
    return [now(kube, item)["metadata"]["uid"] for item in objects]


def assert_quiet(operator):
    before = operator.writes()
    assert operator.run_pass().state == "Ready"
    assert operator.writes() == before
    assert not operator.extension.drifts.exists()
    assert not adoption_plan(operator.extension)["objects"]
