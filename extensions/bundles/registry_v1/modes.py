"""Works out the install mode from the namespaces that an operator is to watch."""

from extensions.bundles.model import RenderOptions, WatchScope
from extensions.bundles.registry_v1.csv import OperatorBundle
from extensions.errors import InputError

ALL_NAMESPACES = "AllNamespaces"
OWN_NAMESPACE = "OwnNamespace"
SINGLE_NAMESPACE = "SingleNamespace"
MULTI_NAMESPACE = "MultiNamespace"

_HOW_TO_CHOOSE = {
    ALL_NAMESPACES: "name no watch namespace",
    OWN_NAMESPACE: "watch the install namespace",
    SINGLE_NAMESPACE: "watch one other namespace",
    MULTI_NAMESPACE: "watch several namespaces",
}
INSTALL_MODES = tuple(_HOW_TO_CHOOSE)


def choose_scope(bundle: OperatorBundle, options: RenderOptions) -> WatchScope:
    """With no watch namespace, the operator watches all of them if it can, and otherwise its own."""
    watched = tuple(sorted(set(options.watch_namespaces)))
    if not watched:
        return _default_scope(bundle, options.namespace)
    needed = [MULTI_NAMESPACE] if len(watched) > 1 else []
    if options.namespace in watched:
        needed.append(OWN_NAMESPACE)
    needed = needed or [SINGLE_NAMESPACE]
    if lacking := [mode for mode in needed if mode not in bundle.install_modes]:
        raise _refusal(bundle, f"cannot watch {', '.join(watched)}, which needs {' and '.join(lacking)} mode")
    return WatchScope(needed[0], watched)


def _default_scope(bundle: OperatorBundle, namespace: str) -> WatchScope:
    if ALL_NAMESPACES in bundle.install_modes:
        return WatchScope(ALL_NAMESPACES, ())
    if OWN_NAMESPACE in bundle.install_modes:
        return WatchScope(OWN_NAMESPACE, (namespace,))
    raise _refusal(bundle, "needs a watch namespace")


def _refusal(bundle: OperatorBundle, cause: str) -> InputError:
    if not bundle.install_modes:
        return InputError(f"{bundle.csv.source}: spec.installModes marks no mode as supported.")
    choices = ", ".join(f"{mode} ({_HOW_TO_CHOOSE[mode]})" for mode in bundle.install_modes)
    return InputError(f"{bundle.package} {cause}. It supports: {choices}.")
