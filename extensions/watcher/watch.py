"""One watch, on a thread of its own. It reports what it sees, and never touches the database."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from enum import Enum, auto

from extensions.kube.errors import ForbiddenError, KubeError
from extensions.kube.installer import InstallerClient
from extensions.kube.streams import SilentError, WatchStream
from extensions.manifests.objects import OWNER_LABEL
from extensions.models import Cluster
from extensions.models.jobs import BackOff
from extensions.watcher.sightings import Sighting
from extensions.watcher.targets import WatchTarget

log = logging.getLogger(__name__)

LIFETIME_SECONDS = 300  # rights are checked only when a watch opens
SILENCE_SECONDS = 90  # bookmarks come once a minute at best, and may never come
MANY_WATCHES = 500  # with more, to replace each quiet one early would take a tenth of a core
PATIENCE_SECONDS = 10  # a shorter gap is not worth a pass, since the next list covers it
RECONNECT_SECONDS = (0.25, 15)
ASK_AGAIN_SECONDS = (2, 300)
LISTS_AT_ONCE = 8


class Standing(Enum):
    STARTING = auto()
    OPEN = auto()
    DENIED = auto()
    DOWN = auto()


@dataclass
class Link:
    """What the watches of one cluster share."""

    cluster: Cluster
    report: Callable[[Sighting], None]
    plan_is_stale: threading.Event = field(default_factory=threading.Event)
    turn_to_list: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(LISTS_AT_ONCE))
    watches: int = 0

    @property
    def silence_seconds(self) -> float:
        return SILENCE_SECONDS if self.watches <= MANY_WATCHES else LIFETIME_SECONDS + PATIENCE_SECONDS


class Watch:
    """A denied watch holds no thread, so only the budget bounds their number. `tend` asks again."""

    def __init__(self, link: Link, target: WatchTarget) -> None:
        self.standing = Standing.STARTING
        self.trouble = "The API server has not answered."
        self._link, self._target = link, target
        self._failing_since: float | None = time.monotonic()
        self._failures = 0
        self._ask_again_at: float | None = None
        self._client: InstallerClient | None = None
        self._stream: WatchStream | None = None
        self._stopped = threading.Event()

    def start(self) -> None:
        self._ask_again_at = None
        threading.Thread(target=self._run, name="watch", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        if stream := self._stream:
            stream.interrupt()

    def tend(self, now: float) -> None:
        if (due := self._ask_again_at) is not None and now >= due:
            self.start()
        since = self._failing_since
        if since is not None and now - since > PATIENCE_SECONDS and self.standing != Standing.DENIED:
            self._stand(Standing.DOWN)
            if self._failing_since is None:  # it opened at this very moment
                self._stand(Standing.OPEN)

    def hurry(self) -> None:
        """The account's rights have changed, so a denial may no longer hold."""
        self._failures = 0
        if self._ask_again_at is not None:
            self._ask_again_at = 0

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._list_and_follow()
            except ForbiddenError:
                self._stand(Standing.DENIED)
            except KubeError as error:
                self.trouble = str(error)
            except Exception as error:
                log.exception("A watch failed.", extra={"cluster": self._link.cluster.name})
                self.trouble = f"It ended with an unexpected {type(error).__name__}."
            self._client = self._stream = None  # and with them, the connection
            self._failing_since = self._failing_since or time.monotonic()
            if self.standing == Standing.DENIED:
                self._ask_again_at = time.monotonic() + self._back_off(BackOff(*ASK_AGAIN_SECONDS))
                return
            self._stopped.wait(self._back_off(BackOff(*RECONNECT_SECONDS)))

    def _list_and_follow(self) -> None:
        """Every failure leads back here, and the list shows whatever happened in the gap."""
        with self._link.turn_to_list:
            if self._stopped.is_set():
                return
            version = self._list()
        fell_silent = False
        while not self._stopped.is_set():
            opened = time.monotonic()
            try:
                version, fell_silent = self._follow(version, after_silence=fell_silent)
            finally:
                if self.standing == Standing.OPEN and time.monotonic() - opened > PATIENCE_SECONDS:
                    self._failures = 0
            self._stopped.wait(opened + 1 - time.monotonic())  # a server may end each watch at once

    def _list(self) -> str:
        versions, version = self._installer().versions(self._target.locator, OWNER_LABEL)
        name = self._target.locator.name
        self._report({name: versions.get(name)} if name else {**versions}, is_whole_kind=not name)
        return version

    def _follow(self, version: str, *, after_silence: bool) -> tuple[str, bool]:
        """The version to go on from, and whether the stream fell silent.

        A quiet stream looks like a dead one. So the next asks the server to end it in good time, and only if that
        does not happen is silence a fault.
        """
        # The first may end at any time, which spreads the renewals of watches that began together.
        lifetime = _jittered(LIFETIME_SECONDS, least=0.8 if self._stream else 0.1)
        seconds = math.ceil(_jittered(SILENCE_SECONDS * 0.8) if after_silence else lifetime)
        locator, silence = self._target.locator, self._link.silence_seconds
        stream = self._installer().watch(locator, OWNER_LABEL, version, seconds=seconds, silence=silence)
        with closing(stream):
            self._stream, self._failing_since = stream, None
            self._stand(Standing.OPEN)
            if self._stopped.is_set():  # `stop` came before there was a stream to interrupt
                return version, False
            try:
                for event in stream:
                    version = event.version
                    if event.type != "BOOKMARK":
                        self._report({event.name: None if event.type == "DELETED" else version})
            except SilentError:
                if after_silence:
                    raise
                return version, True
        return version, False

    def _installer(self) -> InstallerClient:
        endpoint = self._link.cluster.endpoint()  # each time, since the token of an in-cluster connection rotates
        if not self._client or self._client.endpoint != endpoint:
            self._client = InstallerClient(endpoint, self._target.account)
        return self._client

    def _report(self, versions: dict[str, str | None], *, is_whole_kind: bool = False) -> None:
        self._link.report(Sighting(self._link.cluster.pk, self._target, versions, is_whole_kind))

    def _stand(self, standing: Standing) -> None:
        if standing != self.standing:
            self.standing = standing
            self._link.plan_is_stale.set()

    def _back_off(self, back_off: BackOff) -> float:
        self._failures += 1
        return _jittered(back_off.after(self._failures).total_seconds())


def _jittered(seconds: float, least: float = 0.6) -> float:
    """Watches that began together should not stay in step."""
    return seconds * random.uniform(least, 1)  # noqa: S311
