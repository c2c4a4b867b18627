"""A stand-in for a Git server on loopback, which passes git's requests on through our own connections.

So git dials nothing else and never holds the login, and the address guard, the proxy, the team's authority and the
limits hold for it as for any other pull.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from urllib3 import BaseHTTPResponse

from extensions.archives import MIB
from extensions.registry.errors import RegistryError
from extensions.registry.transport import discard
from extensions.registry.urls import Site, shown

MAX_DOWNLOAD_BYTES = 256 * MIB

_REFS, _PACK = "/info/refs", "/git-upload-pack"
_SERVICE = "?service=git-upload-pack"
_PASSED_ON = ("Accept", "Content-Encoding", "Content-Type", "Git-Protocol", "User-Agent")


class Relay(ThreadingHTTPServer):
    def __init__(self, site: Site) -> None:
        super().__init__(("127.0.0.1", 0), _Request)
        self.site, self.upstream = site, site.url
        self.secret = f"/{secrets.token_hex()}"  # other users of this machine can reach the port
        self.failure: RegistryError | None = None  # which git would report only as a broken connection

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{self.secret}"


@contextmanager
def relaying(site: Site) -> Iterator[Relay]:
    with Relay(site) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), name="git-relay", daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()


class _Request(BaseHTTPRequestHandler):
    server: Relay
    timeout = 60

    def do_GET(self) -> None:
        self._relay(_REFS + _SERVICE)

    def do_POST(self) -> None:
        self._relay(_PACK)

    def log_message(self, *_: object) -> None:
        """The path is a secret."""

    def _relay(self, path: str) -> None:
        if not secrets.compare_digest(self.path.encode(), (self.server.secret + path).encode()):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            response = self._ask(path)
            chunks = self.server.site.transport.chunks(response, MAX_DOWNLOAD_BYTES, "the commit")
            with closing(chunks), suppress(OSError):  # git has gone, and says why itself
                self.send_response(HTTPStatus.OK)
                for name in filter(response.headers.__contains__, ("Content-Type", "Content-Encoding")):
                    self.send_header(name, response.headers[name])
                self.end_headers()
                for chunk in chunks:
                    self.wfile.write(chunk)
        except RegistryError as error:
            self.server.failure = error

    def _ask(self, path: str) -> BaseHTTPResponse:
        relay, headers = self.server, {name: self.headers[name] for name in _PASSED_ON if name in self.headers}
        if path == _PACK:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return relay.site.send("POST", relay.upstream + path, headers, body)[0]
        response, answered_by = relay.site.send("GET", relay.site.url + path, headers)
        relay.upstream = shown(answered_by).removesuffix(_REFS)  # as git does, when a repository has moved
        if not response.headers.get("Content-Type", "").startswith("application/x-git-upload-pack"):
            discard(response)
            raise RegistryError("it does not answer as a Git server does. Give the URL that `git clone` takes.")
        return response
