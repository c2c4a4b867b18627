"""Reads settings from the environment. An error names the variable and the cause, and never quotes a secret."""

from __future__ import annotations

import builtins
import os
import re
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import environ
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured
from redis.connection import parse_url

from extensions.errors import InputError

Text = str  # `Environment` has methods named after the built-in types

FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
SIGNING_KEY_LENGTH = 50  # what `check --deploy` asks for
DISTINCT_CHARACTERS = 5

PACKAGE = Path(__file__).resolve().parent


class SettingError(ImproperlyConfigured, InputError):
    """Also an `InputError`, which the command line prints without a traceback."""


class Environment:
    """An empty variable counts as unset, since charts and Compose files pass on those that nobody filled in."""

    def load_file(self, name: Text) -> None:
        """Take what is still unset from the file that this variable names."""
        if path := self.str(name):
            _read_file(name, path)  # django-environ passes over a missing file in silence
            environ.Env.read_env(path)

    def str(self, name: Text, default: Text = "") -> Text:
        return os.environ.get(name, "").strip() or default

    def bool(self, name: Text, default: builtins.bool) -> builtins.bool:
        if (value := FLAGS.get(self.str(name, Text(default)).lower())) is None:
            raise SettingError(f"{name} must be true or false.")
        return value

    def int(
        self, name: Text, default: builtins.int, *, least: builtins.int = 0, most: builtins.int = 100_000
    ) -> builtins.int:
        value = self.str(name, Text(default))
        if not (re.fullmatch("[0-9]{1,18}", value) and least <= int(value) <= most):
            raise SettingError(f"{name} must be a whole number from {least} to {most}.")
        return int(value)

    def choice(self, name: Text, *choices: Text) -> Text:
        if (value := self.str(name)) and value not in choices:
            raise SettingError(f"{name} must be {' or '.join(choices)}.")
        return value

    def list(self, name: Text, default: builtins.list[Text] | None = None) -> builtins.list[Text]:
        return _items(self.str(name)) or default or []

    def pairs(self, name: Text) -> builtins.list[tuple[Text, Text]]:
        pairs = [(left.strip(), right.strip()) for left, _, right in (item.rpartition("=") for item in self.list(name))]
        if not all(left and right for left, right in pairs):
            raise SettingError(f"{name} must be a comma-separated list of pairs such as a=b.")
        return pairs

    def origin(self, name: Text, default: Text) -> Text:
        value = self.str(name, default).rstrip("/")
        if not _is_web_address(value) or urlsplit(value).path:
            raise SettingError(f"{name} must be an address with no path, such as https://leastwise.example.com.")
        return urlsplit(value).geturl()

    def issuer(self, name: Text) -> Text:
        value = self.str(name)
        if value and not (_is_web_address(value) and is_confidential(value) and len(value) <= 200):
            raise SettingError(f"{name} must be an https address of at most 200 characters, with no query.")
        return value

    def require_together(self, **values: Text) -> None:
        if any(values.values()) and (missing := [name for name, value in values.items() if not value]):
            raise SettingError(f"{missing[0]} is not set. These go together: {', '.join(values)}.")

    def secret(self, name: Text, *, required: builtins.bool = False, length: builtins.int = 0) -> Text:
        """From NAME, or from the file that NAME_FILE names."""
        value, path = self.str(name), self.str(f"{name}_FILE")
        if value and path:
            raise SettingError(f"Both {name} and {name}_FILE are set. Keep one.")
        if path:
            value = _read_file(f"{name}_FILE", path)
        if required and not value:
            raise SettingError(f"The file that {name}_FILE names is empty." if path else f"Set {name} or {name}_FILE.")
        if value and length:
            _require_strength(name, value, length)
        return value

    def signing_key(self, name: Text) -> Text:
        return self.secret(name, required=True, length=SIGNING_KEY_LENGTH)

    def former_signing_keys(self, name: Text) -> builtins.list[Text]:
        keys = self.secret(name).split()  # a key may hold a comma
        for key in keys:
            _require_strength(name, key, SIGNING_KEY_LENGTH)
        return keys

    def encryption_keys(self, name: Text) -> builtins.list[Text]:
        # Fernet takes only the URL-safe alphabet, and `openssl rand -base64` writes the standard one.
        keys = _items(self.secret(name, required=True).replace("+", "-").replace("/", "_")) or [""]
        for number, key in enumerate(keys, 1):
            try:
                Fernet(key)
            except ValueError:
                advice = "Make one with `openssl rand -base64 32`."
                raise SettingError(f"Key {number} of {name} is not 32 bytes in base64. {advice}") from None
            _require_strength(name, key, 0)
        return keys

    def postgres_url(self, name: Text) -> Text:
        url = self.secret(name, required=True)
        with suppress(ValueError):
            if _has_scheme(url, "postgres", "postgresql") and environ.Env.db_url_config(url)["NAME"]:
                return url
        raise _malformed_url(name, "postgres://USER:PASSWORD@HOST:5432/DATABASE")

    def redis_url(self, name: Text) -> Text:
        url = self.secret(name, required=True)
        with suppress(ValueError):
            if _has_scheme(url, "redis", "rediss", "unix") and parse_url(url).keys() & {"host", "path"}:  # type: ignore[no-untyped-call]
                return url
        raise _malformed_url(name, "redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS")


def is_confidential(url: str) -> bool:
    """Whether what is sent there is encrypted, or stays on this machine."""
    try:
        parts = urlsplit(url)
        if parts.scheme != "http":
            return parts.scheme == "https"
        return parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        plain = not (parts.query or parts.fragment or "@" in parts.netloc)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and plain
    except ValueError:
        return False


def _has_scheme(url: str, *schemes: str) -> bool:
    """False too if a bare /, ? or # cuts the password short, as its start would be logged as a host."""
    parts = urlsplit(url)
    return parts.scheme in schemes and ("@" in parts.netloc or "@" not in url)


def _items(value: str) -> list[str]:
    return [item.strip() for item in re.split("[,\n]", value) if item.strip()]


def _read_file(name: str, path: str) -> str:
    # The path is not quoted: it may be a secret in the wrong variable.
    try:
        return Path(path).read_text(encoding="utf-8").strip()
    except OSError as error:
        raise SettingError(f"Cannot read the file that {name} names: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingError(f"The file that {name} names is not text.") from None


def _require_strength(name: str, value: str, length: int) -> None:
    if len(value) < length:
        raise SettingError(f"{name} must have at least {length} characters. Make one with `openssl rand -hex 32`.")
    if len(set(value)) < DISTINCT_CHARACTERS or value.startswith("django-insecure-"):
        raise SettingError(f"{name} is too easy to guess. Use a random value.")


def _malformed_url(name: str, form: str) -> SettingError:
    return SettingError(f"{name} must look like {form}. Percent-encode any punctuation in the password.")


def shipped(folder: str) -> Path:
    """A wheel carries `templates` and `examples` inside this package; a checkout has them beside it."""
    packaged = PACKAGE / folder
    return packaged if packaged.is_dir() else PACKAGE.parent / folder
