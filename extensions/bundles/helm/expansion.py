"""From a chart to its objects. It takes several runs of Helm to learn what is generated, and what is secret."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce
from typing import Any

from extensions.bundles.documents import up_to_date
from extensions.bundles.helm.chart import Chart
from extensions.bundles.helm.derived import renewal_times
from extensions.bundles.helm.generated import Keeper, Slot, lengths, slots_in
from extensions.bundles.helm.standin import Answer
from extensions.bundles.helm.templating import Templater, templater
from extensions.bundles.helm.values import assigned_keys, merged, unknown_keys
from extensions.bundles.model import Expansion, LookupsNeededError, RenderOptions, Shipped, defined_apis
from extensions.bundles.plain import PlainRenderer, placed
from extensions.bundles.secrecy import decoy, decoy_of_secret, secret_data, secret_texts
from extensions.bundles.validators import binds_a_role_that_is_not_shipped, binds_an_account_elsewhere
from extensions.errors import InputError
from extensions.manifests.hooks import events_of, is_hook
from extensions.manifests.kinds import is_crd
from extensions.manifests.live.managed_by import is_foreign, managing_tool
from extensions.manifests.masks import redacted
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.programs.confinement import LimitError
from extensions.rbac.lookups import Lookup

Identity = tuple[ObjectKey, tuple[str, ...]]  # a hook may share its key with an object for other events, or none

CRD_PLURAL = "customresourcedefinitions"
MOST_LOOKUPS = 200
LONGEST_COMPLAINT = 2000

_READS_THE_CLOCK = re.compile(r"\{\{(?!-? */\*)[^}]*[\s(]now\b|\{\{now\b")
_TELLS_UPGRADES = re.compile(r"\.Is(Upgrade|Install)\b")


def expand(chart: Chart, options: RenderOptions, warnings: list[str]) -> Expansion:
    with templater(chart, options) as helm:
        render = _Render(chart, options, helm)
        try:
            expansion = render.expand(warnings)
        except LimitError:
            raise
        except InputError as error:
            raise render.explained(error) from None
    assigned = map(assigned_keys, (*options.set_values, *options.set_strings))
    if values := reduce(merged, assigned, render.values):
        with suppress(InputError):  # Helm has read the defaults, so a stricter reader's doubt must not refuse them
            warnings += unknown_keys(chart, values)
    return expansion


class _Render:
    def __init__(self, chart: Chart, options: RenderOptions, helm: Templater) -> None:
        self._chart, self._options, self._helm = chart, options, helm
        self.values = merged(options.values, options.secret_values)
        self._answers: dict[Lookup, Manifest | None] = {}  # so that each run finds the same cluster
        self._templates = chart.templates()
        self._foresees_upgrade = not options.is_upgrade and bool(_TELLS_UPGRADES.search(self._templates))

    def expand(self, warnings: list[str]) -> Expansion:
        objects = self._objects(self.values, self._answer, warnings)
        generated = self._generated(objects)
        secrets = self._secrets()
        contrast = self._contrast() if secrets or generated else None
        looked_up = self._made_from_secrets(objects, generated)
        keeper = Keeper(objects, self._options.cluster, self._options.kinds.with_crds(objects), self.values)
        keeper.keep(generated, looked_up)
        if (secrets or generated) and contrast is None:
            warnings.append("The chart refuses stand-ins for its secrets, so only exact copies of them are masked.")
        secrets.update(keeper.parts(generated))
        shared = {ObjectKey.of(crd.manifest) for crd in self._helm.crds if self._is_others(crd)}
        warnings += [
            f"{key} is left out, as under Helm: it is there already, and someone else's." for key in sorted(shared)
        ]
        objects = [manifest for manifest in objects if ObjectKey.of(manifest) not in shared]
        reused = (moment for answered in self._answers.items() for moment in self._renewals(*answered))
        renew_at = min([*renewal_times(keeper.parts(generated)), *reused], default=None)
        return Expansion(
            objects, tuple(sorted(self._answers)), lengths(generated), renew_at, frozenset(secrets), contrast
        )

    def explained(self, error: InputError) -> InputError:
        problems = [_shortened(redacted(problem, self._secrets())) for problem in error.problems]
        if not (empty := [lookup for lookup, answer in self._answers.items() if not answer]):
            return InputError(*problems)
        hint = f"It had looked up, and not found: {', '.join(map(str, empty))}."
        return LookupsNeededError(tuple(sorted(self._answers)), *problems, hint)

    def _generated(self, objects: list[Manifest]) -> list[Slot]:
        """A third render tells better where a generated part begins and ends."""
        if _READS_THE_CLOCK.search(self._templates):
            time.sleep(1 - time.time() % 1)  # or a timestamp would pass for a constant
        if (second := self._objects(self.values, self._answer)) == objects:
            return []
        return slots_in([objects, second, self._objects(self.values, self._answer)])

    def _contrast(self) -> list[Manifest] | None:
        values = merged(self._options.values, decoy(self._options.secret_values))
        with suppress(InputError):
            return self._objects(values, self._decoy_answer, checked=False)
        return None

    def _made_from_secrets(self, objects: list[Manifest], generated: list[Slot]) -> list[Slot]:
        if any(map(secret_data, self._answers.values())):
            with suppress(InputError):
                known = {slot.place for slot in generated}
                other = self._objects(self.values, self._decoy_answer)
                return [slot for slot in slots_in([objects, other]) if slot.place not in known]
        return []

    def _is_others(self, crd: Shipped) -> bool:
        """Many charts bring the same CRDs, such as the Gateway API's. One that Helm made stays in, to be adopted."""
        options, key = self._options, ObjectKey.of(crd.manifest)
        if not options.cluster.exists or not is_crd(key) or key in map(ObjectKey.of, options.cluster.installed):
            return False
        if key.name in options.cluster.claimed_crds:
            return True
        if {(group, kind) for group, _, kind in options.served or ()}.isdisjoint(
            api[::2] for api in defined_apis([crd])
        ):
            return False
        if not (live := self._answer(Lookup(crd.manifest["apiVersion"], key.kind, CRD_PLURAL, "", key.name))):
            return False
        is_helms = managing_tool(key, live["metadata"]).tool in ("Helm", "Flux HelmRelease")
        return not is_helms and is_foreign(key, live["metadata"], options.name, self._chart.package)

    def _secrets(self) -> set[str]:
        looked_up = (text for answer in self._answers.values() for text in secret_data(answer))
        return {*secret_texts(self._options.secret_values), *looked_up}

    def _answer(self, lookup: Lookup) -> Manifest | None:
        if lookup not in self._answers:
            if len(self._answers) >= MOST_LOOKUPS:
                raise LimitError(f"{self._chart.package}: it makes more than {MOST_LOOKUPS} lookups.")
            answer = self._options.cluster.look_up(lookup)
            # A chart that reuses its own Secret would keep a certificate past its end, unless it finds none.
            is_expiring = any(moment <= datetime.now(UTC) for moment in self._renewals(lookup, answer))
            self._answers[lookup] = None if is_expiring else answer
        return self._answers[lookup]

    def _renewals(self, lookup: Lookup, answer: Manifest | None) -> list[datetime]:
        """Of the certificates that an earlier revision has put in this Secret."""
        if not (found := secret_data(answer)):
            return []
        own = (manifest for manifest in self._options.cluster.installed if ObjectKey.of(manifest) == lookup.key)
        return renewal_times(text for manifest in own for text in secret_data(manifest) if text in found)

    def _decoy_answer(self, lookup: Lookup) -> Manifest | None:
        answer = self._answers.get(lookup)
        return answer and decoy_of_secret(answer)

    def _objects(
        self, values: Mapping[str, Any], answer: Answer, warnings: list[str] | None = None, *, checked: bool = True
    ) -> list[Manifest]:
        """With the hooks that it has only for an upgrade, so that the first review and grant cover those too."""
        objects = self._run(values, answer, warnings, is_upgrade=self._options.is_upgrade, checked=checked)
        later = []
        if self._foresees_upgrade:
            present = set(map(_identity, objects))
            with suppress(InputError):  # it may insist on what the install has yet to make
                upgraded = self._run(values, answer, None, is_upgrade=True, checked=checked)
                later = [item for item in upgraded if _runs_only_later(item) and _identity(item) not in present]
            self._foresees_upgrade = bool(later)
        return objects + later

    def _run(
        self, values: Mapping[str, Any], answer: Answer, warnings: list[str] | None, **how: bool
    ) -> list[Manifest]:
        notes = [] if warnings is None else warnings
        shipped = [up_to_date(item, notes) for item in self._helm.objects(self._helm.run(values, answer, **how))]
        unique: dict[Identity, Shipped] = {}
        for item in placed(replace(self._chart, shipped=tuple(shipped)), self._options):
            if (earlier := unique.get(_identity(item.manifest))) and earlier.manifest != item.manifest:
                notes.append(f"{item.place} takes the place of its namesake in {earlier.source}.")
            unique[_identity(item.manifest)] = item
        rendered = replace(self._chart, shipped=tuple(unique.values()))
        if problems := list(PlainRenderer().validate(rendered)):
            raise InputError(*problems)
        notes += binds_a_role_that_is_not_shipped(list(rendered.shipped))
        notes += binds_an_account_elsewhere(list(rendered.shipped), self._options.namespace)
        return [item.manifest for item in rendered.shipped]


def _shortened(complaint: str) -> str:
    """Helm names the template first and the cause last, with every `include` in between."""
    half = LONGEST_COMPLAINT // 2
    return complaint if len(complaint) <= LONGEST_COMPLAINT else f"{complaint[:half]}\n…\n{complaint[-half:]}"


def _identity(manifest: Manifest) -> Identity:
    return ObjectKey.of(manifest), events_of(manifest)


def _runs_only_later(manifest: Manifest) -> bool:
    return is_hook(manifest) and all(event.endswith(("-upgrade", "-rollback")) for event in events_of(manifest))
