"""The files that `helm package` leaves out of a chart."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from extensions.bundles.files import Files

HELM_IGNORE = ".helmignore"
MAX_RULES = 1000

_NEEDED = ("Chart.yaml", "Chart.lock", "requirements.lock")
_SUBCHART = re.compile(r"^(?:charts/[^/]+/)*")


def ignored_by(helmignore: bytes) -> Callable[[str], bool]:
    """A test for paths, which has a slash after a folder's."""
    rules = _rules(helmignore) or []
    return lambda path: path not in _NEEDED and any(_matches(rule, path) for rule in rules)


def without_ignored(files: Files) -> Files:
    """Each chart's rules hold for its own files. Given a folder, Helm would hold packaged subcharts to them too."""
    tests = {path.removesuffix(HELM_IGNORE): ignored_by(files[path]) for path in files if path.endswith(HELM_IGNORE)}

    def is_kept(path: str) -> bool:
        chart = "".join(_SUBCHART.findall(path))
        inside = path.removeprefix(chart)
        if inside == HELM_IGNORE:
            return _rules(files[path]) is None
        folders = (inside[: slash.end()] for slash in re.finditer("/", inside))
        return chart not in tests or not any(map(tests[chart], (*folders, inside)))

    return {path: content for path, content in files.items() if is_kept(path)}


def _rules(helmignore: bytes) -> list[str] | None:
    """None where they are left to Helm, which has a way of its own with a `!`."""
    lines = map(str.strip, helmignore.decode("utf-8-sig", "replace").splitlines())
    rules = [line for line in lines if line and not line.startswith("#")]
    return None if len(rules) > MAX_RULES or any(rule.startswith("!") for rule in rules) else rules


def _matches(rule: str, path: str) -> bool:
    if rule.endswith("/") and not path.endswith("/"):
        return False
    patterns, parts = rule.replace("[^", "[!").strip("/").split("/"), path.rstrip("/").split("/")
    if "/" not in rule.rstrip("/"):  # a bare name matches at any depth
        parts = parts[-1:]
    return len(parts) == len(patterns) and all(map(fnmatchcase, parts, patterns))
