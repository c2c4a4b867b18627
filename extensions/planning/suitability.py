"""What a bundle asks of the cluster itself."""

import re
from collections.abc import Iterator

from extensions.bundles.model import LoadedBundle
from extensions.kube.discovery import Discovery

VERSION = re.compile(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?")


def shortcomings(bundle: LoadedBundle, discovery: Discovery) -> Iterator[str]:
    if bundle.min_kube_version and not _numbers(bundle.min_kube_version):
        yield f"{bundle.package} gives the minKubeVersion {bundle.min_kube_version!r}, which is not a version."
    if _numbers(discovery.version) < _numbers(bundle.min_kube_version):
        yield f"{bundle.package} needs Kubernetes {bundle.min_kube_version} or later, and this is {discovery.version}."
    for group, version, kind in bundle.native_apis:
        if (group, version, kind) not in discovery.served:
            api_version = f"{group}/{version}".removeprefix("/")
            yield f"{bundle.package} needs {kind} in {api_version}, which the cluster does not serve."


def _numbers(version: str) -> tuple[int, ...]:
    """Without any suffix: managed clusters report versions such as v1.30.2-eks-1, which are no prereleases."""
    found = VERSION.match(version.strip())
    return tuple(map(int, found.groups(default="0"))) if found else ()
