"""A HelmRelease as an Extension, with the namespace and the account that it needs."""

import hashlib
import math
import re
from collections.abc import Iterator

from extensions.actions.gitops.documents import Declaration, Spec
from extensions.actions.gitops.flux.companions import Companions, Reference
from extensions.actions.gitops.flux.patches import config_of, target_of
from extensions.actions.gitops.flux.shapes import SOURCES, Remarks, checked
from extensions.actions.gitops.flux.sources import source_of
from extensions.actions.gitops.flux.values import values_of
from extensions.actions.gitops.translation import Translated, registrations, unkept
from extensions.errors import InputError
from extensions.manifests.paths import parse_pointer, pointer
from extensions.models.declaration import fields_named

DRIFT: dict[str, Spec] = {"enabled": {"repair": True}, "warn": {"repair": False}, "disabled": {"detect": "off"}}
LONGEST_RELEASE_NAME = 53
_RESET_IF_ABSENT = ("release_name", "drift", "progress_deadline_minutes")  # Flux has words for these
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SPAN = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?)(ms|s|m|h)")


def translate(document: Spec, place: str, companions: Companions) -> list[Declaration]:
    """A source, ConfigMap or Secret declares nothing by itself, and is only checked."""
    remarks = Remarks()
    if (reference := Reference.to(document)).kind == "HelmRelease":
        return _declarations(checked(document, remarks), place, companions, remarks)
    if not (companions.has_release if reference.kind in SOURCES else companions.is_named(reference)):
        raise InputError(f"{reference} is taken only together with a HelmRelease that refers to it.")
    if companions.is_named(reference):
        checked(document, remarks)
        remarks.raise_refusals()
    return []


def _declarations(release: Spec, place: str, companions: Companions, remarks: Remarks) -> list[Declaration]:
    name, home, spec = release["metadata"]["name"], release["metadata"].get("namespace", ""), release["spec"]
    remarks.warnings += unkept(release["metadata"])
    namespace, account = spec.get("targetNamespace") or home, spec.get("serviceAccountName")
    if not home and (account or not namespace):
        remarks.refusals.append("metadata.namespace: This field is required. Is it left to a kustomization?")
    if not account:
        account = f"{name}-installer"
        remarks.warnings.append(f"spec.serviceAccountName is not set, so it installs as {account}.")
    account_home = home if spec.get("serviceAccountName") else namespace
    declared = {
        "namespace": namespace,
        "service_account": account if account_home == namespace else f"{account_home}/{account}",
        "config": config_of(spec, remarks),
        "depends_on": [each["name"] for each in spec.get("dependsOn", ())],
        "rollback_on_failure": _ends_rolled_back(spec.get("upgrade", {}).get("remediation", {})),
        **values_of(spec, home, companions, remarks),
        **_deadline(spec, remarks),
        **_drift(spec.get("driftDetection", {}), remarks),
    }
    if (release_name := _release_name(name, spec)) != name:
        declared["release_name"] = release_name
    try:
        declared["source"] = source_of(spec, home, companions, remarks)
    except InputError as error:
        remarks.refusals += error.problems
    remarks.raise_refusals()
    warnings, declares = list(dict.fromkeys(remarks.warnings)), (*declared, *_RESET_IF_ABSENT)
    return [
        *registrations(place, [namespace], account_home, account),
        Translated(place, "Extension", {"name": name}, declared, warnings, declares=declares),
    ]


def _release_name(name: str, spec: Spec) -> str:
    """As Flux names it, since the names of a chart's objects follow from this."""
    whole: str = spec.get("releaseName") or "-".join(filter(None, (spec.get("targetNamespace"), name)))
    if len(whole) <= LONGEST_RELEASE_NAME:
        return whole
    return f"{whole[:40]}-{hashlib.sha256(whole.encode(errors='replace')).hexdigest()[:12]}"


def _ends_rolled_back(remediation: Spec) -> bool:
    """Flux undoes the last failure too if it has retries, unless it is told otherwise."""
    return bool(remediation.get("remediateLastFailure", remediation.get("retries")))


def _deadline(spec: Spec, remarks: Remarks) -> Spec:
    """One deadline serves installs and upgrades, so it is the longest of those that are given."""
    holders = {"spec": spec, **{f"spec.{action}": spec.get(action, {}) for action in ("install", "upgrade")}}
    timeouts = {f"{place}.timeout": holder["timeout"] for place, holder in holders.items() if holder.get("timeout")}
    if malformed := [place for place, text in timeouts.items() if _SPAN.sub("", text)]:
        remarks.refusals += [f"{place}: Must be a duration such as 5m or 1h30m." for place in malformed]
    if malformed or not timeouts:
        return {}
    seconds = max(sum(float(size) * _SECONDS[unit] for size, unit in _SPAN.findall(it)) for it in timeouts.values())
    [field] = fields_named(["progress_deadline_minutes"])
    if (minutes := max(math.ceil(seconds / 60), 1)) > (most := field.schema["maximum"]):
        remarks.warnings.append(f"{', '.join(timeouts)}: The progress deadline is at most {most} minutes.")
    return {field.name: min(minutes, most)}


def _drift(detection: Spec, remarks: Remarks) -> Spec:
    rules: list[Spec] = []
    for index, rule in enumerate(detection.get("ignore", ())):
        try:
            rules += _ignored(rule, f"spec.driftDetection.ignore.{index}", remarks)
        except InputError as error:
            remarks.refusals += error.problems
    return {"drift": DRIFT.get(detection.get("mode", ""), {}) | {"ignore": rules}} if detection else {}


def _ignored(rule: Spec, place: str, remarks: Remarks) -> Iterator[Spec]:
    """A rule that is dropped would have a repair undo what it protects."""
    target = target_of(rule.get("target", {}), f"{place}.target")
    if "kind" not in target or "labels" in target:
        raise InputError(f"{place}.target: Give a kind, and no labelSelector. Here a rule goes by kind and name.")
    if strays := [path for path in rule["paths"] if path[:1] not in ("", "/")]:
        raise InputError(f"{place}.paths: {strays[0]} must start with a slash.")
    paths = [pointer(tuple("*" if step.isdigit() else step for step in parse_pointer(it))) for it in rule["paths"]]
    if paths != rule["paths"]:
        remarks.warnings.append(f"{place}.paths: A list's entries go by name here, so an index stands for them all.")
    if paths:
        yield target if "" in paths else target | {"paths": paths}
