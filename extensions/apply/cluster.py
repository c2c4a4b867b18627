"""One account's way to a cluster: metadata is read once, and writes are fenced.

A worker can be frozen between checking its lease and writing. Fencing keeps its late write harmless.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from extensions.apply.types import Journal
from extensions.kube.concurrency import together
from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError, NotFoundError, ObstructedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.objects import Manifest
from extensions.rbac.rules import Permission

FEWEST_TO_LIST = 32  # objects of one kind in one namespace; fewer are read by name
LISTED_FOR_EACH = 4  # a list that is longer by more than this is mostly others', and is given up
# No object has this version, and an apply that creates one does not look at it. So it means "create, or fail".
ONLY_IF_ABSENT = {"resourceVersion": "1"}


class MetadataCache:
    """The metadata of live objects, as it was first read or last written. It lives for one pass."""

    def __init__(self, client: InstallerClient) -> None:
        self.client = client
        self._metadata: dict[Locator, dict[str, Any] | ObstructedError | None] = {}
        self._members: dict[Locator, list[dict[str, Any]]] = {}

    def get(self, locator: Locator) -> dict[str, Any] | None:
        if locator not in self._metadata:
            self._metadata[locator] = self._read(locator)
        if isinstance(found := self._metadata[locator], ObstructedError):
            raise found
        return found

    def members(self, collection: Locator) -> list[dict[str, Any]]:
        if collection not in self._members:
            self._members[collection] = list(self.client.every_metadata(collection))
        return self._members[collection]

    def read_ahead(self, locators: Iterable[Locator]) -> None:
        """Fetch what is about to be asked for."""
        unread = [locator for locator in locators if locator not in self._metadata]
        self._metadata.update(zip(unread, together(self._read, unread), strict=True))

    def list_ahead(self, locators: Iterable[Locator], allows: Callable[[Permission], bool]) -> None:
        """Where many are of one collection, and it may be listed, a page takes the place of hundreds of calls."""
        wanted: defaultdict[Locator, list[Locator]] = defaultdict(list)
        for locator in locators:
            # The annotations of others' Secrets can hold their values.
            if locator not in self._metadata and locator[:2] != ("v1", "secrets"):
                wanted[locator._replace(name="")].append(locator)
        many = [
            each for collection, each in wanted.items() if len(each) >= FEWEST_TO_LIST and allows(collection.listing)
        ]
        together(self._list, many)

    def remember(self, locator: Locator, metadata: dict[str, Any] | None) -> None:
        """Note what a write has made of an object."""
        self._metadata[locator] = metadata

    def forget(self, locator: Locator) -> None:
        self._metadata.pop(locator, None)

    def _list(self, wanted: list[Locator]) -> None:
        most = len(wanted) * LISTED_FOR_EACH
        with suppress(ForbiddenError, NotFoundError, ObstructedError):  # each object's own read will tell
            listed = {
                each["name"]: each for each in islice(self.client.every_metadata(wanted[0]._replace(name="")), most)
            }
            self._metadata.update({at: listed.get(at.name) for at in wanted if at.name in listed or len(listed) < most})

    def _read(self, locator: Locator) -> dict[str, Any] | ObstructedError | None:
        try:
            return self.client.metadata(locator)
        except ObstructedError as error:
            return error


@dataclass(frozen=True)
class FencedWriter:
    """What updating, recreating and deleting all work with."""

    client: InstallerClient
    cache: MetadataCache
    journal: Journal
    allows: Callable[[Permission], bool]  # what the client may do
    namespace: str  # where the dependents of a cluster-scoped object are looked for
    kept: Callable[[], Iterable[Locator]]  # objects that no deletion of another may take along

    def apply_fenced(self, locator: Locator, manifest: Manifest, *, dry_run: bool = False) -> Manifest:
        """Read, check the lease, write: whatever a later pass does then comes after the read, and fails this write."""
        live = self.cache.get(locator)
        if not dry_run:
            self.journal.check()
        return self.client.apply(locator, fenced(manifest, live), dry_run=dry_run)


def fenced(manifest: Manifest, live: dict[str, Any] | None) -> Manifest:
    """A manifest that the API server applies only while the object is as it was read."""
    unchanged = {field: live[field] for field in ("uid", "resourceVersion")} if live else ONLY_IF_ABSENT
    return manifest | {"metadata": manifest["metadata"] | unchanged}
