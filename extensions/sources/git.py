"""A folder in a Git repository, read over HTTPS with the credentials of the installer's teams."""

from collections.abc import Mapping
from typing import Any

from extensions.errors import InputError
from extensions.models.declaration import Property
from extensions.registry.git import COMMIT, check_ref
from extensions.registry.urls import check_git_url
from extensions.sources.base import TEXT, URL, Choice
from extensions.sources.followed import FollowedSource


def check_path(path: str) -> None:
    if ".." in path.split("/") or "\\" in path or not path.isprintable():
        raise InputError("A path starts at the top of the repository, has / between its parts, and has no '..'.")


class GitSource(FollowedSource):
    title = "A folder in Git"
    properties = (
        Property(
            "git",
            URL | {"description": "A Git repository, as `https://…`."},
            check=check_git_url,
            label="Git URL",
            help="As https://git.example.com/team/addons.git, with no login in it.",
        ),
        Property(
            "ref",
            TEXT | {"description": "A branch, which is followed, or a tag or a commit. With none, the default branch."},
            check=check_ref,
        ),
        Property(
            "path",
            TEXT
            | {"description": "The folder with the chart, kustomization, bundle or manifests. With none, the top."},
            check=check_path,
        ),
    )

    def reference(self, declared: Mapping[str, Any]) -> str:
        words = {"git": "", "ref": " at ", "path": ", in "}
        return "".join(word + declared[name] for name, word in words.items() if name in declared)

    def is_pinned(self, declared: Mapping[str, Any]) -> bool:
        return bool(COMMIT.fullmatch(declared.get("ref", "")))

    def is_exact(self, declared: Mapping[str, Any]) -> bool:
        return self.is_pinned(declared)

    def exact(self, declared: Mapping[str, Any], choice: Choice) -> dict[str, Any]:
        return {**declared, "ref": choice.image.rpartition("@")[2]}
