"""The files that `helm package` leaves out of a chart."""

from collections.abc import Callable
from fnmatch import fnmatchcase

HELM_IGNORE = ".helmignore"
MAX_RULES = 1000

_NEEDED = ("Chart.yaml", "Chart.lock", "requirements.lock")


def ignored_by(helmignore: bytes) -> Callable[[str], bool]:
    """A test for paths, which has a slash after a folder's. With a `!` in the file, it is all left to Helm."""
    lines = map(str.strip, helmignore.decode("utf-8-sig", "replace").splitlines())
    rules = [line for line in lines if line and not line.startswith("#")]
    if len(rules) > MAX_RULES or any(rule.startswith("!") for rule in rules):
        rules = []
    return lambda path: path not in _NEEDED and any(_matches(rule, path) for rule in rules)


def _matches(rule: str, path: str) -> bool:
    if rule.endswith("/") and not path.endswith("/"):
        return False
    patterns, parts = rule.replace("[^", "[!").strip("/").split("/"), path.rstrip("/").split("/")
    if "/" not in rule.rstrip("/"):  # a bare name matches at any depth
        parts = parts[-1:]
    return len(parts) == len(patterns) and all(map(fnmatchcase, parts, patterns))
