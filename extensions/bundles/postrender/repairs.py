"""Makes objects acceptable to server-side apply, which refuses some that OLMv0's decoder and POST let through."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.schemas.builtin import Struct, structs

Entry = dict[str, Any]

_REFERENCE = re.compile(r"\$\$|\$\(([^()]*)\)")  # `$$` escapes what follows
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")


def repaired(manifest: Manifest, warnings: list[str]) -> Manifest:
    """Changes the manifest in place. Warnings give a path and never a value. Custom resources pass unchanged."""
    key = ObjectKey.of(manifest)
    found = list(structs(manifest))
    notes = [note for struct in found for note in _drop_unknown_and_null(struct)]
    notes += [note for struct in found for note in _repair_lists(struct)]  # once their entries are comparable
    warnings.extend(f"{key}: {note}" for note in notes)
    return manifest


def unknown_fields(manifest: Manifest) -> list[str]:
    """The paths of the fields that a built-in kind does not have."""
    return [struct.path_of(field) for struct in structs(manifest) for field in struct.unknown()]


def _drop_unknown_and_null(struct: Struct) -> Iterator[str]:
    for field, value in list(struct.value.items()):
        if field not in struct.fields:
            del struct.value[field]
            yield f"{struct.path_of(field)} is left out: Kubernetes has no such field."
        elif value is None:  # Go reads it as an absent field, so nothing is lost
            del struct.value[field]


def _repair_lists(struct: Struct) -> Iterator[str]:
    for field, entries in struct.value.items():
        if not (isinstance(entries, list) and isinstance(shape := struct.fields[field], dict) and "keys" in shape):
            continue
        path = struct.path_of(field)
        yield from (f"{path}[{index}] is left out: it is null." for index, item in enumerate(entries) if item is None)
        yield from reduce_duplicates(struct, field)


def reduce_duplicates(struct: Struct, field: str) -> Iterator[str]:
    """Reduces entries that share a key to one, keeping the effect that Kubernetes would give them all.

    Changes the list in place, dropping nulls too. Entries that truly conflict stay, for the server to refuse.
    """
    shape, path, entries = struct.fields[field], struct.path_of(field), struct.value[field]
    if shape["items"] == "core.v1.EnvVar":
        yield from _reduce_env(entries, path)
        return
    fold = _FOLDS.get(shape["items"])
    first: dict[str, int] = {}
    for index, entry in enumerate(entries):
        if entry is None or (earlier := first.setdefault(_key(entry, shape["keys"]), index)) == index:
            continue
        if entry == entries[earlier]:
            outcome = "is left out"
        elif fold and isinstance(entry, dict):
            outcome = fold(entries[earlier], entry, struct.value)
        else:
            continue
        entries[index] = None
        yield f"{path}[{index}] repeats {field}[{earlier}] and {outcome}."
    entries[:] = [entry for entry in entries if entry is not None]


def _key(entry: Any, keys: dict[str, Any]) -> str:
    if keys and isinstance(entry, dict):
        return json.dumps({name: entry.get(name) or default for name, default in keys.items()})
    return json.dumps([entry], sort_keys=True)


def _fold_port(kept: Entry, repeat: Entry, container: Entry) -> str:
    kept.update(repeat | kept)
    if repeat.get("name") in (None, "", kept.get("name")):
        return "is merged into it"
    for probe in (container.get(name) for name in _PROBES):
        for action in probe.values() if isinstance(probe, dict) else ():
            if isinstance(action, dict) and action.get("port") == repeat["name"]:
                action["port"] = kept["name"]
    return "is merged into it, so a Service must use the name of that one"


def _fold_mount(kept: Entry, repeat: Entry, container: Entry) -> str:
    kept.clear()
    kept.update(repeat)
    return "replaces it"


def _fold_host_alias(kept: Entry, repeat: Entry, pod: Entry) -> str:
    lists = [entry.get("hostnames") for entry in (kept, repeat)]
    kept["hostnames"] = [name for names in lists if isinstance(names, list) for name in names]
    return "is merged into it"


_FOLDS: dict[str, Callable[[Entry, Entry, Entry], str]] = {
    "core.v1.ContainerPort": _fold_port,
    "core.v1.HostAlias": _fold_host_alias,
    "core.v1.VolumeMount": _fold_mount,
}


def _reduce_env(entries: list[Any], path: str) -> Iterator[str]:
    """The last value wins, but `$(NAME)` reads the one before it. Such a value lives on under another name."""
    named = {index: entry for index, entry in enumerate(entries) if isinstance(entry, dict)}
    named = {index: entry for index, entry in named.items() if isinstance(entry.get("name"), str)}
    last = {entry["name"]: index for index, entry in named.items()}
    readers: dict[str, list[Entry]] = {}
    notes = []
    for index, entry in reversed(named.items()):
        name = entry["name"]
        reading = readers.pop(name, [])
        if last[name] != index and not reading:
            entries[index] = None
            notes.append(f"{path}[{index}] is left out: a later variable has the same name.")
            continue
        if last[name] != index:
            spare = next(new for number in count(index) if (new := f"{name}_SHADOWED_{number}") not in last)
            last[spare] = index
            _rename(entry, spare, reading)
            notes.append(f"{path}[{index}] is renamed: a later variable has the same name, but this one is still read.")
        for read in set(_REFERENCE.findall(entry["value"])) if isinstance(entry.get("value"), str) else ():
            readers.setdefault(read, []).append(entry)
    entries[:] = [entry for entry in entries if entry is not None]
    yield from reversed(notes)


def _rename(variable: Entry, name: str, readers: list[Entry]) -> None:
    old, variable["name"] = variable["name"], name
    for reader in readers:
        reader["value"] = _REFERENCE.sub(lambda found: f"$({name})" if found[1] == old else found[0], reader["value"])
