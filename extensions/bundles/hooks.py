"""Helm's hooks, which `helm template` prints among the ordinary objects."""

from extensions.bundles.model import Shipped

INSTALL_HOOKS = {"pre-install", "post-install", "crd-install"}


def without_later_hooks(objects: list[Shipped], warnings: list[str]) -> list[Shipped]:
    """A chart's clean-up Job would otherwise run at once, and those often delete users' data."""
    kept = []
    for item in objects:
        hooks = (item.manifest["metadata"].get("annotations") or {}).get("helm.sh/hook", "")
        if hooks and INSTALL_HOOKS.isdisjoint(hook.strip() for hook in hooks.split(",")):
            warnings.append(f"{item.place} is left out: it is a Helm hook that does not run on install.")
            continue
        if hooks:
            warnings.append(f"{item.place} is a Helm hook, and is applied as an ordinary object.")
        kept.append(item)
    return kept
