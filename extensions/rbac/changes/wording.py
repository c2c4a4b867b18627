"""Changes of fields in plain words, with their values but no credentials."""

import json
import posixpath
import re
from typing import Any

from extensions.manifests.contents import MASK
from extensions.manifests.diffs import CREDENTIAL_NAME
from extensions.manifests.paths import Path
from extensions.rbac.changes.effective import EVERY_KEY
from extensions.rbac.changes.narrowing import FieldChange, new_entries

LONGEST_VALUE = 300

# What a gain in a field means. It only explains: a field that is not here waits all the same.
EFFECTS = {
    "allowPrivilegeEscalation": "its processes may gain privileges",
    "appArmorProfile": "AppArmor may confine it less",
    "automountServiceAccountToken": "pods get the account's token",
    "add": "it has more of root's powers",
    "drop": "it keeps more of root's powers",
    "egress": "pods may reach more",
    "externalIPs": "it takes the cluster's traffic to these addresses",
    "hostUsers": "root in a container is root on the node",
    "image": "the code comes from another repository",
    "ingress": "more may reach the pods",
    "priorityClassName": "its pods may push others off a node",
    "privileged": "it can take over its node",
    "readOnlyRootFilesystem": "it can change its own programs",
    "runAsNonRoot": "it may run as root",
    "runAsUser": "it may run as root",
    "seLinuxOptions": "SELinux may confine it less",
    "seccompProfile": "it may make more system calls",
    "tolerations": "its pods may run on nodes that are kept for others",
    "azure.workload.identity/client-id": "its pods get that identity in Azure",
    "eks.amazonaws.com/role-arn": "its pods get that role in AWS",
    "iam.gke.io/gcp-service-account": "its pods get that identity in Google Cloud",
    "pod-security.kubernetes.io/enforce": "the namespace may admit less confined pods",
    "storageclass.kubernetes.io/is-default-class": "it gets every claim that names no class",
}

_CREDENTIAL = r"pass(?:word|wd|phrase)?|secret|token|credential|auth|dsn|[a-z._-](?<!topology)key|connection.?string"
_CREDENTIAL_FIELD = re.compile(rf"(?:{_CREDENTIAL})s?(?:orization|.?data)?$", re.IGNORECASE)
_IN_TEXT = re.compile(
    rf"(?P<lead>://(?=[^/\s@]{{1,500}}@)|(?:{_CREDENTIAL})[\"']?\s{{0,9}}=\s{{0,9}}|(?:{_CREDENTIAL})[\"']?:\s{{1,9}}"
    r"|\b(?:Bearer|Basic) |\?(?=\w{1,99}=))(?:(?:Bearer|Basic) )?[^\s@]+",
    re.IGNORECASE,
)
# A container's fields that are compared in a form of their own.
_CONTAINER_FIELDS = {
    "lifetime": "how long it runs",
    "ports": "the list of its ports on the node",
    "volumeMounts": "what it mounts from outside the bundle",
}
_DATA_FIELDS = ("data", "stringData", "binaryData")
_REFERENCE_FIELDS = ("audience", "expirationSeconds", "keys", "name", "namespace", "secretName")
_SELECTING_LISTS = ("items", "matchExpressions", "matchFields", "tolerations")  # in which a `key` is only a name


def describe_change(change: FieldChange) -> str:
    """As in "spec.type was not set, and is now "LoadBalancer"."""
    before, after = _texts(change)
    return f"{_place(change)} was {before}, and is now {after}"


def describe_setting(change: FieldChange) -> str:
    return f"{_place(change)} is {_texts(change)[1]}"


def effect_of(change: FieldChange) -> str:
    effect = next((EFFECTS[step] for step in reversed(change.path) if step in EFFECTS), "")
    field = change.path[-1]
    is_beside_the_point = (field == "runAsUser" and change.after) or (field == "image" and not change.part)
    return f", so {effect}" if effect and not is_beside_the_point else ""


def without_credentials(text: str) -> str:
    """Hides a URL's login and query, and what follows a word such as "password"."""
    return _IN_TEXT.sub(rf"\g<lead>{MASK}", text)


def _place(change: FieldChange) -> str:
    *outer, last = change.path
    if outer[-2:] in (["metadata", "labels"], ["metadata", "annotations"]):
        field = f"{'the pod' if outer[:-2] else 'the'} {outer[-1].removesuffix('s')} {last}"
    elif change.part and outer == ["secrets"]:
        field = f"the list of keys that it reads from Secret {last}"
    else:
        field = ".".join(change.path)
        field = _CONTAINER_FIELDS.get(field, field)
    return f"in {change.part}, {field}" if change.part else field


def _texts(change: FieldChange) -> tuple[str, str]:
    """Where the values are long, the part in which they differ."""
    texts = [_text(change, value) for value in (change.before, change.after)]
    if max(map(len, texts)) > LONGEST_VALUE:
        if isinstance(old := change.before, list) and isinstance(new := change.after, list):
            texts = [f"a list with {_text(change, new_entries(*sides))}" for sides in ((new, old), (old, new))]
        elif (same := len(posixpath.commonprefix(texts)) - 40) > 0:
            texts = [f"…{text[same:]}" for text in texts]
    before, after = (text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…" for text in texts)
    return before, after


def _text(change: FieldChange, value: Any) -> str:
    if value is None:
        return "not set"
    if change.part and change.path[0] == "secrets":  # names of keys, not values
        return "all of them" if EVERY_KEY in value else ", ".join(value)
    is_secret = change.key[:2] == ("", "Secret") and change.path != ("type",) and "labels" not in change.path[1:2]
    if change.path[0] in _DATA_FIELDS or (is_secret and not _is_switch(value)):
        return MASK
    return json.dumps(_masked(value, change.path), ensure_ascii=False)


def _masked(value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [_masked(entry, path) for entry in value]
    if isinstance(value, dict):
        is_credential = "value" in value and CREDENTIAL_NAME.search(str(value.get("name", "")))
        masked = {name: _masked(inner, (*path, name)) for name, inner in value.items()}
        return masked | {"value": MASK} if is_credential else masked
    if not _is_switch(value) and (_holds_credential(path) or "PRIVATE KEY" in str(value)):
        return MASK
    return without_credentials(value) if isinstance(value, str) else value


def _holds_credential(path: Path) -> bool:
    *outer, field = path
    if field == "key" and outer[-1:] and outer[-1] in _SELECTING_LISTS:
        return False
    if field in ("args", "command", "key", "pwd") or any(step in _DATA_FIELDS for step in path):
        return True
    return field not in _REFERENCE_FIELDS and any(map(_CREDENTIAL_FIELD.search, path))


def _is_switch(value: Any) -> bool:
    return isinstance(value, bool) or value in ("true", "false")
