"""The renderer of kustomizations. Nothing in a build depends on an extension's settings, so loading does it."""

from pathlib import PurePosixPath
from posixpath import basename, dirname

from extensions.bundles.documents import read_each, read_objects
from extensions.bundles.files import KUSTOMIZATION_NAMES, MANIFEST_SUFFIXES, Files
from extensions.bundles.kustomize.references import Walk
from extensions.bundles.model import LoadedBundle
from extensions.bundles.plain import PlainRenderer, is_hidden, manifest_files, marker_files, prepared
from extensions.bundles.sops import refuse_encrypted
from extensions.errors import InputError
from extensions.manifests.yaml.builder import Budget

KUSTOMIZATION = "kustomize"

_LISTED = 10


class KustomizeRenderer(PlainRenderer):
    format = KUSTOMIZATION

    def recognizes(self, files: Files) -> bool:
        """Refuses ciphertext, and manifests that a kustomization in a subfolder would leave out, to be pruned."""
        if not (found := _kustomizations(files)):
            return False
        root, folders = _root(files), tuple(path.removesuffix(basename(path)) for path in found)
        if strays := manifest_files({path: data for path, data in files.items() if not path.startswith(folders)}):
            raise InputError(
                f"{root} is in a subfolder, and building it would leave out the manifests around it: "
                f"{_listed(strays)}. List them and its folder in a kustomization.yaml at the top, or give Leastwise "
                "that folder alone."
            )
        walk = Walk(files).start(dirname(root))
        refuse_encrypted({path: data for path, data in walk.files.items() if path not in walk.data})
        return True

    def load(self, files: Files) -> LoadedBundle:
        from extensions.bundles.kustomize.building import build  # other formats need not wait for it

        root = _root(files)
        walk = Walk(files).start(dirname(root)).checked()
        try:
            output = build(walk, root)
        except InputError:
            # Where a manifest is at fault, our own reader names the line, which kustomize does not.
            budget = Budget()
            read_each(walk.resources, lambda path: read_objects(files[path], path, budget), budget)
            raise
        if not (objects := read_objects(output, f"The build of {root}")):
            raise InputError(f"{root}: it builds no objects.")
        warnings = []
        if unused := sorted(path for path in files.keys() - walk.files.keys() if path.endswith(MANIFEST_SUFFIXES)):
            warnings.append(f"{root} does not refer to these, so they are left out: {_listed(unused)}.")
        return self.bundle_of([prepared(item, warnings) for item in objects], warnings)


def _kustomizations(files: Files) -> list[str]:
    """One in a hidden folder is some tool's own, unless the bundle holds nothing but kustomizations."""
    found = marker_files(files, KUSTOMIZATION_NAMES, hidden_too=True)
    folders = tuple(f"{dirname(path)}/" for path in found)
    is_all = all(path.startswith(folders) for path in files)
    return found if is_all else marker_files(files, KUSTOMIZATION_NAMES)


def _root(files: Files) -> str:
    """The kustomization that no other refers to, or has in its folder."""
    found = _kustomizations(files)
    if not (readable := [path for path in found if basename(path) in KUSTOMIZATION_NAMES]):
        raise InputError(f"{found[0]}: kustomize does not read a file of this name. Name it kustomization.yaml.")
    if len(readable) == 1 or "/" not in readable[0]:
        return readable[0]
    walk = Walk(files)
    for path in readable:
        walk.start(dirname(path))
    parts = walk.referred | walk.components
    folders = {dirname(path): path for path in readable if path not in parts}
    outermost = [folder for folder in folders if folders.keys().isdisjoint(map(str, PurePosixPath(folder).parents))]
    outermost = [folder for folder in outermost if not is_hidden(folder)] or outermost
    if len(outermost) == 1:
        return folders[outermost[0]]
    if not outermost:
        raise InputError(f"Each of these is a component, or is referred to by another: {_listed(readable)}.")
    raise InputError(
        f"There are several kustomizations to build: {_listed(outermost)}. Choose one by giving its folder to the "
        "leastwise command, which brings its bases along, or as the path of a Git source."
    )


def _listed(paths: list[str]) -> str:
    more = f" and {len(paths) - _LISTED:,} more" if len(paths) > _LISTED else ""
    return ", ".join(paths[:_LISTED]) + more
