"""Finds the files and the bundles in a catalog's folder."""

from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from extensions.archives import MIB, is_clutter
from extensions.bundles.registry_v1.schemas import ANNOTATIONS
from extensions.catalogs.model import Problem

_IGNORE_FILE = ".indexignore"
_PIPELINE_FILE = "ci.yaml"  # lies beside a package's bundles in the community's repositories

Rules = tuple[tuple[Path, GitIgnoreSpec], ...]  # the innermost folder's first


def walk(root: Path) -> Iterator[Path | Problem]:
    """Each file that is not ignored, and each folder that is a bundle. Links are never followed."""
    folders: list[tuple[Path, Rules]] = [(root, ())]
    while folders:
        folder, rules = folders.pop()
        try:
            if _is_bundle(folder):
                yield from [] if _is_ignored(folder / ANNOTATIONS, rules) else [folder]
                continue
            rules = (*_rules_of(folder), *rules)
            children = _children(folder)
        except OSError as error:
            yield Problem(place_of(folder, root), f"{error.strerror}.")
        except ValueError:
            yield Problem(place_of(folder / _IGNORE_FILE, root), "not in gitignore syntax, so its folder is left out.")
        else:
            # Rules are tested on files alone, so `*` and then `!*.yaml` keeps the YAML in every subfolder.
            inner = {child for child in children if child.is_dir() and not child.is_symlink()}
            folders += [(child, rules) for child in sorted(inner, reverse=True)]
            files = (child for child in children if child not in inner and not _is_ignored(child, rules))
            yield from (_file_or_problem(file, root) for file in files)


def place_of(path: Path, root: Path) -> str:
    place = path.name if path == root else path.relative_to(root).as_posix()
    return (place if place.isprintable() else ascii(place)) or "."


def _is_bundle(folder: Path) -> bool:
    return (folder / ANNOTATIONS).is_file()


def _children(folder: Path) -> list[Path]:
    children = sorted(item for item in folder.iterdir() if not is_clutter(item.name) and item.name != _IGNORE_FILE)
    if folder / _PIPELINE_FILE in children and any(map(_is_bundle, children)):
        children.remove(folder / _PIPELINE_FILE)
    return children


def _file_or_problem(path: Path, root: Path) -> Path | Problem:
    if path.is_file() and not path.is_symlink():
        return path
    return Problem(place_of(path, root), "is a link or a special file, and is not read.")


def _rules_of(folder: Path) -> Rules:
    path = folder / _IGNORE_FILE
    if not path.is_file() or path.is_symlink():
        return ()
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return ((folder, GitIgnoreSpec.from_lines(file.read(MIB).splitlines())),)


def _is_ignored(path: Path, rules: Rules) -> bool:
    verdicts = (spec.check_file(path.relative_to(folder)).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
