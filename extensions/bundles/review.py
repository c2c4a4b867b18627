"""What installing a bundle would risk, worked out with no cluster."""

from dataclasses import replace
from typing import Any

from extensions.bundles.model import LoadedBundle, RenderOptions
from extensions.bundles.registry_v1.modes import ALL_NAMESPACES, MULTI_NAMESPACE, OWN_NAMESPACE, SINGLE_NAMESPACE
from extensions.bundles.render import render
from extensions.errors import InputError
from extensions.manifests.objects import Manifest
from extensions.rbac.bounds import check_size
from extensions.rbac.changes.gains import gains, losses
from extensions.rbac.needs import Installation, Need, needs_of
from extensions.rbac.objects import Account
from extensions.rbac.risks import Risk, amounts_to_admin, installer_risks, operator_risks

Review = dict[str, Any]


def review_bundle(bundle: LoadedBundle, options: RenderOptions, previous: LoadedBundle | None = None) -> Review:
    """Plain data, in the form that `leastwise review -o json` prints."""
    rendered = render(bundle, options)
    check_size(rendered.objects)
    operator, needs = operator_risks(rendered.objects), _needs(rendered.objects, options)
    review = {
        "package": bundle.package,
        "version": bundle.version,
        "namespace": options.namespace,
        "install_mode": rendered.install_mode,
        "warnings": rendered.warnings,
        "operator": _party(operator),
        "installer": _party(installer_risks(needs)),
        "other_modes": {
            mode: {"amounts_to_admin": amounts_to_admin(risks), "removes": _removed(operator, risks)}
            for mode, risks in risks_by_mode(bundle, options).items()
            if mode != rendered.install_mode
        },
    }
    if previous is None:
        return review
    before = render(previous, options).objects
    check_size(before)
    return review | {
        "comparison": {
            "package": previous.package,
            "version": previous.version,
            "gained": gains(before, rendered.objects),
            "lost": losses(before, rendered.objects),
            "operator": _party(operator_risks(rendered.objects, since=before)),
            "installer": _party(installer_risks(needs, since=_needs(before, options))),
        }
    }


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


def _needs(objects: list[Manifest], options: RenderOptions) -> set[Need]:
    installation = Installation(options.name, options.namespace, Account(options.namespace, "installer"))
    return needs_of(objects, options.kinds.with_crds(objects), installation)


def _party(risks: list[Risk]) -> dict[str, Any]:
    return {"amounts_to_admin": amounts_to_admin(risks), "risks": [risk.as_json() for risk in risks]}


def _removed(risks: list[Risk], remaining: list[Risk]) -> list[str]:
    codes = {risk.code for risk in remaining}
    return [risk.code for risk in risks if risk.code not in codes]
