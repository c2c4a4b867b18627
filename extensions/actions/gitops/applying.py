"""Applying documents: all of them or none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Model
from django.http import Http404

from extensions.actions.access import administers
from extensions.actions.candidates import Candidate
from extensions.actions.errors import ConflictError
from extensions.actions.gitops.content import ExtensionKind
from extensions.actions.gitops.documents import Declaration, without
from extensions.actions.gitops.flux.companions import Companions
from extensions.actions.gitops.kinds import KINDS
from extensions.actions.gitops.reading import declarations_in
from extensions.actions.gitops.translation import Translated
from extensions.actions.previews import preview_extension
from extensions.errors import InputError
from extensions.events.evidence import note_denial
from extensions.events.recording import field_changes
from extensions.models import Cluster

CREATED, UPDATED, UNCHANGED = OUTCOMES = ("created", "updated", "unchanged")

Result = dict[str, Any]


def apply_documents(
    user: User,
    documents: Iterable[tuple[str, dict[str, Any]]],
    *,
    cluster: str = "",
    dry_run: bool = False,
    plans: bool = False,
) -> list[Result]:
    """Each document comes after the place that errors name it by. `cluster` is for those that name none."""
    run = _Run(user, cluster, dry_run)
    with transaction.atomic():
        for declared in run.read(documents):
            run.apply(declared)
        run.raise_problems()
        # A plan asks the cluster, and may ask for a pull, so it waits for the rollback wherever it can.
        needs_the_changes = any(declared.kind != "Extension" for declared, _ in run.changed())
        if plans and needs_the_changes:
            run.add_plans()
        # A dry run only works out each extension. The records that extensions refer to refer to each other too, so
        # nothing but their own actions, each seeing the last one's rows, can tell whether all of them would pass.
        transaction.set_rollback(dry_run)
    if plans and not needs_the_changes:
        run.add_plans()
    return [result for _, result in run.done]


class _Run:
    def __init__(self, user: User, default_cluster: str, dry_run: bool) -> None:
        self.user = user
        self.default_cluster = default_cluster
        self.dry_run = dry_run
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
            if "cluster" in kind.lookups:
                declared.metadata["cluster"] = self._cluster_of(declared)
            if declared.implied and (kind.find(self.user, declared) or not administers(self.user, declared.cluster())):
                return
            self._claim(declared)
            if (source := declared.spec.get("source", {})).get("bundle") in self._digests:
                source["bundle"] = self._digests[source["bundle"]]
            if isinstance(declared, Translated) and (row := kind.find(self.user, declared)):
                declared.spec |= without(kind.spec_of(self.user, row), *declared.declares)
            kind.prepare(self.user, declared)
            if declared.kind == "Bundle":
                self._digests[declared.name] = declared.spec["digest"]
            if self.dry_run and isinstance(kind, ExtensionKind):
                self.done.append((declared, _foreseen(declared, kind.candidate(self.user, declared))))
            else:
                self.done.append((declared, _reconcile(self.user, declared)))

    def changed(self) -> list[tuple[Declaration, Result]]:
        return [(declared, result) for declared, result in self.done if result["outcome"] != UNCHANGED]

    def add_plans(self) -> None:
        for declared, result in self.changed():
            if declared.kind == "Extension":
                result["preview"] = preview_extension(self.user, declared.cluster(), declared.name, declared.spec)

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


def _turn(declared: Declaration) -> tuple[int, bool, bool]:
    """Administrators are appointed before any is removed, since the last one cannot be."""
    return list(KINDS).index(declared.kind), declared.implied, not declared.spec.get("is_superuser")


def _reconcile(user: User, declared: Declaration) -> Result:
    kind, changes = KINDS[declared.kind], {}
    if row := kind.find(user, declared):
        before, stored = kind.spec_of(user, row), kind.stored_credentials(user, row, declared.spec)
        # No action runs for what is so already, so that a member can apply a folder that also declares the cluster.
        if field_changes(before, spec := without(declared.spec, *stored)):
            kind.update(user, row, replace(declared, spec=spec))
        after = kind.spec_of(user, kind.rows(user).filter(pk=row.pk).first() or row)
        changes = field_changes(before, dict.fromkeys(before) | after)
        changes |= {field: {} for field in kind.credentials if field in spec}
    else:
        try:
            with transaction.atomic():
                kind.create(user, declared)
        except (ConflictError, ValidationError):
            if not kind.find(user, declared):
                raise
            return _reconcile(user, declared)  # another request has created it meanwhile
    return _result(declared, kind.find(user, declared), changes, is_new=not row)


def _foreseen(declared: Declaration, candidate: Candidate) -> Result:
    changes = field_changes(candidate.before, candidate.extension.declaration()) if candidate.before else {}
    return _result(declared, candidate.extension, changes, is_new=not candidate.before)


def _result(declared: Declaration, now: Model | None, changes: dict[str, Any], *, is_new: bool) -> Result:
    kind = KINDS[declared.kind]
    return {
        "source": declared.place,
        "kind": declared.kind,
        "metadata": declared.metadata,
        "outcome": CREATED if is_new else UPDATED if changes else UNCHANGED,
        "changes": changes,
        "warnings": [*declared.warnings, *filter(None, [now and kind.needs(now)])],
        "held_back": kind.held_back(now) if now else "",
        "preview": None,
    }


def _placed(error: ValidationError, declared: Declaration | None) -> Iterator[str]:
    by_field = error.message_dict if hasattr(error, "error_dict") else {NON_FIELD_ERRORS: error.messages}
    for field, messages in by_field.items():
        name = {"username": "name", "file": "path"}.get(field, field)
        section = "metadata" if declared and name in declared.metadata else "spec"
        for message in messages:
            if field == NON_FIELD_ERRORS:
                yield message
            elif message.startswith((f"{name}.", f"{name}:")):
                yield f"{section}.{message}"
            else:
                yield f"{section}.{name}: {message}"
