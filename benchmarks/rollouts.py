"""An upgrade of one set, at 10 clusters and at 100.

One API server stands behind them all. Each cluster reaches it under a name of its own through a proxy on loopback,
and has a namespace, an installer and a derived grant of its own there.
"""

import itertools
import statistics
import time
from collections.abc import Iterator

import yaml

from benchmarks.report import Options, Row, progress
from benchmarks.scale_site import PATIENCE_SECONDS, Site, running_site
from extensions.manifests.objects import Manifest
from tests.support import until
from tests.support.bundles import as_tar, config_map, manifest, plain_files
from tests.support.proxies import connect_proxy

SIZES = (10, 100)
NAMES = [f"c{number}" for number in range(SIZES[-1])]
SET = "extension-sets/base/"


class Fleet:
    def __init__(self, site: Site, proxy_url: str) -> None:
        self.site, self.size = site, 0
        self._proxy_url, self._versions = proxy_url, itertools.count()

    def grow(self, size: int) -> None:
        api, new, self.size = self.site.api, NAMES[self.size : size], size
        for name in new:
            config = yaml.safe_load(self.site.kubeconfig)
            reached = {
                "server": f"https://{name}.invalid",
                "tls-server-name": "localhost",
                "proxy-url": self._proxy_url,
            }
            config["clusters"][0]["cluster"] |= reached
            labels = {"name": name, "tier": "canary" if name == NAMES[0] else "main"}
            api.call("POST", "clusters/", {"name": name, "kubeconfig": yaml.safe_dump(config), "labels": labels})
        self._declare()
        for name in new:
            path = f"clusters/{name}/extensions/base/"
            until(
                lambda path=path: api.request("GET", f"{path}grant/")[0] == 200, "a grant", PATIENCE_SECONDS, pause=0.2
            )
            for granted in api.call("GET", f"{path}grant/")["items"]:
                self.site.kube.apply(_apart(granted, name))
            api.call("POST", f"{path}reconcile/")
        self._await_the_end()

    def upgrade(self) -> tuple[float, float]:
        """For each cluster, the seconds from the PUT until the set is Ready, and Leastwise's processor seconds."""
        self.site.await_rest()
        began, used = time.monotonic(), self.site.cpu_seconds().total()
        self._declare()
        self._await_the_end()
        return (time.monotonic() - began) / self.size, (self.site.cpu_seconds().total() - used) / self.size

    def _declare(self) -> None:
        service = manifest("v1", "Service", "base", spec={"selector": {"app": "base"}, "ports": [{"port": 8080}]})
        files = plain_files(
            manifest("v1", "ServiceAccount", "base"), config_map(run=str(next(self._versions))), service
        )
        source = {"bundle": self.site.api.call("POST", "bundles/", file=as_tar(files))["digest"]}
        declaration = {
            "selector": "tier",
            "template": {"namespace": "base", "service_account": "installer", "source": source},
            "overrides": [{"selector": f"name={name}", "patch": {"namespace": name}} for name in NAMES],
            "waves": [{"selector": "tier=canary"}],
        }
        self.site.api.call("PUT", SET, declaration)

    def _await_the_end(self) -> None:
        self.site.await_none("extensions_extensionset WHERE reason <> 'Complete' OR observed_generation <> generation")
        ready = self.site.ask(
            "SELECT count(*) FROM extensions_extension WHERE installed_revision_id = proposed_revision_id"
        )
        if ready != self.size:
            raise RuntimeError(f"The set is Complete with {ready} of {self.size}.")


def measure(options: Options) -> Iterator[Row]:
    with (
        running_site(options.scratch) as site,
        connect_proxy({f"{name}.invalid:443": site.kube.server for name in NAMES}) as proxy,
    ):
        fleet, figures = Fleet(site, proxy.url), []
        for size in SIZES:
            progress(f"Rolling out to {size} clusters")
            fleet.grow(size)
            rounds = [fleet.upgrade() for _ in range(options.repeats)]
            figures.append([statistics.median(each) for each in zip(*rounds, strict=True)])
    for title, few, many, must in zip(("Time", "Processor time"), *figures, (1.3, None), strict=True):
        detail = f"{many * 1000:.0f} ms against {few * 1000:.0f} ms, on one API server"
        yield Row(
            f"{title} of a rollout for each cluster, at {SIZES[1]} against {SIZES[0]}",
            many / few,
            "×",
            must,
            detail=detail,
        )


def _apart(granted: Manifest, cluster: str) -> Manifest:
    """What is cluster-scoped in a grant would be shared with the other clusters of this API server."""
    if granted["kind"] not in ("ClusterRole", "ClusterRoleBinding"):
        return granted
    name = f"{granted['metadata']['name']}:{cluster}"
    reference = {"roleRef": granted["roleRef"] | {"name": name}} if "roleRef" in granted else {}
    return granted | {"metadata": granted["metadata"] | {"name": name}} | reference
