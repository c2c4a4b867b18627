"""Finds all that a kustomization loads, and refuses what is not among the bundle's own files.

kustomize fetches whatever looks like a URL, in every field that takes a path. It has no switch against that.
"""

import posixpath
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from typing import Any, NamedTuple

from extensions.bundles.files import KUSTOMIZATION_NAMES, MAX_FILES, Collector, Files
from extensions.errors import InputError, printable
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

MAX_REFERENCES = 4 * MAX_FILES
_MAX_PROBLEMS = 50


class Role(Enum):
    """What a field's entries are."""

    RESOURCE = auto()  # a file of objects, or a folder with a kustomization
    CONFIG = auto()  # the same, or inline, but the objects configure transformers and generators
    PATCH = auto()  # a file, or inline
    TEXT = auto()  # a file that kustomize parses
    DATA = auto()  # a file that it copies, perhaps after `KEY=`


_GENERATOR = {"files": Role.DATA, "envs": Role.TEXT, "env": Role.TEXT}
_KUSTOMIZATION = {
    **dict.fromkeys(("resources", "bases", "components"), Role.RESOURCE),
    **dict.fromkeys(("generators", "transformers", "validators"), Role.CONFIG),
    **dict.fromkeys(("crds", "configurations", "openapi.path"), Role.TEXT),
    **dict.fromkeys(("patches.path", "patchesJson6902.path", "replacements.path"), Role.TEXT),
    "patchesStrategicMerge": Role.PATCH,
    **{f"{kind}Generator.{field}": role for kind in ("configMap", "secret") for field, role in _GENERATOR.items()},
}
_BUILTIN = {
    **dict.fromkeys(("path", "targetFilePath", "replacements.path"), Role.TEXT),
    "paths": Role.PATCH,
    **_GENERATOR,
}
# Any other field could write a path into a transformer's config after it was checked.
_AROUND_CONFIGS = {"apiversion", "kind", "metadata", "resources", "bases", "namespace", "nameprefix", "namesuffix"}

_URL = re.compile(r"(git::)?(https?:|[a-z][a-z0-9+.-]*://)", re.IGNORECASE)
_REPOSITORY = re.compile(r"git::|[a-z][a-z0-9-]*@[^/:]+[/:]|github\.com[/:]", re.IGNORECASE)
_HOST = re.compile(r"([a-z0-9-]+\.)+[a-z]+[/:][^/]+/", re.IGNORECASE)
_LOGIN_OR_QUERY = re.compile(r"^([^/]*//).*@|^[^/@:]*:[^/]*@|\?.*", re.DOTALL)

_REMOTE = "is remote, and Leastwise fetches nothing for a kustomization. Copy it in, as `kustomize localize` does"
_HELM = "runs Helm, which a kustomization may not. Install the chart itself, and put the patches in config.patches"
_PLUGIN = "is a plugin, and Leastwise runs only kustomize's builtin ones. Give it the output of `kustomize build`"


class Reference(NamedTuple):
    place: str  # the file and the field that hold it
    folder: str  # which it is relative to
    role: Role
    text: str
    owner: str  # the folder of the kustomization that uses a config, to which the paths in it are relative

    def refusal(self, cause: str) -> InputError:
        shown = _LOGIN_OR_QUERY.sub(r"\1", self.text)
        return InputError(f"{self.place}: {shown[:200]!r} {cause}.")


class Walk:
    """Follows references from kustomizations, and reads no other file. `""` is the top folder."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.problems: list[str] = []
        self.referred: set[str] = set()  # the files that another names, a folder's kustomization included
        self.components: set[str] = set()  # the kustomizations of that kind
        self.resources: set[str] = set()  # the files of objects
        self.data: set[str] = set()  # the files whose bytes count
        self.leaves = False  # whether a base may lie above the top folder
        self._available = files
        self._collector = Collector("The kustomization")
        self._budget = Budget()
        self._pending: deque[Reference] = deque()
        self._references = 0
        self._visited: set[tuple[str, Role, str]] = set()

    @property
    def files(self) -> Files:
        return self._collector.files

    def start(self, folder: str) -> "Walk":
        if not (found := kustomizations_in(self._available, folder)):
            raise InputError(f"{folder or '.'!r} is not a folder with a kustomization.yaml.")
        with self._noting_problems():
            self._enter(found, Role.RESOURCE, "")
        while self._pending:
            with self._noting_problems():
                self._follow(self._pending.popleft())
        return self

    def checked(self) -> "Walk":
        if self.problems:
            raise InputError(*list(dict.fromkeys(self.problems))[:_MAX_PROBLEMS])
        return self

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if self._budget.is_spent or self._collector.is_full or self._references > MAX_REFERENCES:
                raise
            self.problems += error.problems

    def _follow(self, reference: Reference) -> None:
        place, folder, role, text, owner = reference
        if _URL.match(text):
            raise reference.refusal(_REMOTE)
        if role in (Role.CONFIG, Role.PATCH) and (inline := self._inline(reference)) is not None:
            if role is Role.CONFIG:
                self._check_configs(inline, place, owner)
            return
        path = posixpath.normpath(posixpath.join(folder, text))
        takes_folder = role in (Role.RESOURCE, Role.CONFIG)
        if path.partition("/")[0] in ("", ".."):
            self.leaves |= takes_folder and not path.startswith("/")
            raise reference.refusal("lies outside the bundle")
        if path in self._available:
            self._load(reference, path)
        elif _REPOSITORY.match(text):  # even where a folder has that name, kustomize would clone
            raise reference.refusal(_REMOTE)
        elif takes_folder and (found := kustomizations_in(self._available, path)):
            self.referred.update(found)
            self._enter(found, role, owner)
        elif _HOST.match(text):
            raise reference.refusal(_REMOTE)
        else:
            missing = "neither a file nor a folder with a kustomization.yaml" if takes_folder else "not a file"
            raise reference.refusal(f"is {missing} in the bundle")

    def _inline(self, reference: Reference) -> list[Any] | None:
        """The objects that stand in place of a path. They may be Secrets, so no message quotes them."""
        if not re.search(r"\n|: |^\s*\{", reference.text):
            return None
        documents = list(_flattened(read_documents(reference.text, reference.place, self._budget)))
        if not all(any(_at(item, "kind")) and any(_at(item, "metadata.name")) for item in documents):
            raise InputError(f"{reference.place}: an inline entry must be an object with a kind and a metadata.name.")
        return documents

    def _load(self, reference: Reference, path: str) -> None:
        if reference.folder and not path.startswith(f"{reference.folder}/"):
            raise reference.refusal(
                "lies outside its kustomization's folder, where kustomize reads no single file. "
                "Refer to a folder with a kustomization.yaml"
            )
        self._read(path)
        self.referred.add(path)
        if reference.role is Role.DATA:
            self.data.add(path)
        elif reference.role is Role.RESOURCE:
            self.resources.add(path)
        elif reference.role is Role.CONFIG and self._is_first_visit(path, reference.role, reference.owner):
            self._check_configs(self._documents(path), path, reference.owner)

    def _enter(self, found: list[str], role: Role, owner: str) -> None:
        path = found[0]
        if len(found) > 1:
            raise InputError(f"{' and '.join(found)} are in one folder. Keep one of them.")
        if not self._is_first_visit(path, role, owner):
            return
        kustomization = self._kustomization(path)
        if kustomization.get("kind") == "Component":
            self.components.add(path)
        fields = {key.casefold(): key for key, value in kustomization.items() if value}
        self.problems += [f"{path}: {printable(fields[key])} {_HELM}." for key in fields if key.startswith("helmchart")]
        folder = posixpath.dirname(path)
        if role is Role.RESOURCE:
            self._queue(kustomization, _KUSTOMIZATION, path, folder, folder)
            return
        if others := sorted(fields[key] for key in fields.keys() - _AROUND_CONFIGS):
            raise InputError(
                f"{path}: {printable(others[0])} would change the configs of transformers or generators, "
                "which Leastwise then cannot check. Only list them, under resources."
            )
        self._queue(kustomization, dict.fromkeys(("resources", "bases"), Role.CONFIG), path, folder, owner)

    def _kustomization(self, path: str) -> dict[str, Any]:
        documents = self._documents(path)
        if len(documents) > 1:  # kustomize would pass over the later ones in silence
            raise InputError(f"{path}: holds {len(documents)} documents, and a kustomization is one.")
        if not documents or not isinstance(documents[0], dict):
            raise InputError(f"{path}: must be a mapping with fields such as resources.")
        return documents[0]

    def _check_configs(self, documents: list[Any], place: str, folder: str) -> None:
        for config in _flattened(documents):
            if not isinstance(config, dict):
                raise InputError(f"{place}: the config of a transformer or a generator must be an object.")
            kind = printable(str(config.get("kind")))[:100]
            if config.get("apiVersion") != "builtin":
                raise InputError(f"{place}: {kind} {_PLUGIN}.")
            if kind.startswith("Helm"):
                raise InputError(f"{place}: {kind} {_HELM}.")
            self._queue(config, _BUILTIN, place, folder, folder)

    def _queue(self, document: dict[str, Any], fields: dict[str, Role], place: str, folder: str, owner: str) -> None:
        for field, role in fields.items():
            for entry in _at(document, field):
                if not isinstance(entry, str) or not entry:
                    continue  # kustomize says what is wrong with it
                text = entry.split("=", 1)[-1] if role is Role.DATA else entry
                self._pending.append(Reference(f"{place}, {field}", folder, role, text, owner))
                self._references += 1
                if self._references > MAX_REFERENCES:
                    raise InputError(f"{place}: the kustomization holds more than {MAX_REFERENCES:,} references.")

    def _is_first_visit(self, path: str, role: Role, owner: str) -> bool:
        visit = (path, role, owner if role is Role.CONFIG else "")
        is_first = visit not in self._visited
        self._visited.add(visit)
        return is_first

    def _documents(self, path: str) -> list[Any]:
        return read_documents(self._read(path), path, self._budget)

    def _read(self, path: str) -> bytes:
        if path not in self.files:
            content = self._available[path]
            if self._collector.admit(path, len(content)) != path:
                raise self._collector.refusal(path, "cannot be part of a bundle")
            self._collector.add(path, content)
        return self.files[path]


def kustomizations_in(files: Mapping[str, bytes], folder: str) -> list[str]:
    paths = (posixpath.normpath(posixpath.join(folder, name)) for name in KUSTOMIZATION_NAMES)
    return [path for path in paths if path in files]


def rooted(files: Mapping[str, bytes], path: str) -> Files:
    """Of a whole repository, the files that the kustomization in the folder `path` needs. They keep their paths."""
    return Walk(files).start(path.strip("/")).checked().files


def _at(value: Any, path: str) -> Iterator[Any]:
    """The values at a dotted path, through lists. Go matches a field's name in any case."""
    step, _, rest = path.partition(".")
    if isinstance(value, list):
        for item in value:
            yield from _at(item, path)
    elif not path:
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            if key.casefold() == step.casefold():
                yield from _at(item, rest)


def _flattened(documents: list[Any]) -> Iterator[Any]:
    for document in documents:
        is_list = isinstance(document, dict) and str(document.get("kind")).endswith("List")
        if is_list and isinstance(document.get("items"), list):
            yield from _flattened(document["items"])
        else:
            yield document
