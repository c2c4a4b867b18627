"""Which server the client talks to, and with which token."""

import ipaddress
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from controlplane.cli.terminal import Failure
from controlplane.local.host import default_data_dir, write_private

SERVER, TOKEN = "LEASTWISE_SERVER", "LEASTWISE_TOKEN"


@dataclass(frozen=True)
class Login:
    url: str
    token: str = field(repr=False)

    @classmethod
    def checked(cls, url: str, token: str) -> "Login":
        url, token = server_url(url), token.strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise Failure("That is not an API token: it is empty, or holds spaces or characters beyond ASCII.")
        return cls(url, token)


def server_url(text: str) -> str:
    """The address without the API's own path. One that would expose the token is refused."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"//{text}")
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise Failure("The server's address is not a URL such as https://leastwise.example.com.") from None
    if not host or parts.scheme not in ("", "http", "https") or "@" in parts.netloc or parts.query:
        raise Failure("The server's address must be an http or https URL, with no user, password or query.")
    scheme = parts.scheme or ("http" if _is_loopback(host) else "https")
    if scheme == "http" and not _is_loopback(host):
        raise Failure(f"Plain http would show the token to the network on its way to {host}. Use https.")
    return f"{scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def login_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "leastwise" / "login.json"


def current_login() -> Login:
    server, token = os.environ.get(SERVER), os.environ.get(TOKEN)
    if server and token:
        return Login.checked(server, token)
    if server or token:  # Filling in the other half could send a token to a server that it was not meant for.
        raise Failure(f"{SERVER if server else TOKEN} is set, but {TOKEN if server else SERVER} is not. Set both.")
    for path in (login_file(), default_data_dir() / "access.json"):
        if login := read_login(path):
            return login
    raise Failure(f"You are not logged in. Run `leastwise login URL`, or set {SERVER} and {TOKEN}.")


def read_login(path: Path) -> Login | None:
    """Reads what `login` saved, or the access.json of `up`. None if there is no such file."""
    try:
        saved = json.loads(path.read_bytes())
        return Login.checked(saved["url"], saved["token"])
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Failure(f"{path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Failure(f"{path} is damaged. Run `leastwise login` again.") from None


def save_login(login: Login) -> Path:
    path = login_file()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(path, json.dumps({"url": login.url, "token": login.token}, indent=2) + "\n")
    except OSError as error:
        raise Failure(f"{path}: {error.strerror}.") from error
    return path


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
