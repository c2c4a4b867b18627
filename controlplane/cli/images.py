"""Arguments that may be images or OCI charts, pulled with the logins of the user's Docker config."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from extensions.errors import InputError

if TYPE_CHECKING:
    from extensions.registry.access import RegistryAccess
    from extensions.registry.references import Reference

Pulled = TypeVar("Pulled")

_OCI_AS_A_FOLDER = "oci:"  # what a Path makes of oci://


def is_image(argument: Path) -> bool:
    if argument.parts[:1] == (_OCI_AS_A_FOLDER,):
        return True
    # The second test keeps a mistyped path such as `etcd.v1/bundle.tgz` off the network.
    if os.path.lexists(argument) or os.path.lexists(argument.parts[0]):
        return False
    from extensions.registry.references import names_a_host  # slow to import

    return names_a_host(argument.as_posix())


def pull(argument: Path, fetch: Callable[["Reference | str", "RegistryAccess"], Pulled]) -> Pulled:
    # Imported late, so that reading a folder does not wait for the HTTP client to load.
    from extensions.ingest.charts import chart_reference, split_chart_url
    from extensions.registry.references import parse_reference

    chart = f"oci://{'/'.join(argument.parts[1:])}" if argument.parts[:1] == (_OCI_AS_A_FOLDER,) else ""
    reference = chart_reference(*split_chart_url(chart)[:2]) if chart else parse_reference(argument.as_posix())
    allow_loopback()
    with own_access(reference) as access:
        return fetch(chart or reference, access)


def allow_loopback() -> None:
    """For a command, which runs on the user's own machine."""
    from extensions.net.addresses import ALLOW_LOOPBACK

    os.environ.setdefault(ALLOW_LOOPBACK, "true")


@contextmanager
def own_access(reference: "Reference | None" = None) -> Iterator["RegistryAccess"]:
    """The user's logins. A failure inside says so if `reference` has none, and a credential helper may."""
    from extensions.net.addresses import address_policy
    from extensions.registry.access import RegistryAccess, read_inline_logins
    from extensions.registry.errors import RegistryError

    try:
        address_policy()
    except ValueError as error:
        raise InputError(str(error)) from None
    path = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    try:
        logins, left_to_helpers = read_inline_logins(path.read_bytes() if path.exists() else "{}")
    except (OSError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error
    access = RegistryAccess(logins)
    try:
        yield access
    except RegistryError as error:
        if left_to_helpers and not (reference and access.login_for(reference)):
            hint = f"{path} leaves logins to a credential helper, which Leastwise never runs, so none was sent."
            raise RegistryError(*error.problems, hint) from error
        raise
