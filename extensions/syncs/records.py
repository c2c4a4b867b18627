"""Which records a folder has declared, and removing those that it declares no more."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model

from extensions.actions.access import name_of
from extensions.actions.gitops.applying import Result
from extensions.actions.gitops.kinds import KINDS
from extensions.actions.records import lock
from extensions.actions.sets.members import REFUSALS, refusal_in_words
from extensions.errors import InputError
from extensions.events.recording import audience_of, record
from extensions.gitops.files import Placed, file_of
from extensions.manifests.values import digest
from extensions.models import Extension, ExtensionSet, GitFolder, GitRecord, Member
from extensions.models.status import listing


class Pruning(NamedTuple):
    message: str = ""  # empty where nothing is left to do
    waits: bool = False  # for a person


def is_intact(folder: GitFolder) -> bool:
    """Whether every record is still as it was applied, so that the same commit need not be read again."""
    records = list(folder.records.all())
    rows = _rows_of(folder.user, records)
    return all(
        each in rows and not each.is_missing and each.digest == _digest(folder.user, each.kind, rows[each])
        for each in records
    )


def claim(folder: GitFolder, commit: str, results: Sequence[Result]) -> None:
    """Make these the folder's records. Any other of its own is missing from now on."""
    claimed, problems = [], []
    for result in results:
        if result["implied"] or not KINDS[result["kind"]].can_be_owned:
            continue
        row = result["row"]
        owned = GitRecord.objects.of(row).first() or GitRecord(model=row._meta.label_lower, row_id=row.pk)
        if owned.pk and owned.folder_id != folder.pk and not owned.is_missing:
            problems.append(f"{result['source']}: another Git folder declares {owned}. Take it out there first.")
            continue
        owned.folder, owned.kind, owned.metadata = folder, result["kind"], result["metadata"]
        owned.path, owned.commit, owned.digest = (
            file_of(result["source"]),
            commit,
            _digest(folder.user, owned.kind, row),
        )
        owned.is_missing, owned.confirmed_by = False, ""
        owned.save()
        claimed.append(owned.pk)
    if problems:
        raise InputError(*problems)
    folder.records.exclude(pk__in=claimed).update(is_missing=True)


def hand_over(folder: GitFolder, documents: Iterable[Placed]) -> None:
    """Where a commit has extensions in the place of one of its sets, those leave the set, and so can be declared."""
    named = [(each.get("kind"), each["metadata"]) for _, each in documents if isinstance(each.get("metadata"), dict)]
    sets = ExtensionSet.objects.filter(pk__in=folder.records.filter(kind="ExtensionSet").values("row_id"))
    dropped = sets.exclude(name__in=[str(metadata.get("name")) for kind, metadata in named if kind == "ExtensionSet"])
    names = set(dropped.values_list("name", flat=True))
    for kind, metadata in named:
        if kind == "Extension" and str(metadata.get("name")) in names:
            members = Member.objects.filter(extension_set__name=metadata["name"])
            (members.filter(cluster__name=str(metadata["cluster"])) if "cluster" in metadata else members).delete()


def would_prune(user: User, folder: GitFolder, results: Sequence[Result]) -> list[GitRecord]:
    """If these were all that it declared."""
    rows = [result["row"] for result in results if result["row"]]
    declared = {(row._meta.label_lower, row.pk) for row in rows}
    missing = [each for each in folder.records.all() if (each.model, each.row_id) not in declared]
    return list(_doomed(user, folder, missing, [row for row in rows if isinstance(row, ExtensionSet)]))


def prune(user: User, folder: GitFolder, *, is_empty: bool) -> Pruning:
    missing = list(folder.records.filter(is_missing=True).select_for_update())
    rows = _doomed(user, folder, missing)
    if let_go := [each for each in missing if each not in rows]:
        message = f"It declares these no more, and leaves them as they are:\n{listing(let_go)}"
        record(folder.subject, "LetGo", message, actor=name_of(user), **audience_of(folder))
        GitRecord.objects.filter(pk__in=[each.pk for each in let_go]).delete()
    unconfirmed = {each: row for each, row in rows.items() if not each.confirmed_by}
    if unconfirmed and (ground := _ground_for_waiting(folder, list(unconfirmed.values()), is_empty=is_empty)):
        return Pruning(f"{ground} Pruning waits for a person, and would remove:\n{listing(unconfirmed)}", waits=True)
    GitRecord.objects.filter(pk__in=[each.pk for each in unconfirmed]).update(confirmed_by=name_of(user))
    obstacles = _remove(user, folder, rows)
    return Pruning(f"These are pruned as soon as they can be:\n{listing(obstacles)}" if obstacles else "")


def _doomed(
    user: User, folder: GitFolder, missing: Sequence[GitRecord], unstored: Iterable[ExtensionSet] = ()
) -> dict[GitRecord, Any]:
    """An extension that a set selects has not left the declarations: it has moved into that set."""
    rows = {each: row for each, row in _rows_of(user, missing).items() if folder.prune and each.kind in folder.kinds}
    leaving = [row.pk for row in rows.values() if isinstance(row, ExtensionSet)]
    stored = ExtensionSet.objects.filter(name__in=[each.metadata["name"] for each in rows]).exclude(pk__in=leaving)
    heirs = {each.name: each for each in (*stored, *unstored)}
    return {
        each: row
        for each, row in rows.items()
        if not (isinstance(row, Extension) and row.name in heirs and heirs[row.name].selects(row.cluster))
    }


def _ground_for_waiting(folder: GitFolder, doomed: list[Model], *, is_empty: bool) -> str:
    # A set is one record, and takes an extension from each of its clusters.
    removals = sum(max(row.members.count(), 1) if isinstance(row, ExtensionSet) else 1 for row in doomed)
    if is_empty:
        return "The folder has no declarations."
    if removals > folder.prune_limit:
        return f"That makes {removals} removals, and its limit is {folder.prune_limit}."
    if len(doomed) > max(folder.records.filter(is_missing=False).count(), 1):
        return "More than half of what it has declared is missing."
    return ""


def _remove(user: User, folder: GitFolder, rows: dict[GitRecord, Any]) -> list[str]:
    """What stands in the way of those that stay. One may go only once another has, so it tries while any goes."""
    obstacles = dict.fromkeys(sorted(rows, key=lambda each: -list(KINDS).index(each.kind)), "")
    for cluster in sorted({row.cluster for row in rows.values() if hasattr(row, "cluster")}, key=lambda each: each.pk):
        lock(cluster)  # before any set, as a rollout does
    pruned: list[str] = []
    while True:
        count = len(pruned)
        for each in list(obstacles):
            try:
                with transaction.atomic():
                    KINDS[each.kind].delete(user, rows[each])
            except REFUSALS as error:
                obstacles[each] = refusal_in_words(error)
            else:
                del obstacles[each]
                pruned.append(str(each))
                GitRecord.objects.filter(pk=each.pk).delete()
        if len(pruned) == count:
            break
    if pruned:
        record(folder.subject, "Pruned", listing(pruned), actor=name_of(user), **audience_of(folder))
    return [f"{each}: {obstacle}" for each, obstacle in obstacles.items()]


def _rows_of(user: User, records: Sequence[GitRecord]) -> dict[GitRecord, Any]:
    """Those that are still there."""
    found = {
        kind: KINDS[kind].rows(user).in_bulk([each.row_id for each in records if each.kind == kind])
        for kind in {each.kind for each in records}
    }
    return {each: row for each in records if (row := found[each.kind].get(each.row_id))}


def _digest(user: User, kind: str, row: Model) -> str:
    return digest(KINDS[kind].spec_of(user, row))
