"""What `verify-grant` reads of a cluster, and how it applies a grant."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from controlplane.cli.kubectl import KubectlRunner, parsed, run_script
from controlplane.cli.terminal import Failure
from extensions.kube.discovery import Discovery, Locator, ServedKind
from extensions.locks.commands import deletions, grant_command
from extensions.locks.policy import Place
from extensions.locks.standing import Standing
from extensions.manifests.kinds import Resource
from extensions.manifests.objects import OWNER_LABEL, Manifest, ObjectKey, group_of
from extensions.rbac.grant import GRANT_LABEL, field_manager
from extensions.rbac.objects import RBAC_GROUP

_RBAC = ",".join(
    f"{plural}.{RBAC_GROUP}" for plural in ("clusterroles", "clusterrolebindings", "roles", "rolebindings")
)


class Kubectl(KubectlRunner):
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        super().__init__(kubeconfig, context)
        self._found: dict[str, Manifest | None] = {}
        self.discovery = Discovery(self.reach(), self._served)

    def standing(self, extension: str) -> Standing:
        listed = self.output("get", _RBAC, "--all-namespaces", f"--selector={GRANT_LABEL}={extension}", "--output=json")
        return Standing(extension, parsed(listed).get("items") or (), self.find)

    def claimed_crds(self, extension: str) -> set[str]:
        """The names of those that other extensions hold."""
        selector = f"--selector={OWNER_LABEL},{OWNER_LABEL}!={extension}"
        listed = self.output("get", "customresourcedefinitions.apiextensions.k8s.io", selector, "--output=name")
        return {line.rpartition("/")[2] for line in listed.split()}

    def find(self, place: Place) -> Manifest | None:
        """Only that very object: no namespace does not stand for any."""
        served = next((each for each in self._served if (each.resource.group, each.resource.plural) == place[:2]), None)
        if not served or served.resource.namespaced != bool(place.namespace):
            return None
        api_version = f"{place.group}/{served.version}".removeprefix("/")
        found = self.get(Locator(api_version, place.plural, place.namespace, place.name))
        return found if found and found.get("metadata", {}).get("name") == place.name else None

    def get(self, locator: Locator) -> Manifest | None:
        if (path := locator.path) not in self._found:
            done = self.run("get", "--raw", path)
            if done.returncode and "(NotFound)" not in done.stderr:
                raise Failure(f"kubectl could not read {path}: {done.stderr.strip()}")
            self._found[path] = None if done.returncode else parsed(done.stdout)
        return self._found[path]

    def apply(self, extension: str, grant: Sequence[Manifest], deleting: Iterable[ObjectKey]) -> None:
        """From the objects that were verified, and not from a file that could be read another way, or change."""
        first = deletions(deleting, self.command)
        if run_script(grant_command(grant, field_manager(extension), self.command, first=first)).returncode:
            raise Failure(f"The grant of {extension} is verified, and kubectl could not apply all of it.")

    @cached_property
    def _served(self) -> list[ServedKind]:
        """Each kind in its preferred version first. Only a group with several versions takes more requests."""
        versions = self.output("api-versions").split()
        counts = Counter(map(group_of, versions))
        # It fails where one aggregated API is down, and still lists the others.
        rows = [line.split() for line in self.run("api-resources", "--no-headers").stdout.splitlines()]
        if not rows:
            raise Failure("kubectl could not list the cluster's API resources.")
        preferred = [_kind(row[-3], row[-1], row[0], namespaced=row[-2] == "true") for row in rows]
        return preferred + [kind for each in versions if counts[group_of(each)] > 1 for kind in self._served_in(each)]

    def _served_in(self, api_version: str) -> Iterator[ServedKind]:
        with suppress(Failure):
            for each in (self.get(Locator(api_version, "")) or {}).get("resources", ()):
                if "/" not in each["name"]:
                    yield _kind(api_version, each["kind"], each["name"], namespaced=each["namespaced"])


def _kind(api_version: str, kind: str, plural: str, *, namespaced: bool) -> ServedKind:
    group, _, version = api_version.rpartition("/")
    return ServedKind(version, Resource(group, kind, plural, namespaced))
