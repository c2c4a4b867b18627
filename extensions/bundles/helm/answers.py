"""The answers to one render's lookups. They are remembered, so that each run of Helm finds the same cluster."""

import threading
from collections.abc import Container, Sequence
from datetime import UTC, datetime

from extensions.bundles.helm.derived import renewal_times
from extensions.bundles.model import ClusterReader
from extensions.bundles.secrecy import decoy_of_secret, secret_data
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.programs.confinement import LimitError
from extensions.rbac.lookups import Lookup, beyond_own_objects

MOST_LOOKUPS = 200


class Answers:
    """A chart that reuses its own Secret would keep a certificate past its end. With `renews`, it then finds none."""

    def __init__(self, cluster: ClusterReader, *, renews: bool) -> None:
        self.withheld: list[Lookup] = []
        self._cluster, self._renews = cluster, renews
        self._found: dict[Lookup, Manifest | None] = {}
        self._asking = threading.Lock()  # two runs may be under way

    def real(self, lookup: Lookup) -> Manifest | None:
        with self._asking:
            if lookup not in self._found:
                self._ask(lookup)
            return self._found[lookup]

    def decoy(self, texts: Container[str], lookup: Lookup) -> Manifest | None:
        """With these of a Secret's values replaced by others."""
        answer = self._found.get(lookup)
        return answer and decoy_of_secret(answer, texts)

    @property
    def lookups(self) -> tuple[Lookup, ...]:
        return tuple(sorted(self._found))

    @property
    def empty(self) -> list[Lookup]:
        return [lookup for lookup, answer in self._found.items() if not answer]

    def secrets(self, besides_those_of: Sequence[Manifest] = ()) -> set[str]:
        lookups = beyond_own_objects(self._found, besides_those_of)
        return {text for lookup in lookups for text in secret_data(self._found[lookup])}

    def renewals_to_come(self) -> list[datetime]:
        moments = (moment for lookup in self._found for moment in self._renewal_times(lookup))
        return [moment for moment in moments if moment > datetime.now(UTC)]

    def _ask(self, lookup: Lookup) -> None:
        if len(self._found) >= MOST_LOOKUPS:
            raise LimitError(f"The chart makes more than {MOST_LOOKUPS} lookups.")
        self._found[lookup] = self._cluster.look_up(lookup)
        if self._renews and any(moment <= datetime.now(UTC) for moment in self._renewal_times(lookup)):
            self._found[lookup] = None
            self.withheld.append(lookup)

    def _renewal_times(self, lookup: Lookup) -> list[datetime]:
        """Of the certificates that an earlier revision has put in this Secret."""
        if not (found := secret_data(self._found[lookup])):
            return []
        own = (manifest for manifest in self._cluster.installed if ObjectKey.of(manifest) == lookup.key)
        return renewal_times(text for manifest in own for text in secret_data(manifest) if text in found)
