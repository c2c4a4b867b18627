"""Moves an operator from OLMv0 to an extension, and back: reads what OLM keeps about it, and gives the steps."""

import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from extensions.bundles.config import SCHEMA, check_config
from extensions.errors import InputError
from extensions.manifests.live.managed_by import OLM_V0, kubectl
from extensions.manifests.objects import MAX_LABEL_LENGTH, Manifest, ObjectKey, check_label, check_subdomain
from extensions.manifests.shapes import Required, conform

CARRIED_OVER = SCHEMA["properties"]["deploymentConfig"]["properties"].keys()
_METADATA = Required({"name": Required(str), "namespace": Required(str)})
_SERVED = [{"deploymentName": str}]
SHAPES = {
    "Subscription": {
        "metadata": _METADATA,
        "spec": Required({"name": Required(str), "channel": str, "installPlanApproval": str, "config": {}}),
        "status": {"installedCSV": str},
    },
    "OperatorGroup": {
        "metadata": _METADATA,
        "spec": {"targetNamespaces": [str], "selector": {}, "serviceAccountName": str},
        "status": {"namespaces": [str]},
    },
    "ClusterServiceVersion": {
        "metadata": _METADATA,
        "spec": Required(
            {"version": Required(str), "webhookdefinitions": _SERVED, "apiservicedefinitions": {"owned": _SERVED}}
        ),
    },
}

OLM_DEPLOYMENTS = ("olm-operator", "catalog-operator")
CSV = f"clusterserviceversion.{OLM_V0}"
GENERATED = (
    "validatingwebhookconfiguration,mutatingwebhookconfiguration,clusterrolebinding,clusterrole,rolebinding,role"
)


@dataclass(frozen=True)
class Subscribed:
    subscription: Manifest
    group: Manifest
    csv: Manifest

    @property
    def namespace(self) -> str:
        return str(self.subscription["metadata"]["namespace"])

    def declaration(self) -> dict[str, Any]:
        spec = self.subscription["spec"]
        name = spec["name"].lower().replace(".", "-").replace("_", "-")[:MAX_LABEL_LENGTH].strip("-")
        check_label(name, "The package")
        channels = {"channels": [spec["channel"]]} if spec.get("channel") else {}
        settings = {field: value for field, value in spec.get("config", {}).items() if field in CARRIED_OVER}
        config = {"deploymentConfig": settings} if settings else {}
        check_config(config)
        return {
            "name": name,
            "namespace": self.namespace,
            "service_account": self.group.get("spec", {}).get("serviceAccountName") or f"{name}-installer",
            "source": {"package": spec["name"], **channels, "version": self.csv["spec"]["version"]},
            "watch_namespaces": self._watched(),
            **({"config": config} if config else {}),
            **({"approval": "always"} if spec.get("installPlanApproval") == "Manual" else {}),
        }

    def warnings(self) -> list[str]:
        lost = sorted(self.subscription["spec"].get("config", {}).keys() - CARRIED_OVER)
        found = [f"The Subscription's config.{field} has no counterpart, and is left out." for field in lost]
        if self._selects():
            found.append("The OperatorGroup selects namespaces by label. The extension lists those that match now.")
        return found

    def serving_deployments(self) -> list[str]:
        spec = self.csv["spec"]
        served = (*spec.get("webhookdefinitions", ()), *spec.get("apiservicedefinitions", {}).get("owned", ()))
        return sorted({entry["deploymentName"] for entry in served if entry.get("deploymentName")})

    def _selects(self) -> bool:
        spec = self.group.get("spec", {})
        return not spec.get("targetNamespaces") and any(spec.get("selector", {}).values())

    def _watched(self) -> list[str]:
        if not self._selects():
            return sorted(filter(None, self.group.get("spec", {}).get("targetNamespaces", ())))
        if not (matched := sorted(filter(None, self.group.get("status", {}).get("namespaces", ())))):
            # An empty list would mean every namespace.
            raise InputError(f"{ObjectKey.of(self.group)} selects no namespace, so it is unclear what to watch.")
        return matched


class MigrationStep(NamedTuple):
    text: str
    commands: tuple[str, ...] = ()  # none where the step is done in Leastwise


def olm_objects(documents: Iterable[Any], place: str) -> list[Manifest]:
    """The Subscriptions, OperatorGroups and CSVs among documents, or in their lists."""
    wholes = (conform(document, {"items": [{}]}, place) for document in documents)
    items = (item for whole in wholes for item in whole.get("items", [whole]))
    return [
        conform(item, SHAPES[item["kind"]], f"{place}: a {item['kind']}")
        for item in items
        if str(item.get("apiVersion")).startswith(f"{OLM_V0}/") and str(item.get("kind")) in SHAPES
    ]


def subscribed(objects: Iterable[Manifest]) -> list[Subscribed]:
    by_key = {ObjectKey.of(item): item for item in objects}
    if not (found := [_completed(key, by_key) for key in by_key if key.kind == "Subscription"]):
        raise InputError(
            "There is no Subscription. Give what `kubectl get subscription,operatorgroup,csv -o yaml` prints."
        )
    return found


def hand_over(operator: Subscribed, olm_namespace: str) -> list[MigrationStep]:
    home, csv = operator.namespace, operator.csv["metadata"]["name"]
    pods = f"app in ({','.join(OLM_DEPLOYMENTS)})"
    return [
        MigrationStep(
            "In Leastwise, add a catalog that has this version, register the namespaces and the service account, "
            "declare the extension and apply its grant. Wait for OwnershipConflict, and read the adoption plan."
        ),
        MigrationStep(
            "Stop OLM. Were it running, it would delete the operator's cluster roles and webhooks along with the CSV. "
            "Operators keep running.",
            (
                _scale(olm_namespace, 0),
                kubectl("wait", "--for=delete", "pod", "-l", pods, "--timeout=120s", namespace=olm_namespace),
            ),
        ),
        MigrationStep(
            "Delete the Subscription and the CSV. Without --cascade=orphan, Kubernetes deletes all that the CSV owns.",
            (
                kubectl("delete", f"subscription.{OLM_V0}", operator.subscription["metadata"]["name"], namespace=home),
                kubectl("patch", CSV, csv, "--type=merge", "-p", '{"metadata":{"finalizers":null}}', namespace=home),
                kubectl("delete", CSV, csv, "--cascade=orphan", namespace=home),
            ),
        ),
        MigrationStep("In Leastwise, have an administrator adopt the objects. Wait until the extension is Ready."),
        MigrationStep(
            "Only then, delete the roles and webhook configurations that OLM generated. The extension has its own, "
            "under other names, and what it adopted has lost these labels.",
            (
                kubectl("delete", GENERATED, "-A", "-l", f"olm.owner={csv},olm.owner.namespace={home}"),
                kubectl("delete", f"operatorcondition.{OLM_V0}", csv, "--ignore-not-found", namespace=home),
                *(command for name in operator.serving_deployments() for command in _serving_rights(name, home)),
            ),
        ),
        MigrationStep("Start OLM again, if it has other operators.", (_scale(olm_namespace, 1),)),
        MigrationStep(
            "In Leastwise, remove source.version from the declaration when the operator should follow its channel."
        ),
    ]


def way_back(operator: Subscribed, olm_namespace: str) -> list[MigrationStep]:
    subscription = {
        "apiVersion": operator.subscription["apiVersion"],
        "kind": "Subscription",
        "metadata": {"name": operator.subscription["metadata"]["name"], "namespace": operator.namespace},
        "spec": operator.subscription["spec"] | {"startingCSV": operator.csv["metadata"]["name"]},
    }
    return [
        MigrationStep(
            "In Leastwise, uninstall the extension with the policy keep-data, and wait until it is gone. "
            "CRDs and custom resources stay. The operator is down until OLM has installed it."
        ),
        MigrationStep(
            "Subscribe again, and start OLM. If the operator was upgraded meanwhile, put that version in startingCSV. "
            "With manual approval, approve the InstallPlan.",
            (
                f"printf %s {shlex.quote(json.dumps(subscription))} | {kubectl('apply', '-f', '-')}",
                _scale(olm_namespace, 1),
            ),
        ),
    ]


def _completed(key: ObjectKey, objects: dict[ObjectKey, Manifest]) -> Subscribed:
    check_label(key.namespace, "The namespace")
    check_subdomain(key.name, "The Subscription")
    groups = [item for at, item in objects.items() if (at.kind, at.namespace) == ("OperatorGroup", key.namespace)]
    if len(groups) != 1:
        raise InputError(f"{key} needs exactly one OperatorGroup in its namespace, and there are {len(groups)}.")
    if not (installed := objects[key].get("status", {}).get("installedCSV")):
        raise InputError(f"{key} has no status.installedCSV, so it has installed nothing yet.")
    check_subdomain(installed, "The ClusterServiceVersion")
    if not (csv := objects.get(key._replace(kind="ClusterServiceVersion", name=installed))):
        raise InputError(f"{key} has installed the ClusterServiceVersion {installed}, which is not in the input.")
    return Subscribed(objects[key], groups[0], csv)


def _scale(namespace: str, replicas: int) -> str:
    return kubectl("scale", "deployment", *OLM_DEPLOYMENTS, f"--replicas={replicas}", namespace=namespace)


def _serving_rights(deployment: str, namespace: str) -> list[str]:
    """What OLM gives a Deployment that serves webhooks or an API."""
    service = f"{deployment.replace('.', '-')}-service"
    return [
        kubectl("delete", "rolebinding,role", f"{service}-cert", "--ignore-not-found", namespace=namespace),
        kubectl("delete", "rolebinding", f"{service}-auth-reader", "--ignore-not-found", namespace="kube-system"),
        kubectl("delete", "clusterrolebinding", f"{service}-system:auth-delegator", "--ignore-not-found"),
    ]
