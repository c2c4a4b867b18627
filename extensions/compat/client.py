"""The second REST client, and the offline commands' own way to render."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from controlplane import offline
from controlplane.cli.logins import Login
from controlplane.cli.offline import print_warning, read_bundle, read_config
from controlplane.cli.remote import Client, Query
from controlplane.local.host import StartError
from extensions.bundles.model import Rendered, RenderOptions


class RestClient(Client):
    def __init__(self, url: str, token: str) -> None:
        super().__init__(Login(url, token), timeout=60)

    def request(self, method: str, path: str, body: Any = None, file: bytes | None = None) -> tuple[int, Any]:
        content = {"json": body} if file is None else {"fields": {**(body or {}), "file": ("upload.tar.gz", file)}}
        reply = self.send(method, path, **content)
        return reply.status, reply.json() if reply.data.startswith((b"{", b"[")) else reply.data.decode()

    def call(  # type: ignore[override]
        self, method: str, path: str, body: Any = None, file: bytes | None = None, query: Query | None = None
    ) -> Any:
        if query:  # from `rows`, when `load_examples` is handed one of these
            return super().call(method, path, body, query)
        status, reply = self.request(method, path, body, file)
        if status >= 300:
            raise StartError(f"Leastwise answered {method} {path} with {status}: {str(reply)[:500]}")
        return reply


def render_bundle(
    bundle: Path, namespace: str, name: str | None, watch_namespaces: Iterable[str], config: Path | None
) -> tuple[RenderOptions, Rendered]:
    settings = read_config(config) if config else None
    loaded, options = offline.load(read_bundle(bundle), namespace, name, watch_namespaces, settings)
    return options, offline.render_loaded(loaded, options, print_warning)
