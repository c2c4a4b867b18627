"""A small client for Leastwise's own REST API."""

from typing import Any

import urllib3

from controlplane.local.errors import StartError


class RestClient:
    def __init__(self, url: str, token: str) -> None:
        self._root = f"{url}/api/v1/"
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        self._pool = urllib3.PoolManager(headers=headers, timeout=60, retries=False)

    def request(self, method: str, path: str, body: Any = None, file: bytes | None = None) -> tuple[int, Any]:
        # The server closes idle connections, and a request that races with that could not safely be repeated.
        headers = {**self._pool.headers, "Connection": "close"}
        content = {"json": body} if file is None else {"fields": {**(body or {}), "file": ("upload.tar.gz", file)}}
        reply = self._pool.request(method, self._root + path, headers=headers, **content)
        return reply.status, reply.json() if reply.data.startswith((b"{", b"[")) else reply.data.decode()

    def call(self, method: str, path: str, body: Any = None, file: bytes | None = None) -> Any:
        status, reply = self.request(method, path, body, file)
        if status >= 300:
            raise StartError(f"Leastwise answered {method} {path} with {status}: {str(reply)[:500]}")
        return reply
