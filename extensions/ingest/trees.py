"""The files of a commit, read only when they are asked for, with links resolved as a checkout would resolve them."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from extensions.bundles.files import MAX_UNPACKED_BYTES, Collector, Files
from extensions.errors import InputError
from extensions.registry.errors import quoted
from extensions.registry.git import MAX_ENTRIES, TreeEntry

MAX_LINKS_FOLLOWED = 40  # for one path, as on Linux
MAX_TARGET_BYTES = 4096
_LINK, _SUBMODULE = "120000", "160000"


class Found(NamedTuple):
    path: str  # with no link left in it
    fault: str = ""  # why it cannot be read


class Tree(Mapping[str, bytes]):
    """A link that leads nowhere, or out, is refused only if it is read. So is a submodule."""

    def __init__(self, entries: dict[str, TreeEntry], read: Callable[[Sequence[TreeEntry]], list[bytes]]) -> None:
        self._entries, self._read = entries, read
        links = {path: each for path, each in entries.items() if each.mode == _LINK and each.size <= MAX_TARGET_BYTES}
        targets = (target.decode(errors="surrogateescape") for target in read(list(links.values())))
        self._targets = dict(zip(links, targets, strict=True))
        self._folders: dict[str, set[str]] = defaultdict(set, {"": set()})
        for path in entries:
            folder = path
            while folder:
                folder, _, name = folder.rpartition("/")
                self._folders[folder].add(name)

    def __contains__(self, path: object) -> bool:
        return (found := self.resolve(str(path))) is not None and (bool(found.fault) or found.path in self._entries)

    def __getitem__(self, path: str) -> bytes:
        if path not in self:
            raise KeyError(path)
        if (entry := self._entry(path)).size > MAX_UNPACKED_BYTES:
            raise Collector(quoted(path)).too_large()
        return self._read([entry])[0]

    def __iter__(self) -> Iterator[str]:
        return self._walk("", lambda _: False)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def is_folder(self, path: str) -> bool:
        return (found := self.resolve(path)) is not None and not found.fault and found.path in self._folders

    def files_under(self, folder: str, is_ignored: Callable[[str], bool]) -> Files:
        """By path from there. `is_ignored` gets such paths, with a slash after a folder's."""
        collector, wanted = Collector(folder or "the repository"), {}
        for name in self._walk(folder, is_ignored):
            entry = self._entry(posixpath.join(folder, name))
            if path := collector.admit(name, entry.size):
                wanted[path] = entry
        return dict(zip(wanted, self._read(list(wanted.values())), strict=True))

    def resolve(self, path: str) -> Found | None:
        """None where there is no such file or folder."""
        here, ahead, followed = "", path.split("/")[::-1], 0
        while ahead:
            name = ahead.pop()
            if name == ".." and not here:
                return Found(here, "leads out of the repository")
            here = posixpath.normpath(posixpath.join(here, name)) if name not in ("", ".") else here
            here = "" if here == "." else here
            if not (entry := self._entries.get(here)):
                if here not in self._folders:
                    return Found(here, "is a link to nothing") if followed and self._is_link(path) else None
            elif entry.mode == _SUBMODULE:
                return Found(here, "is in a submodule, which Leastwise does not fetch. Name its own repository")
            elif entry.mode == _LINK:
                target = self._targets.get(here, "/")
                if target.startswith("/"):
                    return Found(here, "leads out of the repository")
                if (followed := followed + 1) > MAX_LINKS_FOLLOWED:
                    return Found(here, "is a link that leads round in a circle")
                here, ahead = posixpath.dirname(here), ahead + target.split("/")[::-1]
        return Found(here)

    def _is_link(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return (found := self.resolve(folder)) is not None and posixpath.join(found.path, name) in self._targets

    def _entry(self, path: str) -> TreeEntry:
        found = self.resolve(path) or Found(path, "has a name that no file can have")
        if found.fault or found.path not in self._entries:
            raise InputError(f"{quoted(path)} {found.fault or 'is a link to a folder that holds it'}.")
        return self._entries[found.path]

    def _walk(self, top: str, is_ignored: Callable[[str], bool]) -> Iterator[str]:
        pending: list[tuple[str, str, tuple[str, ...]]] = [("", top, ())]  # as it is named, where it is, what is above
        for _ in range(2 * MAX_ENTRIES):  # links to folders can multiply the files without end
            if not pending:
                return
            name, path, above = pending.pop()
            found = self.resolve(path)
            if not found or found.fault or found.path not in self._folders or found.path in above:
                yield from [] if is_ignored(name) else [name]
            elif not name or not is_ignored(f"{name}/"):
                for child in sorted(self._folders[found.path], reverse=True):
                    inside = posixpath.join(name, child), posixpath.join(found.path, child)
                    pending.append((*inside, (*above, found.path)))
        raise InputError(f"with its links followed, the commit holds more than {MAX_ENTRIES:,} files.")
