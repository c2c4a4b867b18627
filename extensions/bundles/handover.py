"""The steps that move an operator from OLMv0 to an extension, and back."""

import json
import shlex
from typing import NamedTuple

from extensions.bundles.subscriptions import Subscribed
from extensions.manifests.keepers import OLM_V0, kubectl

OLM_DEPLOYMENTS = ("olm-operator", "catalog-operator")
CSV = f"clusterserviceversion.{OLM_V0}"
GENERATED = (
    "validatingwebhookconfiguration,mutatingwebhookconfiguration,clusterrolebinding,clusterrole,rolebinding,role"
)


class Step(NamedTuple):
    text: str
    commands: tuple[str, ...] = ()  # none where the step is done in Leastwise


def hand_over(operator: Subscribed, olm_namespace: str) -> list[Step]:
    home, csv = operator.namespace, operator.csv["metadata"]["name"]
    pods = f"app in ({','.join(OLM_DEPLOYMENTS)})"
    return [
        Step(
            "In Leastwise, add a catalog that has this version, register the namespaces and the service account, "
            "declare the extension and apply its grant. Wait for OwnershipConflict, and read the adoption plan."
        ),
        Step(
            "Stop OLM. Were it running, it would delete the operator's cluster roles and webhooks along with the CSV. "
            "Operators keep running.",
            (
                _scale(olm_namespace, 0),
                kubectl("wait", "--for=delete", "pod", "-l", pods, "--timeout=120s", namespace=olm_namespace),
            ),
        ),
        Step(
            "Delete the Subscription and the CSV. Without --cascade=orphan, Kubernetes deletes all that the CSV owns.",
            (
                kubectl("delete", f"subscription.{OLM_V0}", operator.subscription["metadata"]["name"], namespace=home),
                kubectl("patch", CSV, csv, "--type=merge", "-p", '{"metadata":{"finalizers":null}}', namespace=home),
                kubectl("delete", CSV, csv, "--cascade=orphan", namespace=home),
            ),
        ),
        Step("In Leastwise, have an administrator adopt the objects. Wait until the extension is Ready."),
        Step(
            "Only then, delete the roles and webhook configurations that OLM generated. The extension has its own, "
            "under other names, and what it adopted has lost these labels.",
            (
                kubectl("delete", GENERATED, "-A", "-l", f"olm.owner={csv},olm.owner.namespace={home}"),
                kubectl("delete", f"operatorcondition.{OLM_V0}", csv, "--ignore-not-found", namespace=home),
                *(command for name in operator.serving_deployments() for command in _serving_rights(name, home)),
            ),
        ),
        Step("Start OLM again, if it has other operators.", (_scale(olm_namespace, 1),)),
        Step("In Leastwise, remove source.version from the declaration when the operator should follow its channel."),
    ]


def way_back(operator: Subscribed, olm_namespace: str) -> list[Step]:
    subscription = {
        "apiVersion": operator.subscription["apiVersion"],
        "kind": "Subscription",
        "metadata": {"name": operator.subscription["metadata"]["name"], "namespace": operator.namespace},
        "spec": operator.subscription["spec"] | {"startingCSV": operator.csv["metadata"]["name"]},
    }
    return [
        Step(
            "In Leastwise, uninstall the extension with the policy keep-data, and wait until it is gone. "
            "CRDs and custom resources stay. The operator is down until OLM has installed it."
        ),
        Step(
            "Subscribe again, and start OLM. If the operator was upgraded meanwhile, put that version in startingCSV. "
            "With manual approval, approve the InstallPlan.",
            (
                f"printf %s {shlex.quote(json.dumps(subscription))} | {kubectl('apply', '-f', '-')}",
                _scale(olm_namespace, 1),
            ),
        ),
    ]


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
