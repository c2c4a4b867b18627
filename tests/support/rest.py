"""The REST client as tests and benchmarks want it: it shows every status, and never waits or repeats."""

from controlplane.cli.logins import Login
from controlplane.cli.remote import Client


class RestClient:
    def __init__(self, url, token):
        self._client = Client(Login(url, token), timeout=60)

    def request(self, method, path, body=None, file=None):
        content = {"json": body} if file is None else {"fields": {**(body or {}), "file": ("upload.tar.gz", file)}}
        reply = self._client.send(method, path, **content)
        return reply.status, reply.json() if reply.data.startswith((b"{", b"[")) else reply.data.decode()

    def call(self, method, path, body=None, file=None):
        status, reply = self.request(method, path, body, file)
        assert status < 300, f"Leastwise answered {method} {path} with {status}: {str(reply)[:500]}"
        return reply
