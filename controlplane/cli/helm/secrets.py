"""Tells which of a release's values are likely secrets. Its objects show what each value became."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from controlplane.cli.helm.releases import Release, Values
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path

# How a key ends, in lower case and with its words apart.
CREDENTIAL = re.compile(r"\b(pass ?(word|wd|phrase|words)?|pwd|api ?key|dsn|salt|connection string|authorization)$")
# These name a Secret, or a key in one, as often as they hold its content.
AMBIGUOUS = re.compile(
    r"\b(secret|token|credentials?|(access|account|app|auth|client|encryption|hmac|integration|licen[cs]e|master"
    r"|private|routing|secret|service|shared|signing|ssh) ?key( base)?)$"
)
REFERENCE = re.compile(r"\b(existing|(tls|pull|ca|cert|certificate|from) secrets?|key ref|secret ref|secret keys)\b")
SHAPE = re.compile(
    r"PRIVATE KEY( BLOCK)?-----"
    r"|://[^/\s:@]*:[^/\s@]+@"  # a URL with a login
    r"|\beyJ[\w-]{10,}\.eyJ"  # a JSON Web Token
    r"|\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-)[\w-]{16}"
    r"|hooks\.slack\.com/services/."
    r"|(?i:password|passwd|token|api[_-]?key|client[_-]?secret)[\"']? ?[=:] *[\"']?[^\s\"'$<{/]{4}"  # in a setting
)
NAMING_FIELDS = {"name", "key", "secretName", "resourceNames"}
SHORTEST_PART = 8  # anything shorter turns up in a Secret's configuration file by chance

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Evidence:
    def __init__(self, objects: list[Manifest]) -> None:
        secrets = [item for item in objects if ObjectKey.of(item)[:2] == ("", "Secret")]
        entries = [each for it in secrets for field in ("data", "stringData") for each in (it.get(field) or {}).items()]
        self._held = {text for _, value in entries for text in (str(value), _decoded(str(value)))}
        shown = [leaf for item in objects for leaf in leaves(item["metadata"] if item in secrets else item)]
        self._shown = "\0".join({str(value) for _, value in shown})
        self._names = {value for path, value in shown if path[-1] in NAMING_FIELDS} | {key for key, _ in entries}

    def is_secret(self, path: Path, value: Any) -> bool:
        text = str(value)
        if value is None or text.lower() in ("", "true", "false"):
            return False
        if SHAPE.search(text) or SHAPE.search(_decoded(text)):
            return True
        steps = [" ".join(_WORD.findall(step)).lower() for step in path]
        key = steps[-2] if steps[-1] == "value" and steps[1:] else steps[-1]
        is_reference = any(map(REFERENCE.search, steps))
        if CREDENTIAL.search(key) and not (is_reference and value in self._names):
            return True
        if is_reference or value in self._names:
            return False
        return isinstance(value, str) and bool(AMBIGUOUS.search(key) or self._is_only_in_secrets(value))

    def _is_only_in_secrets(self, text: str) -> bool:
        part = text.strip()
        is_held = text in self._held or (len(part) >= SHORTEST_PART and any(part in held for held in self._held))
        return is_held and part not in self._shown


def split(release: Release) -> tuple[Values, Values]:
    """The plain values and the likely secrets. Merged, they are the release's own."""
    return _split(release.values, (), Evidence([*release.objects, *release.hooks]))


def _split(values: Values, path: Path, evidence: Evidence) -> tuple[Values, Values]:
    plain: Values = {}
    secret: Values = {}
    for key, value in values.items():
        if isinstance(value, dict):
            rest, moved = _split(value, (*path, key), evidence)
            secret |= {key: moved} if moved else {}
            plain |= {key: rest} if rest or not moved else {}
        else:  # a merge replaces a list whole, so it moves whole
            is_secret = any(evidence.is_secret(*leaf) for leaf in leaves(value, (*path, key), by_name=True))
            (secret if is_secret else plain)[key] = value
    return plain, secret


def without(values: Values, secret: Values) -> Values:
    """`helm upgrade --reuse-values` copies the user's values into the defaults of the stored chart."""
    return {
        key: without(value, secret[key]) if key in secret else value
        for key, value in values.items()
        if key not in secret or (isinstance(value, dict) and isinstance(secret[key], dict))
    }


def leaves(value: Any, path: Path = (), *, by_name: bool = False) -> Iterator[tuple[Path, Any]]:
    """`by_name` puts the value of a variable under the variable's name."""
    if isinstance(value, list):
        for item in value:
            yield from leaves(item, path, by_name=by_name)
    elif isinstance(value, dict):
        for key, item in value.items():
            is_variable = by_name and key == "value" and isinstance(value.get("name"), str)
            yield from leaves(item, (*path, value["name"] if is_variable else key), by_name=by_name)
    else:
        yield path, value


def _decoded(text: str) -> str:
    try:
        return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
    except ValueError:
        return text
