"""Fetches what a declaration names as its source, with the user's own logins."""

import base64
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from controlplane.cli.images import is_image
from extensions.bundles.files import Files, digest_of, read_archive, read_path
from extensions.catalogs.graph import Graph
from extensions.catalogs.model import Entry, Inline, Package, Problem
from extensions.catalogs.reading import read_catalog
from extensions.catalogs.resolution import resolve
from extensions.catalogs.versions import Version, is_one_version, parse_chart_range, parse_user_range
from extensions.charts.index import ChartVersion
from extensions.errors import InputError
from extensions.gitops.declared import Declared, Spec
from extensions.ingest.artifacts import PULL_SECONDS, fresh, naming
from extensions.ingest.charts import chart_reference, choose_version, fetch_chart, list_charts
from extensions.ingest.dependencies import completed
from extensions.ingest.git import fetch_git
from extensions.ingest.images import pull_bundle, pull_catalog
from extensions.ingest.unpacking import unpack_upload
from extensions.registry.access import RegistryAccess
from extensions.registry.images import pull
from extensions.registry.references import DIGEST
from extensions.registry.repository import Repository
from extensions.registry.transport import Deadline
from extensions.registry.urls import OCI, check_git_url, check_repository_url


class Fetched(NamedTuple):
    files: Files
    origin: str  # in words
    signed_as: str = ""  # its reference by digest, where it comes from a registry
    is_inline: bool = False  # a catalog carries it


class Offer(NamedTuple):
    """One version that the declaration allows."""

    version: str
    fetch: Callable[[], Fetched]


@dataclass(frozen=True)
class Sources:
    access: RegistryAccess
    copy: Path | None = None  # stands for the source, on the user's word
    catalog: Path | None = None

    def offers(self, declared: Declared) -> list[Offer]:
        """The best first, and at least one."""
        source = declared.spec["source"]
        if "bundle" in source:
            return [Offer("", partial(self._uploaded, source["bundle"], declared))]
        if copy := self.copy:
            return [Offer("", lambda: Fetched(self._completed(read_path(copy)), f"the local copy {copy}"))]
        if "image" in source:
            return [Offer("", partial(self._image, source["image"]))]
        if "git" in source:
            return [Offer("", partial(self._git, source))]
        if "chart" in source:
            return [Offer(version, partial(self._chart, source, version)) for version in self._chart_versions(source)]
        return self._of_catalog(source, declared.catalogs)

    def _uploaded(self, reference: str, declared: Declared) -> Fetched:
        """The reference is a digest, or the name of a Bundle among the declarations."""
        named = declared.bundles.get(reference)
        digest = reference if named is None else named.get("digest", "")
        for name, spec in declared.bundles.items():
            if "content" in spec and not self.copy and (named is None or spec is named):
                files = read_archive(_content(spec, f"Bundle {name}"), spec.get("filename", name))
                if digest in ("", digest_of(files)):
                    return Fetched(self._completed(files), f"the Bundle {name}, {digest_of(files)}")
        if not self.copy:
            raise InputError(f"No Bundle among the declarations has the files of {reference}. Name them with --source.")
        files = read_path(self.copy)
        if DIGEST.fullmatch(digest) and digest_of(files) != digest:
            raise InputError(f"{self.copy}: has the digest {digest_of(files)}, and the declaration names {digest}.")
        return Fetched(self._completed(files), f"the local copy {self.copy}, {digest_of(files)}")

    def _completed(self, files: Files) -> Files:
        return completed(files, self.access, Deadline(PULL_SECONDS))

    def _image(self, image: str) -> Fetched:
        files, pinned = pull_bundle(image, self.access)
        return Fetched(files, pinned, pinned)

    def _git(self, source: Spec) -> Fetched:
        check_git_url(source["git"])
        wanted = source["git"], source.get("ref", ""), source.get("path", "")
        found = fetch_git(*wanted, self.access, Deadline(PULL_SECONDS))
        return Fetched(fresh(found), found.pinned)

    def _chart(self, source: Spec, version: str) -> Fetched:
        found = fetch_chart(source["repository"], source["chart"], version, self.access, Deadline(PULL_SECONDS))
        signed_as = found.pinned if found.pinned.startswith(OCI) else ""
        return Fetched(self._completed(fresh(found)), found.pinned, signed_as)

    def _chart_versions(self, source: Spec) -> list[str]:
        repository, chart, wanted = source["repository"], source["chart"], source.get("version", "")
        if is_one_version(wanted):
            return [wanted]
        check_repository_url(repository)
        if repository.startswith(OCI):
            tags = pull(chart_reference(repository, chart), self.access, PULL_SECONDS, Repository.tags)
            texts = (tag.replace("_", "+") for tag in tags)
            offered = [ChartVersion(chart, text) for text in texts if text == wanted or is_one_version(text)]
        else:
            offered = [each for each in list_charts(repository, self.access) if each.name == chart]
        with naming(repository):
            if (best := choose_version(chart, offered, wanted)[0].version) == wanted:
                return [best]
        within = parse_chart_range(wanted or "*")
        versions = {version for each in offered if (version := Version.of_chart(each.version)) and version in within}
        return [version.text for version in sorted(versions, reverse=True)]

    def _of_catalog(self, source: Spec, catalogs: dict[str, Spec]) -> list[Offer]:
        package, inline = self._package(source, catalogs)
        channels, wanted = source.get("channels") or [package.default_channel], source.get("version", "")
        resolve(package, channels=source.get("channels", ()), version=wanted)  # it says why where there is none
        graph = Graph(package, (package.channels[name] for name in channels))
        entries = (each for each in graph.entries if not wanted or graph.version(each) in parse_user_range(wanted))
        return [Offer(entry.version, partial(self._entry, entry, inline)) for entry in entries]

    def _entry(self, entry: Entry, inline: dict[str, Files]) -> Fetched:
        if entry.image:
            return self._image(entry.image)
        if entry.name not in inline:
            raise InputError(f"The catalog has neither an image nor manifests for {entry.name}.")
        return Fetched(inline[entry.name], entry.name, is_inline=True)

    def _package(self, source: Spec, catalogs: dict[str, Spec]) -> tuple[Package, dict[str, Files]]:
        """From the catalog of the highest priority that has it."""
        name, named = source["package"], source.get("catalog")
        fitting = {key: spec for key, spec in catalogs.items() if named in (None, "", key)}
        if self.catalog:
            fitting = {str(self.catalog): {}}
        if not fitting:
            lack = f"The Catalog {named} is not" if named else "No Catalog is"
            raise InputError(f"{lack} among the declarations. Add it with -f, or name a copy with --catalog.")
        found: dict[str, tuple[Package, dict[str, Files]]] = {}
        for priority in sorted({spec.get("priority", 0) for spec in fitting.values()}, reverse=True):
            for key, spec in fitting.items():
                if spec.get("priority", 0) == priority:
                    with self._on_disk(key, spec) as path:
                        found |= {key: read} if (read := _read_package(path, name)) else {}
            if len(found) > 1:
                tie = f"{' and '.join(found)} have {name} at the same priority."
                raise InputError(f"{tie} Name one as the source's catalog.")
            if found:
                return next(iter(found.values()))
        raise InputError(f"The package {name} is not in {' or '.join(fitting)}.")

    @contextmanager
    def _on_disk(self, name: str, spec: Spec) -> Iterator[Path]:
        if self.catalog and not is_image(self.catalog):
            yield self.catalog
            return
        with TemporaryDirectory(prefix="leastwise-catalog-") as folder:
            if image := self.catalog.as_posix() if self.catalog else spec.get("image"):
                pull_catalog(image, self.access, Path(folder))
            elif "content" in spec:
                unpack_upload(io.BytesIO(_content(spec, f"Catalog {name}")), spec.get("filename", name), Path(folder))
            else:
                raise InputError(f"The Catalog {name} has no image or path. Name its image or a copy with --catalog.")
            yield Path(folder)


def _read_package(catalog: Path, name: str) -> tuple[Package, dict[str, Files]] | None:
    inline: dict[str, Files] = {}
    for found in read_catalog(catalog):
        if isinstance(found, Package) and found.name == name:
            return found, inline
        if isinstance(found, Inline) and found.package == name:
            inline[found.entry] = found.files
        elif isinstance(found, Problem) and found.package == name:
            raise InputError(str(found))
    return None


def _content(spec: Spec, what: str) -> bytes:
    try:
        return base64.b64decode("".join(spec["content"].split()), validate=True)
    except ValueError:
        raise InputError(f"{what}: its content must be base64.") from None
