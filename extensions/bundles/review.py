"""What installing a bundle would risk, worked out with no cluster."""

from dataclasses import replace
from typing import Any

from extensions.bundles.model import ClusterReader, LoadedBundle, Rendered, RenderOptions
from extensions.bundles.registry_v1.modes import ALL_NAMESPACES, MULTI_NAMESPACE, OWN_NAMESPACE, SINGLE_NAMESPACE
from extensions.bundles.render import RENDERERS, render
from extensions.errors import InputError
from extensions.manifests.hooks import hooks_in
from extensions.rbac.bounds import check_size
from extensions.rbac.changes.gains import gains, lookup_gains, losses
from extensions.rbac.needs import Installation, Need, looking_up, needs_of
from extensions.rbac.objects import Account
from extensions.rbac.risks import Risk, amounts_to_admin, installer_risks, operator_risks

Review = dict[str, Any]


def review_bundle(bundle: LoadedBundle, options: RenderOptions, previous: LoadedBundle | None = None) -> Review:
    """Plain data, in the form that `leastwise review -o json` prints."""
    earlier = render(previous, options) if previous else None
    rendered = render(bundle, as_upgrade_of(earlier, options))
    check_size(rendered.objects)
    operator, needs = operator_risks(rendered.objects), _needs(rendered, options)
    hooks = hooks_in(rendered.objects) if RENDERERS[bundle.format].is_chart else []
    review = {
        "package": bundle.package,
        "version": bundle.version,
        "namespace": options.namespace,
        "install_mode": rendered.install_mode,
        "warnings": rendered.warnings,
        "lookups": list(map(str, rendered.lookups)),
        "hooks": [{"object": str(hook.key), "events": list(hook.events), "weight": hook.weight} for hook in hooks],
        "operator": as_party(operator),
        "installer": as_party(installer_risks(needs)),
        "other_modes": {
            mode: {"amounts_to_admin": amounts_to_admin(risks), "removes": _removed(operator, risks)}
            for mode, risks in risks_by_mode(bundle, options).items()
            if mode != rendered.install_mode
        },
    }
    if previous is None or earlier is None:
        return review
    before = earlier.objects
    check_size(before)
    return review | {
        "comparison": {
            "package": previous.package,
            "version": previous.version,
            "gained": gains(before, rendered.objects)
            + lookup_gains(earlier.lookups, rendered.lookups, rendered.objects),
            "lost": losses(before, rendered.objects) + lookup_gains(rendered.lookups, earlier.lookups, before),
            "operator": as_party(operator_risks(rendered.objects, since=before)),
            "installer": as_party(installer_risks(needs, since=_needs(earlier, options))),
        }
    }


def as_upgrade_of(earlier: Rendered | None, options: RenderOptions) -> RenderOptions:
    """So that what a chart has generated stays, and passes for no change."""
    if not earlier:
        return options
    cluster = ClusterReader()
    cluster.installed, cluster.generated = earlier.objects, earlier.generated
    return replace(options, cluster=cluster)


def risks_by_mode(bundle: LoadedBundle, options: RenderOptions) -> dict[str, list[Risk]]:
    """The operator's risks in each supported mode. One that these options cannot be rendered in is left out."""
    risks = {}
    for mode in bundle.install_modes:
        try:
            rendered = render(bundle, replace(options, watch_namespaces=_watched_in(mode, options)))
            check_size(rendered.objects)
        except InputError:  # such as a patch for an object that only another mode has
            continue
        risks[mode] = operator_risks(rendered.objects)
    return risks


def _watched_in(mode: str, options: RenderOptions) -> tuple[str, ...]:
    """The chosen namespaces where they fit the mode, and otherwise stand-ins."""
    chosen = [name for name in dict.fromkeys(options.watch_namespaces) if name != options.namespace]
    others = (*chosen, *(name for name in ("team-a", "team-b", "team-c") if name not in (options.namespace, *chosen)))
    return {
        ALL_NAMESPACES: (),
        OWN_NAMESPACE: (options.namespace,),
        SINGLE_NAMESPACE: others[:1],
        MULTI_NAMESPACE: others[: max(2, len(chosen))],
    }[mode]


def _needs(rendered: Rendered, options: RenderOptions) -> set[Need]:
    objects = rendered.objects
    installation = Installation(options.name, options.namespace, Account(options.namespace, "installer"))
    return needs_of(objects, options.kinds.with_crds(objects), installation) | looking_up(rendered.lookups, objects)


def as_party(risks: list[Risk]) -> dict[str, Any]:
    return {"amounts_to_admin": amounts_to_admin(risks), "risks": [risk.as_json() for risk in risks]}


def _removed(risks: list[Risk], remaining: list[Risk]) -> list[str]:
    codes = {risk.code for risk in remaining}
    return [risk.code for risk in risks if risk.code not in codes]
