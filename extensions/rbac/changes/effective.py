"""Objects in the form that is compared: what is inherited is spelled out, and references are resolved.

So moving a setting between a pod and its containers changes nothing, and dropping an object that a pod uses does.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from extensions.manifests.contents import containers, pod_spec_path, pod_template
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.contents import NETWORK_POLICY, Contents, Fields, at, entries, mapping

INHERITED = (
    *("appArmorProfile", "fsGroup", "runAsGroup", "runAsNonRoot", "runAsUser"),
    *("seLinuxOptions", "seccompProfile", "windowsOptions"),
)
EVERY_KEY = "*"
AT_START, THROUGHOUT = "while the pod starts", "as long as the pod"
# By a volume's source: the kind that it refers to, and the field with the name.
_REFERENCES = {"configMap": ("ConfigMap", "name"), "persistentVolumeClaim": ("PersistentVolumeClaim", "claimName")}
_SCRATCH = ("downwardAPI", "emptyDir")
_PUBLIC = ("kube-root-ca.crt", "openshift-service-ca.crt")  # ConfigMaps that every pod is given


def effective(manifest: Manifest, contents: Contents) -> Manifest:
    """It shares whatever it does not change with the manifest."""
    key, spec = ObjectKey.of(manifest), mapping(manifest.get("spec"))
    if key[:2] == NETWORK_POLICY:
        types = spec.get("policyTypes") or (["Ingress", "Egress"] if spec.get("egress") else ["Ingress"])
        return manifest | {"spec": {"podSelector": {}} | spec | {"policyTypes": types}}
    if not (template := pod_template(manifest)) or not (path := pod_spec_path(manifest)):
        return manifest
    if claims := entries(spec.get("volumeClaimTemplates")):
        # A set takes over the claims that have these names, whoever made them.
        named = [claim | {"name": f"{at(claim, 'metadata', 'name')}-{key.name}"} for claim in claims]
        manifest = manifest | {"spec": spec | {"volumeClaimTemplates": named}}
    return _replaced(manifest, path, _pod(mapping(template.get("spec")), key.namespace, contents))


def repository(image: object) -> str:
    """An image's name without its tag or digest."""
    folder, slash, name = str(image).partition("@")[0].rpartition("/")
    return f"{folder}{slash}{name.partition(':')[0]}".removeprefix("docker.io/").removeprefix("library/")


def _replaced(holder: Fields, path: tuple[str, ...], value: Fields) -> Fields:
    return holder | {path[0]: _replaced(holder[path[0]], path[1:], value)} if path[1:] else holder | {path[0]: value}


def _pod(pod: Fields, namespace: str, contents: Contents) -> Fields:
    context, volumes = mapping(pod.get("securityContext")), entries(pod.get("volumes"))
    inherited = {field: context[field] for field in INHERITED if field in context}
    sources = {str(volume.get("name")): list(_foreign(_sources(volume), namespace, contents)) for volume in volumes}
    mounted = {str(mount.get("name")) for each in containers(pod) for mount in entries(each.get("volumeMounts"))}
    timed = [
        each | {"lifetime": AT_START if is_init and each.get("restartPolicy") != "Always" else THROUGHOUT}
        for field, is_init in (("initContainers", True), ("containers", False))
        for each in entries(pod.get(field))
    ]
    return _without(pod, "initContainers") | {
        "automountServiceAccountToken": contents.mounts_token(pod, namespace),
        "securityContext": _without(context, *INHERITED),
        "containers": [_container(each, inherited, sources, namespace, contents) for each in timed],
        "volumes": [source for name in sources if name not in mounted for source in sources[name]],
    }


def _container(
    container: Fields, inherited: Fields, sources: dict[str, list[Fields]], namespace: str, contents: Contents
) -> Fields:
    own = {field: value for field, value in mapping(container.get("securityContext")).items() if value is not None}
    mounts = [
        _mounted(source, mount)
        for mount in entries(container.get("volumeMounts"))
        for source in sources.get(str(mount.get("name")), ())
    ]
    secrets = defaultdict(set)
    for name, key in _secret_keys(container, mounts):
        if name and not contents.ships("Secret", namespace, name):
            secrets[str(name)].add(str(key))
    return container | {
        "securityContext": inherited | own,
        "ports": [_on_node(port) for port in entries(container.get("ports")) if port.get("hostPort")],
        "volumeMounts": [mount for mount in mounts if "secret" not in mount],
        "secrets": {name: sorted(keys) for name, keys in secrets.items()},
    }


def _on_node(port: Fields) -> Fields:
    return {"protocol": "TCP"} | _without(port, "name", "containerPort")


def _sources(volume: Fields) -> Iterator[tuple[str, Any]]:
    for kind, source in _without(volume, "name").items():
        if kind == "projected":
            yield from (item for projection in entries(at(source, "sources")) for item in projection.items())
        else:
            yield kind, source


def _foreign(sources: Iterator[tuple[str, Any]], namespace: str, contents: Contents) -> Iterator[Fields]:
    """Those that lead out of the pod and the bundle, without the fields that only name and place files."""
    for kind, source in sources:
        if source is None or kind in _SCRATCH or (kind == "configMap" and at(source, "name") in _PUBLIC):
            continue
        if kind == "secret":
            name = at(source, "secretName") or at(source, "name")
            if not contents.ships("Secret", namespace, name):
                yield {kind: {"name": name, "keys": [item.get("key") for item in entries(at(source, "items"))]}}
        elif kind == "serviceAccountToken":
            yield {kind: _without(mapping(source), "path")}
        elif kind == "image":
            yield {kind: {"reference": repository(at(source, "reference"))}}
        elif kind not in _REFERENCES:
            yield {kind: source}
        elif not contents.ships(_REFERENCES[kind][0], namespace, at(source, _REFERENCES[kind][1])):
            yield {kind: _without(mapping(source), "defaultMode", "optional")}


def _mounted(source: Fields, mount: Fields) -> Fields:
    options = {field: value for field, value in _without(mount, "name", "mountPath").items() if value}
    if options.get("mountPropagation") == "None":
        del options["mountPropagation"]
    if "hostPath" in source:
        path = f"{at(source, 'hostPath', 'path')}/{options.pop('subPath', '')}"
        source = {"hostPath": mapping(source["hostPath"]) | {"path": posixpath.normpath(f"/{path.lstrip('/')}")}}
    return source | options


def _secret_keys(container: Fields, mounts: list[Fields]) -> Iterator[tuple[object, object]]:
    for variable in entries(container.get("env")):
        reference = mapping(at(variable, "valueFrom", "secretKeyRef"))
        yield reference.get("name"), reference.get("key")
    yield from ((at(source, "secretRef", "name"), EVERY_KEY) for source in entries(container.get("envFrom")))
    for secret in filter(None, (mount.get("secret") for mount in mounts)):
        yield from ((at(secret, "name"), key) for key in at(secret, "keys") or [EVERY_KEY])


def _without(fields: Fields, *names: str) -> Fields:
    return {name: value for name, value in fields.items() if name not in names}
