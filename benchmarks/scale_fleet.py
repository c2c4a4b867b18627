"""Teams of small extensions. Each team has one namespace and one installer, and each extension its derived grant."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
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

TOOLS = tuple(f"tool-{number}" for number in range(10))  # every team installs each
CLIENTS = 4
INSTALLER = "installer"


class Member(NamedTuple):
    team: str
    tool: str

    @property
    def name(self) -> str:
        return f"{self.team}-{self.tool}"

    @property
    def path(self) -> str:
        return f"{CLUSTER}extensions/{self.name}/"

    @property
    def config_map(self) -> str:
        return f"/api/v1/namespaces/{self.team}/configmaps/{self.tool}"


def small_bundle(tool: str) -> dict[str, bytes]:
    service = manifest("v1", "Service", tool, spec={"selector": {"app": tool}, "ports": [{"port": 8080}]})
    return plain_files(manifest("v1", "ServiceAccount", tool), config_map(tool), service)


class Fleet:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.members: list[Member] = []
        self._teams = (f"team-{number}" for number in itertools.count())
        files = {tool: small_bundle(tool) for tool in TOOLS}
        self._bundles = {tool: load_bundle(files[tool]) for tool in TOOLS}
        self._digests = {tool: site.api.call("POST", "bundles/", file=as_tar(files[tool]))["digest"] for tool in TOOLS}

    def install(self, size: int) -> float:
        """The seconds from the first PUT until all are Ready. The grants are in place beforehand."""
        teams = list(itertools.islice(self._teams, size // len(TOOLS)))
        _for_each(self._prepare, teams)
        self.site.await_rest()
        new = [Member(team, tool) for team in teams for tool in TOOLS]
        began = time.monotonic()
        _for_each(self._declare, new)
        self.site.await_none("extensions_extension WHERE state <> 'Ready'")
        self.members += new
        return time.monotonic() - began

    def shrink(self, size: int) -> None:
        """The objects stay on the cluster, and no Events are written, which is quicker."""
        placement = self.site.api.call("GET", CLUSTER)["event_placement"]
        self.configure(event_placement="off")
        self.members, leaving = self.members[:size], self.members[size:]
        _for_each(lambda member: self.site.api.call("DELETE", f"{member.path}?policy=orphan"), leaving)
        self.site.await_none("extensions_extension WHERE deleted_at IS NOT NULL")
        for team in {member.team for member in leaving}:
            self.site.api.call("DELETE", f"{CLUSTER}service-accounts/{team}/{INSTALLER}/")
            self.site.api.call("DELETE", f"{CLUSTER}namespaces/{team}/")
        self.configure(event_placement=placement)

    def configure(self, **settings: object) -> None:
        self.site.api.call("PATCH", CLUSTER, settings)
        self.call_off_passes()

    def call_off_passes(self) -> None:
        """Those that a change of the cluster's settings sets off are no part of any measure."""
        self.site.ask("UPDATE extensions_extension SET due_at = now() + interval '1 hour', sent_at = NULL")

    def _prepare(self, team: str) -> None:
        self.site.api.call("POST", f"{CLUSTER}namespaces/", {"name": team})
        self.site.api.call("POST", f"{CLUSTER}service-accounts/", {"namespace": team, "name": INSTALLER})
        for member in (Member(team, tool) for tool in TOOLS):
            for granted in self._grant(member):
                self.site.kube.call(
                    "PATCH", f"{_path(granted)}?fieldManager={field_manager(member.name)}", granted, APPLY
                )

    def _grant(self, member: Member) -> Iterator[Manifest]:
        """As `leastwise grant` derives it. The namespace and the account come with a team's first."""
        options = RenderOptions(name=member.name, namespace=member.team)
        objects = render(self._bundles[member.tool], options).objects
        installation = Installation(member.name, member.team, Account(member.team, INSTALLER), self.site.identity)
        needs = needs_of(objects, options.kinds, installation)
        yield from grant_manifests(needs, installation, rbac_only=member.tool != TOOLS[0])

    def _declare(self, member: Member) -> None:
        source = {"bundle": self._digests[member.tool]}
        self.site.api.call(
            "PUT", member.path, {"namespace": member.team, "service_account": INSTALLER, "source": source}
        )


def _path(granted: Manifest) -> str:
    """Without asking discovery each time. Every kind in a grant has a regular plural."""
    version, metadata = granted["apiVersion"], granted["metadata"]
    scope = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{scope}/{granted['kind'].lower()}s/{metadata['name']}"


def _for_each(act: Callable[[Any], object], subjects: Iterable[Any]) -> None:
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(act, subjects))
