"""Every field of Flux's kinds, and what becomes of those that have no counterpart.

A field is refused where ignoring it would install something else or drop a safeguard. An unknown one is refused too.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from extensions.actions.gitops.documents import Spec
from extensions.actions.gitops.schemas import MAPPING, NAME, TEXT, conformed, one_of
from extensions.actions.gitops.translation import METADATA, manifest_with
from extensions.errors import InputError
from extensions.manifests.schemas import Schema, fields, list_of, map_of


def _versions(group: str, *versions: str) -> tuple[str, ...]:
    return tuple(f"{group}.toolkit.fluxcd.io/{version}" for version in versions)


SOURCES = ("HelmRepository", "OCIRepository", "GitRepository", "HelmChart")
VERSIONS = {
    "HelmRelease": _versions("helm", "v2", "v2beta2", "v2beta1"),
    **dict.fromkeys(SOURCES, _versions("source", "v1", "v1beta2", "v1beta1")),
}
CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

SWITCH: Schema = {"type": "boolean"}
ANY: Schema = {}


def idle(schema: Schema = ANY) -> Schema:
    """It tunes Flux's own machinery."""
    return schema | {"idle": True}


def warned(why: str, schema: Schema = ANY, *, unless: tuple[object, ...] = ()) -> Schema:
    return schema | {"warning": why, "unless": unless}


def refused(why: str, schema: Schema = ANY, *, unless: tuple[str, ...] = ()) -> Schema:
    return schema | {"refusal": why, "unless": unless}


_SUSPEND = refused("It would be installed and upgraded here. Remove this, or use `leastwise pause`.", SWITCH)
_VERIFY = refused("Signatures are not checked here. Remove this to install without the check.")
_VALUES_FILES = refused("Only the chart's values.yaml is read here. Put the others' content into spec.values.")
_NO_HOOKS = refused("A chart's hooks always run here. Turn them off in its values.", SWITCH)
_NO_CRDS = "The CRDs in crds/ are always installed here."
_UNCHECKED = warned("values and objects are always checked.", SWITCH)
_FORCE = warned("an object is recreated where a field that cannot change has to.", SWITCH)
_LOGIN = warned("Leastwise reads no credential from the cluster. Register it with Leastwise.")
_PROVIDER = warned("a cloud's identity is not used. Register a login with Leastwise.", TEXT, unless=("generic",))
_PROXY = warned("the source is reached as Leastwise reaches any other.")
_INSECURE = warned("plain HTTP is used only for the hosts that are registered for it.", SWITCH)
_EXCLUDED = refused("No file is left out here. Remove this if the chart is the same without it.")
_INLINE_PATCHES = refused("Write these under `patches`, as Flux's v2 requires.")

_REFERENCE = fields("kind", "name", apiVersion=TEXT, kind=NAME, name=NAME, namespace=TEXT)
_SELECTOR = fields(
    **dict.fromkeys(("group", "version", "kind", "namespace", "name", "labelSelector", "annotationSelector"), TEXT)
)
_CHART = fields(
    "chart",
    "sourceRef",
    chart=TEXT | {"minLength": 1},
    version=TEXT,
    sourceRef=_REFERENCE,
    interval=idle(),
    reconcileStrategy=one_of("ChartVersion", "Revision"),
    valuesFile=_VALUES_FILES,
    valuesFiles=_VALUES_FILES,
    ignoreMissingValuesFiles=idle(SWITCH),
    verify=_VERIFY,
)
_ACTION = {
    "timeout": TEXT,
    "disableHooks": _NO_HOOKS,
    "disableWait": idle(SWITCH),
    "disableWaitForJobs": idle(SWITCH),
    "serverSideApply": idle(),
}
_ROLLOUT = _ACTION | {
    "strategy": idle(),
    "disableTakeOwnership": SWITCH,  # nothing is taken over without an adoption
    "disableOpenAPIValidation": _UNCHECKED,
    "disableSchemaValidation": _UNCHECKED,
}
_REMEDIATION = fields(
    retries=warned("an upgrade that has been rolled back is not tried again.", {"type": "integer"}, unless=(0,)),
    remediateLastFailure=SWITCH,
    strategy=warned("a failed upgrade is rolled back, and never uninstalled.", TEXT, unless=("rollback",)),
    ignoreTestFailures=idle(SWITCH),
)
_DEPENDENCY = fields("name", name=NAME, namespace=TEXT, readyExpr=warned("it waits until that extension is Ready."))
_CRDS = one_of("Skip", "Create", "CreateReplace")
_KUSTOMIZE = fields(
    patches=list_of(fields("patch", patch=TEXT, target=_SELECTOR)),
    images=list_of(fields("name", name=NAME, newName=TEXT, newTag=TEXT, digest=TEXT)),
    patchesStrategicMerge=_INLINE_PATCHES,
    patchesJson6902=_INLINE_PATCHES,
)
_VALUES_REFERENCE = fields(
    "kind",
    "name",
    kind=one_of("ConfigMap", "Secret"),
    name=NAME,
    valuesKey=TEXT,
    targetPath=TEXT | {"maxLength": 250},
    optional=SWITCH,
    literal=SWITCH,
)
_RELEASE = fields(
    chart=fields("spec", metadata=idle(), spec=_CHART),
    chartRef=_REFERENCE,
    releaseName=TEXT,
    targetNamespace=TEXT,
    serviceAccountName=TEXT,
    timeout=TEXT,
    values=MAPPING,
    valuesFrom=list_of(_VALUES_REFERENCE) | {"maxItems": 100},
    driftDetection=fields(
        mode=one_of("enabled", "warn", "disabled"),
        ignore=list_of(fields("paths", paths=list_of(TEXT), target=_SELECTOR)),
    ),
    commonMetadata=fields(labels=map_of(TEXT), annotations=map_of(TEXT)),
    postRenderers=list_of(fields(kustomize=_KUSTOMIZE)),
    kubeConfig=refused("Register that cluster, remove this, and apply with --cluster."),
    suspend=_SUSPEND,
    dependsOn=list_of(_DEPENDENCY),
    healthCheckExprs=warned("health is judged by each object's own status."),
    **dict.fromkeys(("interval", "maxHistory", "persistentClient", "storageNamespace", "waitStrategy"), idle()),
    postRenderStrategy=warned("patches reach hooks too.", TEXT, unless=("combined", "separate")),
    install=fields(
        **_ROLLOUT,
        remediation=warned("a failed install stays, and may still get ready."),
        createNamespace=SWITCH,  # the grant creates it
        replace=idle(SWITCH),
        skipCRDs=refused(_NO_CRDS, SWITCH),
        crds=refused(_NO_CRDS, _CRDS, unless=("Create", "CreateReplace")),
    ),
    upgrade=fields(
        **_ROLLOUT,
        remediation=_REMEDIATION,
        force=_FORCE,
        cleanupOnFail=idle(SWITCH),
        chartNameChangeStrategy=idle(),
        preserveValues=refused("Earlier values are not reused here. Put them all into spec.values.", SWITCH),
        crds=warned("CRDs are upgraded, once that is found safe.", _CRDS, unless=("CreateReplace",)),
    ),
    rollback=fields(**(_ACTION | {"timeout": idle()}), force=_FORCE, recreate=idle(SWITCH), cleanupOnFail=idle(SWITCH)),
    test=fields(
        enable=warned("a chart's tests are not run.", SWITCH),
        timeout=idle(),
        ignoreFailures=idle(SWITCH),
        filters=idle(),
    ),
    uninstall=fields(
        timeout=idle(),
        disableHooks=_NO_HOOKS,
        disableWait=idle(SWITCH),
        keepHistory=idle(SWITCH),
        deletionPropagation=refused(
            "What an object owns goes with it here. To keep it all, uninstall with the policy orphan.",
            TEXT,
            unless=("background", "foreground"),
        ),
    ),
)
_SOURCE = {
    "url": TEXT | {"minLength": 1},
    "interval": idle(),
    "timeout": idle(),
    "accessFrom": idle(),
    "suspend": _SUSPEND,
    "secretRef": _LOGIN,
    "provider": _PROVIDER,
}
_TEXTS = map_of(TEXT)
_VALUES = fields(
    "metadata",
    apiVersion=TEXT,
    kind=TEXT,
    metadata=METADATA | {"additionalProperties": True},
    data=_TEXTS,
    stringData=_TEXTS,
    binaryData=ANY,
    immutable=ANY,
    type=ANY,
    sops=refused("It is encrypted. Decrypt it first, with `sops --decrypt`."),
)
SHAPES = {
    "HelmRelease": manifest_with(_RELEASE),
    "HelmChart": manifest_with(_CHART | {"properties": _CHART["properties"] | {"suspend": _SUSPEND}}),
    "HelmRepository": manifest_with(
        fields(
            "url",
            **_SOURCE,
            type=one_of("default", "oci"),
            certSecretRef=_LOGIN,
            insecure=_INSECURE,
            passCredentials=warned("a login goes only to the host that it is for.", SWITCH),
        )
    ),
    "OCIRepository": manifest_with(
        fields(
            "url",
            **_SOURCE,
            ref=fields(
                tag=TEXT,
                semver=TEXT,
                digest=refused("A chart is chosen by its version here. Give its tag."),
                semverFilter=refused("Versions are chosen by their range alone here."),
            ),
            layerSelector=fields(
                mediaType=refused("Only a chart that Helm pushed is read.", TEXT, unless=(CHART_LAYER,)),
                operation=one_of("extract", "copy"),
            ),
            certSecretRef=_LOGIN,
            serviceAccountName=_LOGIN,
            proxySecretRef=_PROXY,
            insecure=_INSECURE,
            ignore=_EXCLUDED,
            verify=_VERIFY,
        )
    ),
    "GitRepository": manifest_with(
        fields(
            "url",
            **_SOURCE,
            ref=fields(branch=TEXT, tag=TEXT, semver=TEXT, name=TEXT, commit=TEXT),
            serviceAccountName=_LOGIN,
            proxySecretRef=_PROXY,
            gitImplementation=idle(),
            sparseCheckout=idle(),
            recurseSubmodules=refused("Submodules are not fetched here.", SWITCH),
            include=refused("One repository is read here, without others."),
            ignore=_EXCLUDED,
            verify=_VERIFY,
        )
    ),
    "ConfigMap": _VALUES,
    "Secret": _VALUES,
}


@dataclass
class Remarks:
    """All that there is to say of one document, so that it is said at once."""

    warnings: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    def raise_refusals(self) -> None:
        if self.refusals:
            raise InputError(*self.refusals)


def checked(document: Spec, remarks: Remarks) -> Spec:
    """The document with its types. Each field that is set and not honoured is among the remarks."""
    kind = document["kind"]
    if kind in VERSIONS and document.get("apiVersion") not in VERSIONS[kind]:
        raise InputError(f"apiVersion: Must be {' or '.join(VERSIONS[kind])} for the kind {kind}.")
    document = conformed(document, SHAPES[kind])
    unhonoured = list(_set_fields(document, SHAPES[kind], ""))
    remarks.refusals += [f"{path}: {rule['refusal']}" for path, rule in unhonoured if "refusal" in rule]
    remarks.warnings += [f"{path} is not honoured: {rule['warning']}" for path, rule in unhonoured if "warning" in rule]
    if without_effect := [path for path, rule in unhonoured if "idle" in rule]:
        remarks.warnings.append(f"Without effect here: {', '.join(without_effect)}.")
    return document


def _set_fields(value: Any, rule: Schema, path: str) -> Iterator[tuple[str, Schema]]:
    if value is False or value in ("", [], *rule.get("unless", ())):
        return
    yield path, rule
    if "items" in rule:
        for index, item in enumerate(value):
            yield from _set_fields(item, rule["items"], f"{path}.{index}")
    for key, inner in rule.get("properties", {}).items():
        if key in value:
            yield from _set_fields(value[key], inner, f"{path}.{key}".lstrip("."))
