"""The tests that the list of harmless changes is made of. Each says whether one field's change may pass."""

import ipaddress
import json
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from extensions.manifests.objects import ObjectKey
from extensions.manifests.paths import Path
from extensions.rbac.changes.effective import AT_START, EVERY_KEY, repository
from extensions.rbac.contents import Contents, Fields, at, mapping
from extensions.rbac.selectors import Selector

MOST_COMPARISONS = 10_000  # between the entries of two lists; beyond it, a new entry counts as a gain
PLATFORM_LABELS = ("kubernetes.io/arch", "kubernetes.io/os", "beta.kubernetes.io/arch", "beta.kubernetes.io/os")
_UNCONFINED = {"type": "Unconfined"}


class FieldChange(NamedTuple):
    """None stands for a field that is absent, null or an empty list."""

    key: ObjectKey
    contents: Contents  # after the change
    was: Fields  # the whole object, or the container or webhook that the field is in; empty where that is new
    now: Fields
    part: str = ""  # names that container or webhook
    path: Path = ()
    before: Any = None
    after: Any = None


Test = Callable[[FieldChange], bool]


def anything(change: FieldChange) -> bool:
    return True


def removed(change: FieldChange) -> bool:
    return change.after is None


def added(change: FieldChange) -> bool:
    return change.before is None


def empty(change: FieldChange) -> bool:
    return not change.before and not change.after


def at_creation(change: FieldChange) -> bool:
    return not change.was


def either(*tests: Test) -> Test:
    return lambda change: any(test(change) for test in tests)


def ranked(*values: object, default: object) -> Test:
    """From the narrowest value to the widest. Any other is a gain."""

    def test(change: FieldChange) -> bool:
        old, new = (default if value in (None, "") else value for value in (change.before, change.after))
        return old == new or (old in values and new in values and values.index(new) < values.index(old))

    return test


def defaults_to(default: object) -> Test:
    return ranked(default=default)


def no_higher(default: int) -> Test:
    def test(change: FieldChange) -> bool:
        old, new = (default if value is None else value for value in (change.before, change.after))
        return isinstance(old, int) and isinstance(new, int) and new <= old

    return test


def fewer(covers: Callable[[Any, Any], bool] = lambda old, new: False) -> Test:
    """Each entry of the list was there before, or is covered by one that was."""
    return lambda change: _covered(change.before, change.after, covers)


def more(change: FieldChange) -> bool:
    return not new_entries(change.after, change.before)


def same_repository(change: FieldChange) -> bool:
    return repository(change.before) == repository(change.after)


def runs_the_same_code(old: Fields, new: Fields) -> bool:
    """For two containers, where the old one runs at least as long."""
    lasts = old["lifetime"] != AT_START or new["lifetime"] == AT_START
    return lasts and repository(old.get("image")) == repository(new.get("image"))


def own_pod_only(change: FieldChange) -> bool:
    """For the host of a probe or a hook, which the kubelet calls from the node."""
    return change.after in (None, "", "localhost", "127.0.0.1", "::1")


def no_longer_root(change: FieldChange) -> bool:
    """For the id of a user or a group. Without one the image decides, and it may choose root."""
    return change.before == 0 or (change.before is None and change.after != 0)


def another_id(change: FieldChange) -> bool:
    """On a volume from outside the bundle, an id decides whose files a container may read."""
    return change.after not in (None, 0) and not _mounts_others_files(change.now)


def any_user_but_root(change: FieldChange) -> bool:
    return change.after is None and at(change.now, "securityContext", "runAsNonRoot") is True


def fewer_capabilities(change: FieldChange) -> bool:
    had = _capabilities(change.before)
    is_mighty = "ALL" in had or at(change.was, "securityContext", "privileged") is True
    return is_mighty or _capabilities(change.after) <= had


def more_dropped(change: FieldChange) -> bool:
    dropped = _capabilities(change.after)
    return "ALL" in dropped or dropped >= _capabilities(change.before)


def stricter_seccomp(change: FieldChange) -> bool:
    """A profile on the node can allow anything, so it is only known to be better than none."""
    return change.before in (None, _UNCONFINED) and change.after != _UNCONFINED


def stricter_app_armor(change: FieldChange) -> bool:
    """Without a profile a container gets the runtime's, but only where the node has AppArmor."""
    return change.before == _UNCONFINED or (change.before, change.after) == (None, {"type": "RuntimeDefault"})


def stricter_pods(change: FieldChange) -> bool:
    """A Pod Security level that is not given is the cluster's, which may be any."""
    stricter = ranked("restricted", "baseline", "privileged", default="privileged")
    return stricter(change) and (change.before is not None or change.after == "restricted")


def unconfined_type_removed(change: FieldChange) -> bool:
    return change.after is None and change.before in ("spc_t", "unconfined_t")


def fewer_keys(change: FieldChange) -> bool:
    return EVERY_KEY in _listed(change.before) or not new_entries(change.before, change.after)


def mount_covers(old: Fields, new: Fields) -> bool:
    """The same source or a path inside it, with at least the same limits and no propagation that it lacked."""
    path, inner = (at(mount, "hostPath", "path") for mount in (old, new))
    if path and inner and PurePosixPath(str(inner)).is_relative_to(str(path)):
        new = new | {"hostPath": new["hostPath"] | {"path": path}}
    limits = {field: new[field] for field in ("readOnly", "recursiveReadOnly", "subPath") if field in new}
    unset = {"mountPropagation": old.get("mountPropagation")}
    return unset | limits | old == unset | new


def port_covers(old: Fields, new: Fields) -> bool:
    """A port with no address listens on all of the node's."""
    return new == {"hostIP": new.get("hostIP")} | old


def same_port(old: Any, new: Any) -> bool:
    """For two ports of a Service, whatever they are called."""
    unnamed = [{"protocol": "TCP"} | mapping(port) | {"name": None, "appProtocol": None} for port in (old, new)]
    return unnamed[0] == unnamed[1]


def toleration_covers(old: Any, new: Any) -> bool:
    """A key or an effect that is left out matches any, and with no seconds a pod stays for good."""
    is_as_wide = all(at(old, field) in (None, "", at(new, field)) for field in ("key", "effect"))
    values = [(at(side, "operator") or "Equal", at(side, "value") or "") for side in (old, new)]
    had, wants = (at(side, "tolerationSeconds") for side in (old, new))
    stays_as_long = had is None or (isinstance(had, int) and isinstance(wants, int) and wants <= had)
    is_known = mapping(new).keys() <= {"key", "operator", "value", "effect", "tolerationSeconds"}
    return is_as_wide and (values[0][0] == "Exists" or values[0] == values[1]) and stays_as_long and is_known


def fewer_nodes(change: FieldChange) -> bool:
    """For one key of a nodeSelector. To single out a node or a role is to choose whom to run beside."""
    label = change.path[-1]
    singles_out = label == "kubernetes.io/hostname" or label.startswith("node-role.kubernetes.io/")
    return label in PLATFORM_LABELS or (change.before is None and not singles_out)


def platform_only(change: FieldChange) -> bool:
    return bool(_without_platform(change.before) == _without_platform(change.after))


def own_secrets(change: FieldChange) -> bool:
    names = (at(entry, "name") for entry in new_entries(change.before, change.after))
    return all(change.contents.ships("Secret", change.key.namespace, name) for name in names)


def own_workload(change: FieldChange) -> bool:
    kind, name = (str(at(change.after, field)) for field in ("kind", "name"))
    return ObjectKey("apps", kind, change.key.namespace, name) in change.contents.objects


def calls_a_service(change: FieldChange) -> bool:
    """Unlike a URL's, a Service's traffic stays in the cluster, whichever authority is trusted."""
    return bool(at(change.now, "clientConfig", "service") or at(change.now, "spec", "service"))


def unexposed(change: FieldChange) -> bool:
    """For a Service. Becoming exposed is a gain of its own."""
    specs = (mapping(side.get("spec")) for side in (change.was, change.now))
    return not all(spec.get("type") in ("NodePort", "LoadBalancer") or spec.get("externalIPs") for spec in specs)


def fewer_sources(change: FieldChange) -> bool:
    """For address ranges, of which none means all."""
    return change.before is None or (change.after is not None and fewer(_range_covers)(change))


def serves_own_pods(change: FieldChange) -> bool:
    selector = Selector.of({"matchLabels": mapping(change.after)})
    return bool(change.after) and unexposed(change) and change.contents.has_pods(change.key.namespace, selector)


def isolates_own_pods(change: FieldChange) -> bool:
    """For a new NetworkPolicy's podSelector."""
    if change.was:
        return empty(change)
    labels, namespace = mapping(at(change.after, "matchLabels")), change.key.namespace
    is_plain = not at(change.after, "matchExpressions") and not in_system_namespace(change.key)
    spares_others = bool(labels) or change.contents.ships("Namespace", "", namespace)
    return is_plain and spares_others and change.contents.has_pods(namespace, Selector.of({"matchLabels": labels}))


def traffic_covers(old: Any, new: Any) -> bool:
    """For two rules of a NetworkPolicy, in which a list that is left out allows everything."""
    return all(
        not at(old, field) or (bool(at(new, field)) and _covered(at(old, field), at(new, field), _peer_covers))
        for field in mapping(old)
    ) and mapping(new).keys() <= {"from", "to", "ports"}


def private_data(change: FieldChange) -> bool:
    """Away from its own pods, a ConfigMap or a Secret steers someone else. So do some in the cluster's namespaces."""
    return change.contents.lives_in(change.key.namespace) and not in_system_namespace(change.key)


def in_system_namespace(key: ObjectKey) -> bool:
    return key.namespace in ("kube-system", "kube-public") or key.namespace.startswith("openshift-config")


def new_entries(before: Any, after: Any) -> list[Any]:
    had = {json.dumps(entry, sort_keys=True) for entry in _listed(before)}
    return [entry for entry in _listed(after) if json.dumps(entry, sort_keys=True) not in had]


def _mounts_others_files(container: Fields) -> bool:
    mounts = _listed(container.get("volumeMounts"))
    return any(mount.keys().isdisjoint(("configMap", "serviceAccountToken")) for mount in mounts)


def _covered(before: Any, after: Any, covers: Callable[[Any, Any], bool]) -> bool:
    old, new = _listed(before), new_entries(before, after)
    return len(old) * len(new) <= MOST_COMPARISONS and all(any(covers(had, each) for had in old) for each in new)


def _peer_covers(old: Any, new: Any) -> bool:
    """Peers that differ only in the range of their addresses."""
    ranges = [at(peer, "ipBlock", "cidr") for peer in (old, new)]
    return _range_covers(*ranges) and new == old | {"ipBlock": old["ipBlock"] | {"cidr": ranges[1]}}


def _range_covers(old: Any, new: Any) -> bool:
    try:
        wide, narrow = (ipaddress.ip_network(str(text), strict=False) for text in (old, new))
    except ValueError:
        return False
    return narrow.network_address in wide and narrow.broadcast_address in wide


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _capabilities(value: Any) -> set[str]:
    return {str(name).upper().removeprefix("CAP_") for name in _listed(value)}


def _without_platform(value: Any) -> Any:
    if isinstance(value, list):
        return [kept for entry in value if (kept := _without_platform(entry))] or None
    if not isinstance(value, dict):
        return value
    if not all(map(_without_platform, _listed(value.get("nodeSelectorTerms")))):
        return None  # a node need match only one of the terms
    inner = {field: kept for field, item in value.items() if field != "weight" and (kept := _without_platform(item))}
    return None if value.get("key") in PLATFORM_LABELS else inner or None
