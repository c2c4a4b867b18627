"""Applying documents: all of them or none."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError
from django.db import transaction
from django.http import Http404

from extensions.actions.access import actor_of, administers
from extensions.actions.candidates import Needs, declared_together
from extensions.actions.errors import ConflictError, placed
from extensions.actions.gitops.documents import Declaration, Outcome, without
from extensions.actions.gitops.flux.companions import Companions
from extensions.actions.gitops.kinds import KINDS
from extensions.actions.gitops.reading import declarations_in
from extensions.actions.gitops.translation import Translated
from extensions.errors import InputError
from extensions.events.evidence import note_denial
from extensions.models import Cluster, Extension
from extensions.models.declaration import WRITE_ONLY_FIELDS

CREATED, UPDATED, UNCHANGED = OUTCOMES = ("created", "updated", "unchanged")

PLANNED = ("Extension", "ExtensionSet")

Result = dict[str, Any]


def apply_documents(
    user: User,
    documents: Iterable[tuple[str, dict[str, Any]]],
    *,
    cluster: str = "",
    dry_run: bool = False,
    plans: bool = False,
    kinds: Collection[str] = KINDS.keys(),
) -> list[Result]:
    """Each document comes after the place that errors name it by. `cluster` is for those that name none."""
    if actor_of(user).is_read_only and not dry_run:
        raise PermissionDenied("This token is read-only.")
    run = _Run(user, cluster, dry_run, kinds)
    declarations = run.read(documents)
    with declared_together(_needs(declarations, cluster)):
        return _apply_all(run, declarations, plans)


def _apply_all(run: "_Run", declarations: list[Declaration], plans: bool) -> list[Result]:
    with transaction.atomic():
        for declared in declarations:
            run.apply(declared)
        run.raise_problems()
        # A plan asks the cluster, and may ask for a pull, so it waits for the rollback wherever it can.
        needs_the_changes = any(declared.kind not in PLANNED for declared, _ in run.changed())
        if plans and needs_the_changes:
            run.add_plans()
        # A dry run only works out each extension. The records that extensions refer to refer to each other too, so
        # nothing but their own actions, each seeing the last one's rows, can tell whether all of them would pass.
        transaction.set_rollback(run.dry_run)
    if plans and not needs_the_changes:
        run.add_plans()
    return [result for _, result in run.done]


class _Run:
    def __init__(self, user: User, default_cluster: str, dry_run: bool, kinds: Collection[str]) -> None:
        self.user = user
        self.default_cluster = default_cluster
        self.dry_run = dry_run
        self.kinds = kinds
        self.done: list[tuple[Declaration, Result]] = []
        self._problems: dict[str, list[str]] = defaultdict(list)
        self._denials: list[PermissionDenied] = []
        self._places: dict[tuple[str, ...], str] = {}
        self._digests: dict[str, str] = {}  # of the bundles, by the names that they are declared with

    def read(self, documents: Iterable[tuple[str, dict[str, Any]]]) -> list[Declaration]:
        documents, found = list(documents), []
        companions = Companions(documents)
        for place, document in documents:
            with self._reporting(place):
                found += declarations_in(document, place, companions)
        if translated := [declared for declared in found if isinstance(declared, Translated)]:
            translated[-1].warnings += companions.unused_sources()
        return sorted(found, key=_turn)

    def apply(self, declared: Declaration) -> None:
        kind = KINDS[declared.kind]
        with self._reporting(declared.place, declared), transaction.atomic():
            if declared.kind not in self.kinds:
                if declared.implied:
                    return
                raise InputError(f"A {declared.kind} is not among the kinds allowed here: {', '.join(self.kinds)}.")
            if "cluster" in kind.lookups:
                declared.metadata["cluster"] = self._cluster_of(declared)
            if declared.implied and (kind.find(self.user, declared) or not administers(self.user, declared.cluster())):
                return
            self._claim(declared)
            for part in kind.parts_with_sources(declared.spec):
                if (source := part.get("source") or {}).get("bundle") in self._digests:
                    source["bundle"] = self._digests[source["bundle"]]
            if actor_of(self.user).is_read_only:
                _withhold_credentials(self.user, declared)
            if isinstance(declared, Translated) and (row := kind.find(self.user, declared)):
                declared.spec |= without(kind.spec_of(self.user, row), *declared.declares)
            kind.prepare(self.user, declared)
            if declared.kind == "Bundle":
                self._digests[declared.name] = declared.spec["digest"]
            self.done.append((declared, _result(declared, kind.settle(self.user, declared, dry_run=self.dry_run))))

    def changed(self) -> list[tuple[Declaration, Result]]:
        return [(declared, result) for declared, result in self.done if result["outcome"] != UNCHANGED]

    def add_plans(self) -> None:
        is_relabelled = any(declared.kind == "Cluster" for declared, _ in self.changed())
        for declared, result in self.done:
            if result["outcome"] != UNCHANGED or (is_relabelled and declared.kind == "ExtensionSet"):
                result["previews"] = KINDS[declared.kind].previews(self.user, declared)
            if declared.kind == "Extension" and result["previews"]:
                result["preview"] = result["previews"].pop()["preview"]

    def raise_problems(self) -> None:
        lines = [f"{place}: {problem}" for place, problems in self._problems.items() for problem in problems]
        if lines and len(lines) == len(self._denials):
            raise PermissionDenied("\n".join(lines))
        if self._denials:
            note_denial(self._denials[0])
        if lines:
            raise ValidationError(dict(self._problems))

    def _cluster_of(self, declared: Declaration) -> str:
        visible = Cluster.objects.visible_to(self.user).values_list("name", flat=True)
        if name := declared.metadata.get("cluster", self.default_cluster):
            if not visible.filter(name=name).exists():
                raise InputError(f"There is no cluster {name} that you may see.")
            return name
        if len(names := list(visible)) != 1:
            raise InputError(f"Say which cluster it is for, with --cluster. You may see: {', '.join(names) or 'none'}.")
        return names[0]

    def _claim(self, declared: Declaration) -> None:
        """Two declarations of one thing would undo each other on every run, if it has anything to set."""
        key = (declared.kind, *(declared.metadata[key] for key in KINDS[declared.kind].lookups))
        if key in self._places and not declared.implied and KINDS[declared.kind].schema["properties"]:
            raise InputError(f"{declared.kind} {declared.name} is declared in {self._places[key]} too.")
        self._places[key] = declared.place

    @contextmanager
    def _reporting(self, place: str, declared: Declaration | None = None) -> Iterator[None]:
        problems = []
        try:
            yield
        except InputError as error:
            problems = list(error.problems)
        except ValidationError as error:
            problems = list(_placed(error, declared))
        except (ConflictError, Http404) as error:
            problems = [str(error)]
        except PermissionDenied as error:
            self._denials.append(error)
            problems = [str(error)]
        for problem in problems:
            if problem not in self._problems[place]:
                self._problems[place].append(problem)


def _needs(declarations: list[Declaration], cluster: str) -> list[Needs]:
    """A translated manifest that has no word for `depends_on` keeps what is stored."""
    return [
        Needs(each.metadata.get("cluster", cluster), each.name, each.spec["depends_on"])
        for each in declarations
        if each.kind == "Extension" and (not isinstance(each, Translated) or "depends_on" in each.declares)
    ]


def _turn(declared: Declaration) -> tuple[int, bool, bool]:
    """Administrators are appointed before any is removed, since the last one cannot be."""
    return list(KINDS).index(declared.kind), declared.implied, not declared.spec.get("is_superuser")


def _withhold_credentials(user: User, declared: Declaration) -> None:
    """A read-only token must not learn whether a guess is what is stored, nor have a kubeconfig tried."""
    kind, given = KINDS[declared.kind], set()
    parts = kind.parts_with_sources(declared.spec)
    namesakes = Extension.objects.visible_to(user).filter(name=declared.name)  # which a new set is compared with
    if parts and not kind.find(user, declared) and not namesakes.exists():
        return  # nothing is stored, and a chart may need them to render
    for part in parts or [declared.spec]:
        for name in {*kind.credentials, *WRITE_ONLY_FIELDS} - {"content"}:  # which is a file, and no credential
            if part.get(name):
                given.add(name)
                del part[name]
    if given:
        declared.warnings.append(f"With a read-only token, these are not compared: {', '.join(sorted(given))}.")


def _result(declared: Declaration, outcome: Outcome) -> Result:
    kind, (now, changes, is_new) = KINDS[declared.kind], outcome
    return {
        "source": declared.place,
        "kind": declared.kind,
        "metadata": declared.metadata,
        "outcome": CREATED if is_new else UPDATED if changes else UNCHANGED,
        "changes": changes,
        "warnings": [*declared.warnings, *filter(None, [now and kind.needs(now)])],
        "held_back": kind.held_back(now) if now else "",
        "preview": None,
        "previews": [],
        "row": now,
        "implied": declared.implied,
    }


def _placed(error: ValidationError, declared: Declaration | None) -> Iterator[str]:
    by_field = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    for field, messages in by_field.items():
        name = {"username": "name", "file": "path"}.get(field, field)
        section = "metadata" if declared and name in declared.metadata else "spec"
        problems = placed(ValidationError({name: messages}))
        yield from problems if field == NON_FIELD_ERRORS else (f"{section}.{problem}" for problem in problems)
