"""Which tool keeps a live object, judged by its metadata alone, and how to make that tool let go."""

import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from extensions.manifests.kinds import is_crd, is_namespace
from extensions.manifests.objects import ObjectKey, group_of, owner_of, package_of

Metadata = dict[str, Any]

FLUX_KUSTOMIZE = "kustomize.toolkit.fluxcd.io"
FLUX_HELM = "helm.toolkit.fluxcd.io"
ARGO_TRACKING = "argocd.argoproj.io/tracking-id"
OLM_V0 = "operators.coreos.com"
OLM_V1 = "olm.operatorframework.io"


class ManagingTool(NamedTuple):
    tool: str
    name: str = ""
    active: bool = False  # it would undo an adoption, or delete the object
    release: tuple[str, ...] = ()  # shell commands, which leave the object in place

    def __str__(self) -> str:
        return f"{self.tool} ({self.name})" if self.name else self.tool


def is_foreign(key: ObjectKey, live: Metadata, extension: str, package: str) -> bool:
    """For an object that the inventory does not vouch for: whether it takes an adoption."""
    if is_namespace(key):  # the grant creates it, and it is never deleted
        return False
    return package_of(live) != package or not (is_crd(key) or owner_of(live) == extension)


def managing_tool(key: ObjectKey, live: Metadata) -> ManagingTool:
    """One that is active comes first, since an object can bear the marks of several."""
    found = [manager for recognise in _RECOGNISERS if (manager := recognise(key, live))]
    return next((manager for manager in found if manager.active), found[0] if found else ManagingTool("hand"))


def _olm_v0(key: ObjectKey, live: Metadata) -> ManagingTool | None:
    labels, owners = _marks(live), _owners(live, OLM_V0)
    if owners:
        # OLM deletes more than a CSV owns by reference, so no one command is safe.
        where = key.namespace or labels.get("olm.owner.namespace", "")
        read = kubectl("get", "subscription,operatorgroup,csv", "-o", "yaml", namespace=where)
        return ManagingTool("OLMv0", owners[0]["name"], True, (f"{read} > olm.yaml", "leastwise from-olm olm.yaml"))
    if any(name in ("olm.owner", "olm.managed") or name.startswith(f"{OLM_V0}/") for name in labels):
        return ManagingTool("OLMv0", labels.get("olm.owner", ""))
    return None


def _olm_v1(key: ObjectKey, live: Metadata) -> ManagingTool | None:
    name = _marks(live).get(f"{OLM_V1}/owner-name", "")
    if not (owners := _owners(live, OLM_V1)):
        return ManagingTool("OLMv1", name) if name else None
    # The extension goes first, or it would make its revisions anew.
    holders = [("ClusterExtension", name)] if name else []
    holders += [(owner["kind"], owner["name"]) for owner in owners]
    release = (
        kubectl("delete", f"{kind.lower()}.{OLM_V1}", holder, "--cascade=orphan")
        for kind, holder in dict.fromkeys(holders)
    )
    return ManagingTool("OLMv1", holders[0][1], True, tuple(release))


def _flux_helm_release(key: ObjectKey, live: Metadata) -> ManagingTool | None:
    if not (name := _marks(live).get(f"{FLUX_HELM}/name")):
        return None
    namespace, kind = _marks(live).get(f"{FLUX_HELM}/namespace", ""), f"helmrelease.{FLUX_HELM}"
    release = (  # Flux uninstalls nothing when a suspended HelmRelease is deleted
        kubectl("patch", kind, name, "--type=merge", "-p", '{"spec":{"suspend":true}}', namespace=namespace),
        kubectl("delete", kind, name, namespace=namespace),
        _on(key, "label", f"{FLUX_HELM}/name-", f"{FLUX_HELM}/namespace-"),
    )
    return ManagingTool("Flux HelmRelease", f"{namespace}/{name}", True, release)


def _flux_kustomization(key: ObjectKey, live: Metadata) -> ManagingTool | None:
    marks = _marks(live)
    if not (name := marks.get(f"{FLUX_KUSTOMIZE}/name")):
        return None
    manager = ManagingTool("Flux Kustomization", f"{marks.get(f'{FLUX_KUSTOMIZE}/namespace', '')}/{name}")
    if marks.get(f"{FLUX_KUSTOMIZE}/reconcile") == "disabled":
        return manager
    switches = (f"{FLUX_KUSTOMIZE}/{switch}=disabled" for switch in ("reconcile", "prune"))
    return manager._replace(active=True, release=(_on(key, "annotate", "--overwrite", *switches),))


def _argo_cd(key: ObjectKey, live: Metadata) -> ManagingTool | None:
    marks = _marks(live)
    tracking = [("annotate", ARGO_TRACKING), ("label", "argocd.argoproj.io/instance")]
    if any(writer.startswith("argocd") for writer in writers(live)):  # others use this label too
        tracking.append(("label", "app.kubernetes.io/instance"))
    if not (found := [(verb, mark) for verb, mark in tracking if mark in marks]):
        return None
    application = marks[found[0][1]].partition(":")[0].replace("_", "/")
    delete = shlex.join(["argocd", "app", "delete", application, "--cascade=false"])
    return ManagingTool("Argo CD", application, True, (delete, *(_on(key, verb, f"{mark}-") for verb, mark in found)))


def _controller(key: ObjectKey, live: Metadata) -> ManagingTool | None:
    if not (owner := next((owner for owner in live.get("ownerReferences") or () if owner.get("controller")), None)):
        return None
    kind = _resource(group_of(owner["apiVersion"]), owner["kind"])
    release = kubectl("delete", kind, owner["name"], "--cascade=orphan", namespace=key.namespace)
    return ManagingTool("controller", f"{owner['kind']} {owner['name']}", True, (release,))


def _helm(key: ObjectKey, live: Metadata) -> ManagingTool | None:
    """Helm runs no controller. But while it remembers the release, `helm uninstall` would delete the object."""
    marks = _marks(live)
    if not (name := marks.get("meta.helm.sh/release-name")):
        return ManagingTool("Helm") if "helm" in writers(live) else None
    namespace = marks.get("meta.helm.sh/release-namespace", "")
    return ManagingTool("Helm", f"{namespace}/{name}", release=(forgetting(name, namespace),))


def forgetting(release: str, namespace: str, driver: str = "") -> str:
    """The command that deletes Helm's records of a release. `driver` is as in HELM_DRIVER."""
    kind = "configmap" if driver.startswith("configmap") else "secret"
    return kubectl("delete", kind, "-l", f"owner=helm,name={release}", namespace=namespace)


_RECOGNISERS: tuple[Callable[[ObjectKey, Metadata], ManagingTool | None], ...] = (
    _olm_v0,
    _olm_v1,
    _flux_helm_release,
    _flux_kustomization,
    _argo_cd,
    _controller,
    _helm,
)


def _marks(live: Metadata) -> dict[str, str]:
    return {**(live.get("labels") or {}), **(live.get("annotations") or {})}


def _owners(live: Metadata, group: str) -> list[Metadata]:
    return [owner for owner in live.get("ownerReferences") or () if group_of(owner["apiVersion"]) == group]


def writers(live: Metadata) -> list[str]:
    entries = live.get("managedFields") or ()
    return sorted({entry.get("manager", "") for entry in entries if not entry.get("subresource")} - {""})


def _resource(group: str, kind: str) -> str:
    return f"{kind.lower()}.{group}".rstrip(".")


def _on(key: ObjectKey, verb: str, *arguments: str) -> str:
    return kubectl(verb, _resource(key.group, key.kind), key.name, *arguments, namespace=key.namespace)


def kubectl(*arguments: str, namespace: str = "") -> str:
    return shlex.join(["kubectl", *(("-n", namespace) if namespace else ()), *arguments])
