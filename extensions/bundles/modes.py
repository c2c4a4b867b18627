"""Works out the install mode from the namespaces that an operator is to watch."""

from typing import NamedTuple

from extensions.bundles.model import PLAIN, Bundle, RenderOptions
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


class Scope(NamedTuple):
    mode: str
    watched: tuple[str, ...]  # empty for all


def choose_scope(bundle: Bundle, options: RenderOptions) -> Scope:
    """With no watch namespace, the operator watches all of them if it can, and otherwise its own."""
    watched = tuple(sorted(set(options.watch_namespaces)))
    if bundle.format == PLAIN:
        if watched:
            raise InputError(
                f"{bundle.package} is a plain bundle, which has no install modes. Name no watch namespace."
            )
        return Scope("", ())
    if not watched:
        return _default_scope(bundle, options.namespace)
    needed = [MULTI_NAMESPACE] if len(watched) > 1 else []
    if options.namespace in watched:
        needed.append(OWN_NAMESPACE)
    needed = needed or [SINGLE_NAMESPACE]
    if lacking := [mode for mode in needed if mode not in bundle.install_modes]:
        raise _refusal(bundle, f"cannot watch {', '.join(watched)}, which needs {' and '.join(lacking)} mode")
    return Scope(needed[0], watched)


def _default_scope(bundle: Bundle, namespace: str) -> Scope:
    if ALL_NAMESPACES in bundle.install_modes:
        return Scope(ALL_NAMESPACES, ())
    if OWN_NAMESPACE in bundle.install_modes:
        return Scope(OWN_NAMESPACE, (namespace,))
    raise _refusal(bundle, "needs a watch namespace")


def _refusal(bundle: Bundle, cause: str) -> InputError:
    if not bundle.install_modes:
        return InputError(f"{bundle.csv.source}: spec.installModes marks no mode as supported.")
    choices = ", ".join(f"{mode} ({_HOW_TO_CHOOSE[mode]})" for mode in bundle.install_modes)
    return InputError(f"{bundle.package} {cause}. It supports: {choices}.")
