"""Reads one commit with the real `git`. Nothing is checked out, so no hook, filter or submodule can run."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from extensions.errors import InputError, printable
from extensions.programs import GIT
from extensions.programs.conda import StartError
from extensions.programs.confinement import Finished, LimitError, Limits, run_confined, scratch_folder
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError, quoted
from extensions.registry.relay import MAX_DOWNLOAD_BYTES, Relay, relaying
from extensions.registry.transport import Deadline
from extensions.registry.urls import Site

COMMIT = re.compile(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}")
HEAD, BRANCHES, TAGS = "HEAD", "refs/heads/", "refs/tags/"
MAX_ENTRIES = 250_000
SHORT_HASH = 12

_CPU_SECONDS = 120
_LONGEST_WORDS = 100
_MAX_LISTING_BYTES = MAX_DOWNLOAD_BYTES // 4
_NOT_A_REF = re.compile(r"^[-/+]|[\s~^:?*\[\\]|\.\.|@\{|//|[/.]$")
_ENVIRONMENT = {
    "GIT_DIR": "repository",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ALLOW_PROTOCOL": "http",
    "GIT_TERMINAL_PROMPT": "0",
}
_CONFIG = {
    "core.bigFileThreshold": "16m",
    "fetch.unpackLimit": "1",  # one pack, whose size is bounded, and not a file for each object
    "gc.auto": "0",
    "http.followRedirects": "false",
    "maintenance.auto": "false",
    "pack.threads": "1",
}


class Ref(NamedTuple):
    name: str  # in full, such as refs/heads/main; or HEAD; or the commit itself
    commit: str


class Commit(NamedTuple):
    hash: str
    author: str
    email: str
    subject: str


class TreeEntry(NamedTuple):
    mode: str
    oid: str
    size: int


def check_ref(ref: str) -> None:
    if _NOT_A_REF.search(ref) or not ref.isprintable():
        raise InputError("A ref is the name of a branch or a tag, or a commit's full hash.")


class Remote:
    def __init__(self, relay: Relay, folder: Path) -> None:
        self._relay, self._folder = relay, folder

    def find(self, ref: str) -> Ref | None:
        """A tag comes before a branch of the same name, as for git."""
        if COMMIT.fullmatch(ref):
            return Ref(ref.lower(), ref.lower())
        names = [ref] if ref == HEAD or ref.startswith("refs/") else [TAGS + ref, BRANCHES + ref]
        only = ["--tags", "--heads"] if names[0].startswith((TAGS, BRANCHES)) else []  # spares each pull request's
        listed = self._output("ls-remote", *only, "origin", *names, *(f"{name}^{{}}" for name in names))
        commits = {line.partition("\t")[2]: line.partition("\t")[0] for line in os.fsdecode(listed).splitlines()}
        return next((Ref(name, commits.get(f"{name}^{{}}", commits[name])) for name in names if name in commits), None)

    def fetch(self, ref: Ref) -> str:
        """The commit that came, without its history. A branch may have moved on. Empty where the server has none."""
        self._output("init", "--bare", "--template=", f"--object-format={'sha256' if ref.commit[40:] else 'sha1'}")
        fetched = self._run(["fetch", "--quiet", "--depth=1", "--no-tags", "origin", ref.name], MAX_DOWNLOAD_BYTES)
        if fetched.returncode and re.search("not our ref|unadvertised object|find remote ref", fetched.stderr):
            return ""
        self._checked(fetched)
        return self._output("rev-parse", "--verify", "FETCH_HEAD^{commit}").decode().strip()

    def describe(self, commit: str) -> Commit:
        said = self._output("log", "-1", "--no-show-signature", "--format=%an%x00%ae%x00%s", commit)
        words = said.decode(errors="replace").rstrip("\n").split("\0")
        return Commit(commit, *(printable(text[:_LONGEST_WORDS]) for text in words[:3]))

    def entries(self, commit: str) -> dict[str, TreeEntry]:
        """Its files, links and submodules, by path."""
        listed = self._output("ls-tree", "-r", "-l", "-z", commit)
        if listed.count(0) > MAX_ENTRIES:
            raise InputError(f"the commit holds more than {MAX_ENTRIES:,} files.")
        entries = {}
        for line in listed.split(b"\0")[:-1]:
            facts, _, path = line.decode(errors="surrogateescape").partition("\t")
            mode, _, oid, size = facts.split()
            entries[path] = TreeEntry(mode, oid, int(size) if size.isdigit() else 0)
        return entries

    def contents(self, entries: Sequence[TreeEntry]) -> list[bytes]:
        asked = "".join(f"{entry.oid}\n" for entry in entries).encode()
        answer = io.BytesIO(self._output("cat-file", "--batch", stdin=asked) if asked else b"")
        contents = []
        for entry in entries:
            answer.readline()
            contents.append(answer.read(entry.size + 1)[:-1])
        return contents

    def _output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return self._checked(self._run(arguments, _MAX_LISTING_BYTES, stdin))

    def _run(self, arguments: Sequence[str], most_bytes: int, stdin: bytes = b"") -> Finished:
        config = _CONFIG | {"remote.origin.url": self._relay.url}  # a command line would show its secret to everyone
        environment = _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(config))}
        for number, (key, value) in enumerate(config.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        limits = Limits(_CPU_SECONDS, round(self._relay.site.transport.deadline.seconds_left), output=most_bytes)
        try:
            return run_confined(
                GIT, arguments, folder=self._folder, stdin=stdin, environment=environment, limits=limits
            )
        except (LimitError, StartError) as error:
            raise self._relay.failure or RegistryError(*error.problems) from None

    def _checked(self, finished: Finished) -> bytes:
        if self._relay.failure:
            raise self._relay.failure
        if finished.returncode:
            # Not what the server had to say, which could repeat a credential.
            causes = re.findall(r"^fatal: (?!remote error)([^':\n]*)", finished.stderr, re.MULTILINE)
            raise RegistryError(f"git could not read it{f' ({quoted(causes[0].strip())})' if causes else ''}.")
        return finished.stdout


@contextmanager
def opened(url: str, access: RegistryAccess, deadline: Deadline) -> Iterator[Remote]:
    with closing(Site(url, access, deadline)) as site, relaying(site) as relay, scratch_folder({}) as folder:
        yield Remote(relay, folder)
