"""What can be done with a bundle and no server, for the command line and the `leastwise` package alike.

The signatures of `render`, `grant` and `review` are offered to other programs. Nothing here may import Django.
"""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from extensions.bundles.certificates import with_certificates
from extensions.bundles.files import Files, read_path
from extensions.bundles.model import Api, LoadedBundle, Rendered, RenderOptions
from extensions.bundles.render import load_bundle
from extensions.bundles.render import render as render_bundle
from extensions.errors import InputError
from extensions.manifests.objects import Manifest
from extensions.manifests.schemas.builtin import served_apis

StrPath = str | PathLike[str]
Config = dict[str, Any]
Reader = Callable[[Path], Files]
OnWarning = Callable[[str], object]

DRIFT_MODES = ("watch", "poll", "off")
UNINSTALL_POLICIES = ("keep-data", "remove-all", "orphan")


class ChartSettings(TypedDict, total=False):
    values: Mapping[str, Any]
    set_values: Iterable[str]  # each as for `helm --set`
    set_strings: Iterable[str]
    release_name: str
    kube_version: str
    api_versions: Iterable[str]  # that the cluster serves besides Kubernetes' own, as GROUP/VERSION[/KIND]


def render(
    bundle: StrPath,
    *,
    namespace: str,
    name: str | None = None,
    watch_namespaces: Iterable[str] = (),
    config: Config | None = None,
    on_warning: OnWarning = warnings.warn,
    read: Reader = read_path,
    **chart: Unpack[ChartSettings],
) -> list[Manifest]:
    """The objects that installing the bundle creates, in the order in which they are applied."""
    loaded, options = load(read(Path(bundle)), namespace, name, watch_namespaces, config, **chart)
    return with_certificates(render_loaded(loaded, options, on_warning).objects, datetime.now(UTC))


def grant(
    bundle: StrPath,
    *,
    namespace: str,
    service_account: str,
    name: str | None = None,
    watch_namespaces: Iterable[str] = (),
    config: Config | None = None,
    previous: StrPath | None = None,
    control_plane: str = "",
    drift: str = "watch",
    uninstall: str = "keep-data",
    rbac_only: bool = False,
    on_warning: OnWarning = warnings.warn,
    read: Reader = read_path,
    **chart: Unpack[ChartSettings],
) -> list[Manifest]:
    """The exact RBAC that an installer needs for the bundle, and for the `previous` one during an upgrade."""
    # Imported late, so that `render` does not wait for them.
    from extensions.rbac.bounds import abuses, check_size
    from extensions.rbac.grant import grant_manifests
    from extensions.rbac.needs import Installation, looking_up, needs_of
    from extensions.rbac.objects import Account

    for parameter, value, choices in (("drift", drift, DRIFT_MODES), ("uninstall", uninstall, UNINSTALL_POLICIES)):
        if value not in choices:
            raise InputError(f"{parameter}: {value!r} is not one of {', '.join(choices)}.")
    account = Account.parse(service_account, namespace)
    loaded, options = load(read(Path(bundle)), namespace, name, watch_namespaces, config, **chart)
    renders = [render_loaded(loaded, options, on_warning)]
    if previous:
        renders.append(render_loaded(load_bundle(read(Path(previous))), options, on_warning))
    covered = [rendered.objects for rendered in renders]
    for objects in covered:
        check_size(objects)
    if problems := [problem for objects in covered for problem in abuses(objects, {account}, control_plane)]:
        raise InputError(*(f"{bundle}: {problem}" for problem in problems))
    installation = Installation(
        options.name, namespace, account, control_plane, watches=drift == "watch", removes_all=uninstall == "remove-all"
    )
    needs = {need for objects in covered for need in needs_of(objects, options.kinds.with_crds(objects), installation)}
    needs |= {need for rendered in renders for need in looking_up(rendered.lookups, rendered.objects)}
    return grant_manifests(needs, installation, rbac_only=rbac_only)


def review(
    bundle: StrPath,
    *,
    namespace: str = "operators",
    name: str | None = None,
    watch_namespaces: Iterable[str] = (),
    config: Config | None = None,
    previous: StrPath | None = None,
    read: Reader = read_path,
    **chart: Unpack[ChartSettings],
) -> dict[str, Any]:
    """The risks of installing the bundle, in the form that `leastwise review -o json` prints."""
    from extensions.bundles.review import review_bundle

    loaded, options = load(read(Path(bundle)), namespace, name, watch_namespaces, config, **chart)
    return review_bundle(loaded, options, load_bundle(read(Path(previous))) if previous else None)


def load(
    files: Files,
    namespace: str,
    name: str | None,
    watch_namespaces: Iterable[str],
    config: Config | None,
    **chart: Unpack[ChartSettings],
) -> tuple[LoadedBundle, RenderOptions]:
    if isinstance(watch_namespaces, str):  # each letter would pass for a namespace
        raise InputError("watch_namespaces: must be a list of names.")
    bundle = load_bundle(files)
    name = bundle.package if name is None else name
    if (version := chart.get("kube_version", "")) and not re.fullmatch(r"v?\d+\.\d+(\.\d+([-+][-+.\w]+)?)?", version):
        raise InputError(f"{version!r} is not a version of Kubernetes, such as 1.34.2.")
    added = [_api(name) for names in chart.get("api_versions", ()) for name in names.split(",")]
    return bundle, RenderOptions(
        name,
        namespace,
        tuple(watch_namespaces),
        config or {},
        served=served_apis().union(added) if added else None,
        values=chart.get("values", {}),
        set_values=tuple(chart.get("set_values", ())),
        set_strings=tuple(chart.get("set_strings", ())),
        release_name=chart.get("release_name", ""),
        kube_version=version and f"v{version.removeprefix('v')}",
    )


def _api(name: str) -> Api:
    if not (found := re.fullmatch(r"(?:([-a-z0-9.]+)/)?(v\d[a-z0-9]*)(?:/([A-Z]\w*))?", name.strip())):
        raise InputError(f"{name!r} is not an API, such as monitoring.coreos.com/v1/ServiceMonitor.")
    group, version, kind = found.groups("")
    return group, version, kind


def render_loaded(bundle: LoadedBundle, options: RenderOptions, on_warning: OnWarning) -> Rendered:
    rendered = render_bundle(bundle, options)
    for warning in rendered.warnings:
        on_warning(warning)
    for lookup in rendered.lookups:
        on_warning(f"The chart looks up {lookup}. With no cluster to ask, it has found nothing.")
    return rendered
