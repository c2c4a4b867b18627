"""Takes a chart, a kustomization, an operator's bundle or plain manifests out of a folder in Git."""

import posixpath
import re

from extensions.bundles.files import KUSTOMIZATION_NAMES, Files, read_archive
from extensions.bundles.helm.chart import MAX_NESTING, METADATA, is_chart
from extensions.bundles.helm.ignoring import HELM_IGNORE, ignored_by
from extensions.bundles.kustomize import rooted
from extensions.bundles.registry_v1.schemas import ANNOTATIONS
from extensions.errors import InputError
from extensions.ingest.artifacts import Artifact, NoVersionError, naming
from extensions.ingest.dependencies import completed
from extensions.ingest.trees import Tree
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError, quoted
from extensions.registry.git import BRANCHES, COMMIT, HEAD, SHORT_HASH, TAGS, Ref, opened
from extensions.registry.transport import Deadline


def fetch_git(
    url: str, ref: str, path: str, access: RegistryAccess, deadline: Deadline, known: Artifact | None = None
) -> Artifact:
    """With no `ref`, the remote's HEAD. Where the commit is `known`, only the refs are read."""
    with naming(url, RegistryError), opened(url, access, deadline) as remote:
        found = remote.find(ref or HEAD)
        if found and known and known.pinned == f"{url}@{found.commit}":
            return _artifact(None, url, found)
        if not found or not (commit := remote.fetch(found)):
            raise NoVersionError(absence(ref))
        tree = Tree(remote.entries(commit), remote.contents)
        folder = posixpath.normpath(f"/{path}").strip("/")
        return _artifact(_bundle_at(tree, folder, access, deadline), url, found._replace(commit=commit))


def _artifact(files: Files | None, url: str, ref: Ref) -> Artifact:
    is_commit, short = ref.name == ref.commit, ref.commit[:SHORT_HASH]
    named = ref.name.replace(BRANCHES, "The branch ", 1).replace(TAGS, "The tag ", 1)
    explanation = f"{short} is the commit that is asked for." if is_commit else f"{named} is at the commit {short}."
    moves = not (is_commit or ref.name.startswith(TAGS))
    return Artifact(files, f"{url}@{ref.commit}", short, [explanation], moves)


def absence(ref: str) -> str:
    if not ref:
        return "it is empty, or has no default branch. Name one as the source's ref."
    if COMMIT.fullmatch(ref):
        return f"it has no commit {ref}, or hands out only those of branches and tags."
    hint = " Give a commit's hash in full." if re.fullmatch("[0-9a-f]{4,}", ref) else ""
    return f"it has no branch or tag {ref}.{hint}"


def _bundle_at(tree: Tree, folder: str, access: RegistryAccess, deadline: Deadline) -> Files:
    def has(name: str) -> bool:
        return posixpath.join(folder, name) in tree

    if folder in tree:  # one manifest, or a packaged chart
        return completed(read_archive(tree[folder], folder), access, deadline)
    if not tree.is_folder(folder):
        raise InputError(f"the commit has no folder {quoted(folder)}.")
    if has(METADATA) and is_chart({METADATA: tree[posixpath.join(folder, METADATA)]}):
        return _Charts(tree, access, deadline).at(folder)
    if has(ANNOTATIONS):
        return tree.files_under(folder, lambda path: not path.startswith(("manifests/", "metadata/")))
    if any(map(has, KUSTOMIZATION_NAMES)):
        return rooted(tree, folder)
    return tree.files_under(folder, lambda path: posixpath.basename(path.rstrip("/")).startswith("."))


class _Charts:
    """The charts of one commit, which may depend on each other by file://."""

    def __init__(self, tree: Tree, access: RegistryAccess, deadline: Deadline) -> None:
        self._tree, self._access, self._deadline = tree, access, deadline

    def at(self, path: str, dependents: tuple[str, ...] = ()) -> Files:
        folder, fault = self._tree.resolve(path) or (path, "")
        if fault or posixpath.join(folder, METADATA) not in self._tree:
            raise InputError(f"{quoted(path)} {fault or 'is not a folder with a chart'}.")
        if folder in dependents:
            raise InputError(f"the chart in {quoted(folder)} depends on itself.")
        if len(dependents) >= MAX_NESTING:
            raise InputError(f"subcharts are nested more than {MAX_NESTING} deep.")

        def neighbour(relative: str) -> Files:
            if relative.startswith("/"):
                raise InputError(f"{quoted(relative)} leads out of the repository.")
            return self.at(posixpath.join(folder, relative), (*dependents, folder))

        files = self._tree.files_under(folder, ignored_by(self._tree.get(posixpath.join(folder, HELM_IGNORE), b"")))
        return completed(files, self._access, self._deadline, neighbour)
