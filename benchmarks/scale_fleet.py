"""Small extensions in the usual layout: each has a namespace, an installer and its derived grant."""

import itertools
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from benchmarks.scale_site import CLUSTER, Site
from controlplane.local.sandbox.admin import APPLY
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.manifests.objects import Manifest
from extensions.rbac.grant import field_manager, grant_manifests
from extensions.rbac.needs import Installation, needs_of
from extensions.rbac.objects import Account
from tests.support.bundles import as_tar, config_map, manifest, plain_files

KINDS = 3
CLIENTS = 4
INSTALLER = "installer"
TOOL = "tool"


class Member(NamedTuple):
    name: str  # of its namespace too

    @property
    def path(self) -> str:
        return f"{CLUSTER}extensions/{self.name}/"

    @property
    def account(self) -> Account:
        return Account(self.name, INSTALLER)

    @property
    def config_map(self) -> str:
        return f"/api/v1/namespaces/{self.name}/configmaps/{TOOL}"


def small_bundle(tool: str) -> dict[str, bytes]:
    service = manifest("v1", "Service", tool, spec={"selector": {"app": tool}, "ports": [{"port": 8080}]})
    return plain_files(manifest("v1", "ServiceAccount", tool), config_map(tool), service)


class Fleet:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.members: list[Member] = []
        self._newcomers = (Member(f"app-{number}") for number in itertools.count())
        self._bundle = load_bundle(files := small_bundle(TOOL))
        self._source = {"bundle": site.api.call("POST", "bundles/", file=as_tar(files))["digest"]}

    def install(self, size: int) -> float:
        """The seconds from the first PUT until all are Ready. The grants are in place beforehand."""
        new = list(itertools.islice(self._newcomers, size))
        with self.site.surveys_put_off():
            _for_each(self._prepare, new)
            self.site.await_rest()
            began = time.monotonic()
            _for_each(self._declare, new)
            self.site.await_none("extensions_extension WHERE state <> 'Ready'")
            self.members += new
            return time.monotonic() - began

    def clear(self) -> None:
        """The objects stay on the cluster, and no Events are written, which is quicker."""
        placement = self.site.api.call("GET", CLUSTER)["event_placement"]
        self.configure(event_placement="off")
        self.members, leaving = [], self.members
        _for_each(lambda member: self.site.api.call("DELETE", f"{member.path}?policy=orphan"), leaving)
        self.site.await_none("extensions_extension")
        for member in leaving:
            self.site.unregister(str(member.account))
            self.site.api.call("DELETE", f"{CLUSTER}namespaces/{member.name}/")
        self.site.ask("DELETE FROM extensions_delivery")  # with no installer, these would be tried for an hour
        self.configure(event_placement=placement)

    def configure(self, **settings: object) -> None:
        """The passes that this sets off are no part of any measure."""
        self.site.api.call("PATCH", CLUSTER, settings)
        self.site.ask("UPDATE extensions_extension SET due_at = now() + interval '1 hour', sent_at = NULL")

    def apply(self, manifests: Iterable[Manifest], manager: str) -> None:
        for each in manifests:
            self.site.kube.call("PATCH", f"{_path(each)}?fieldManager={manager}", each, APPLY)

    def _prepare(self, member: Member) -> None:
        """With the grant that `leastwise grant` derives."""
        self.site.api.call("POST", f"{CLUSTER}namespaces/", {"name": member.name})
        self.site.api.call("POST", f"{CLUSTER}service-accounts/", member.account._asdict())
        options = RenderOptions(name=member.name, namespace=member.name)
        installation = Installation(member.name, member.name, member.account, self.site.identity)
        needs = needs_of(render(self._bundle, options).objects, options.kinds, installation)
        self.apply(grant_manifests(needs, installation), field_manager(member.name))

    def _declare(self, member: Member) -> None:
        declaration = {"namespace": member.name, "service_account": INSTALLER, "source": self._source}
        self.site.api.call("PUT", member.path, declaration)


def _path(granted: Manifest) -> str:
    """Without asking discovery each time. Every kind in a grant has a regular plural."""
    version, metadata = granted["apiVersion"], granted["metadata"]
    scope = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{granted['kind'].lower()}s/{metadata['name']}"


def _for_each(act: Callable[[Any], object], subjects: Iterable[Any]) -> None:
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(act, subjects))
