"""From a chart to its objects. It takes several runs of Helm to learn what is generated, and what is secret."""

import re
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from extensions.bundles.documents import up_to_date
from extensions.bundles.helm.answers import Answers
from extensions.bundles.helm.chart import Chart
from extensions.bundles.helm.derived import renewal_times
from extensions.bundles.helm.generated import Keeper, Slot, lengths, slots_in
from extensions.bundles.helm.standin import Answer
from extensions.bundles.helm.templating import Templater, templater
from extensions.bundles.helm.values import assigned_keys, merged, unknown_keys
from extensions.bundles.model import Expansion, LookupsNeededError, RenderOptions, Shipped, defined_apis
from extensions.bundles.plain import PlainRenderer, placed
from extensions.bundles.secrecy import counterparts, decoy, secret_texts
from extensions.bundles.validators import binds_a_role_that_is_not_shipped, binds_an_account_elsewhere
from extensions.errors import InputError
from extensions.manifests.contents import pod_template
from extensions.manifests.diffs import changes_between
from extensions.manifests.hooks import events_of, is_hook
from extensions.manifests.kinds import is_crd
from extensions.manifests.live.managed_by import is_foreign, managing_tool
from extensions.manifests.masks import redacted
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import value_at
from extensions.programs.confinement import LimitError
from extensions.rbac.lookups import Lookup

Identity = tuple[ObjectKey, tuple[str, ...]]  # a hook may share its key with an object for other events, or none

LONGEST_COMPLAINT = 2000
MOST_TRIALS = 12  # of one secret at a time, for a chart that does not take stand-ins for all

_READS_THE_CLOCK = re.compile(r"\{\{(?!-? */\*)[^}]*[\s(]now\b|\{\{now\b")
_TELLS_UPGRADES = re.compile(r"\.Is(Upgrade|Install)\b")
_NAMED_BY_REVISION = re.compile(r"name:.*\.Release\.Revision")


def expand(chart: Chart, options: RenderOptions, warnings: list[str]) -> Expansion:
    with templater(chart, options) as helm:
        render = _Render(chart, options, helm, Answers(options.cluster, renews=True))
        try:
            expansion = render.expand(warnings)
        except InputError:
            if not (withheld := render.answers.withheld):
                raise
            warnings += [f"A certificate in {each} nears its end, and the chart makes no new one." for each in withheld]
            expansion = _Render(chart, options, helm, Answers(options.cluster, renews=False)).expand(warnings)
    if _NAMED_BY_REVISION.search(render.templates):
        warnings.append(
            ".Release.Revision is always 1, so a Job named after it reruns only if it changes or is a hook."
        )
    assigned = map(assigned_keys, (*options.set_values, *options.set_strings))
    if values := reduce(merged, assigned, render.values):
        with suppress(InputError):  # Helm has read the defaults, so a stricter reader's doubt must not refuse them
            warnings += unknown_keys(chart, values)
    return expansion


class _Render:
    def __init__(self, chart: Chart, options: RenderOptions, helm: Templater, answers: Answers) -> None:
        self.values, self.answers = merged(options.values, options.secret_values), answers
        self._chart, self._options, self._helm = chart, options, helm
        self.templates = chart.templates()
        self._is_upgrade = options.is_upgrade
        self._foresees_upgrade = not options.is_upgrade and bool(_TELLS_UPGRADES.search(self.templates))

    def expand(self, warnings: list[str]) -> Expansion:
        try:
            return self._expand(warnings)
        except LimitError:
            raise
        except InputError as error:
            problems = [_shortened(redacted(problem, self._secrets())) for problem in error.problems]
            if not (empty := self.answers.empty):
                raise InputError(*problems) from None
            hint = f"It had looked up, and not found: {', '.join(map(str, empty))}."
            raise LookupsNeededError(self.answers.lookups, *problems, hint) from None

    def _expand(self, warnings: list[str]) -> Expansion:
        cluster = self._options.cluster
        if self._foresees_upgrade and cluster.exists and not cluster.installed and self._runs_as_upgraded():
            self._is_upgrade, self._foresees_upgrade = True, False
        objects, generated = self._with_generated(warnings)
        secrets, foreign = self._secrets(), self.answers.secrets(besides_those_of=objects)
        contrast, untraced = self._contrast(secrets) if secrets or generated else (None, set())
        if untraced:
            warnings.append("The chart takes no stand-in for some secrets, so only plain copies of those are masked.")
        keeper = Keeper(objects, cluster, self._options.kinds.with_crds(objects), self.values)
        keeper.keep(generated, self._made_from_secrets(objects, generated), reads_others=bool(foreign))
        shared = {ObjectKey.of(crd.manifest) for crd in self._helm.crds if self._is_others(crd)}
        warnings += [f"{key} is left out, as under Helm: it is someone else's." for key in sorted(shared)]
        parts = keeper.parts(generated)
        return Expansion(
            [manifest for manifest in objects if ObjectKey.of(manifest) not in shared],
            lookups=self.answers.lookups,
            generated=lengths(generated),
            renew_at=min([*renewal_times(parts), *self.answers.renewals_to_come()], default=None),
            secrets=frozenset([*secrets, *parts]),
            foreign=frozenset(foreign),
            contrast=contrast,
            untraced=frozenset(untraced),
        )

    def _runs_as_upgraded(self) -> bool:
        """Whether a release that is to be adopted has the pods of an upgrade, which an install's would restart."""
        try:
            first, later = (self._run(self.values, self.answers.real, None, is_upgrade=each) for each in (False, True))
        except InputError:
            return False
        votes = 0
        for installed, upgraded in zip(first, counterparts(first, later), strict=True):
            if upgraded and upgraded != installed and pod_template(installed) and not is_hook(installed):
                live = self._options.cluster.look_up(Lookup.of(installed, self._options.kinds))
                for path, before, after in changes_between(installed, upgraded) if live else ():
                    votes += (value_at(live, path) == after) - (value_at(live, path) == before)
        return votes > 0

    def _with_generated(self, warnings: list[str]) -> tuple[list[Manifest], list[Slot]]:
        """The objects, and where a second render differs. A third tells better where each such part begins and ends."""
        render = partial(self._objects, self.values, self.answers.real)
        if _READS_THE_CLOCK.search(self.templates):
            first = render(warnings)
            time.sleep(1 - time.time() % 1)  # or a timestamp would pass for a constant
            second = render()
        else:
            with ThreadPoolExecutor(1, "render") as pool:
                beside = pool.submit(render, beside=True)
                first = render(warnings)
            second = render() if beside.exception() else beside.result()  # it may only have lacked memory
        return first, [] if second == first else slots_in([first, second, render()])

    def _contrast(self, secrets: set[str]) -> tuple[list[Manifest] | None, set[str]]:
        """The objects with other secrets, and those secrets for which the chart takes no other."""
        if (contrast := self._with_decoys(secrets)) is not None:
            return contrast, set()
        traced: set[str] = set()
        for secret in sorted(secrets, key=len, reverse=True)[:MOST_TRIALS] if len(secrets) > 1 else ():
            if (objects := self._with_decoys(traced | {secret})) is not None:
                contrast, traced = objects, traced | {secret}
        return contrast, secrets - traced

    def _with_decoys(self, secrets: set[str]) -> list[Manifest] | None:
        values = merged(self._options.values, decoy(self._options.secret_values, secrets))
        with suppress(InputError):
            return self._objects(values, partial(self.answers.decoy, secrets), checked=False)
        return None

    def _made_from_secrets(self, objects: list[Manifest], generated: list[Slot]) -> list[Slot]:
        if looked_up := self.answers.secrets():
            with suppress(InputError):
                known = {slot.place for slot in generated}
                other = self._objects(self.values, partial(self.answers.decoy, looked_up))
                return [slot for slot in slots_in([objects, other]) if slot.place not in known]
        return []

    def _is_others(self, crd: Shipped) -> bool:
        """Many charts bring the same CRDs, such as the Gateway API's. One that Helm made stays in, to be adopted."""
        options, key = self._options, ObjectKey.of(crd.manifest)
        if not options.cluster.exists or not is_crd(key) or key in map(ObjectKey.of, options.cluster.installed):
            return False
        if key.name in options.cluster.claimed_crds:
            return True
        is_served = any(api[::2] == served[::2] for api in defined_apis([crd]) for served in options.served or ())
        if not is_served or not (live := self.answers.real(Lookup.of(crd.manifest, options.kinds))):
            return False
        is_helms = managing_tool(key, live["metadata"]).tool in ("Helm", "Flux HelmRelease")
        return not is_helms and is_foreign(key, live["metadata"], options.name, self._chart.package)

    def _secrets(self) -> set[str]:
        return secret_texts(self._options.secret_values) | self.answers.secrets()

    def _objects(
        self, values: Mapping[str, Any], answer: Answer, warnings: list[str] | None = None, **how: bool
    ) -> list[Manifest]:
        """With the hooks that it has only for an upgrade, so that the first review and grant cover those too."""
        objects = self._run(values, answer, warnings, is_upgrade=self._is_upgrade, **how)
        later = []
        if self._foresees_upgrade:
            present = set(map(_identity, objects))
            with suppress(InputError):  # it may insist on what the install has yet to make
                upgraded = self._run(values, answer, None, is_upgrade=True, **how)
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
