"""How the provider's certificate is judged."""

from typing import Any

from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context

from extensions.net.pools import verifying_alike


class TlsAdapter(HTTPAdapter):
    """The context starts with no authority, and requests adds its own or those of REQUESTS_CA_BUNDLE."""

    def __init__(self) -> None:
        super().__init__()
        self._context = verifying_alike(create_urllib3_context())

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, options = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**options, "ssl_context": self._context}
