"""Options and output that the offline commands share. Nothing here may import Django."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from extensions.bundles.config import check_config
from extensions.bundles.files import Files, read_path
from extensions.bundles.load import load_bundle
from extensions.bundles.render import Rendered, RenderOptions, render
from extensions.errors import InputError
from extensions.manifests.identity import Manifest
from extensions.manifests.yaml import read_documents, write_documents
from extensions.rbac.wording import printable
from extensions.registry.references import names_a_host, parse_reference

Command = TypeVar("Command", bound=Callable[..., Any])

# Click checks nothing about these paths: a file that cannot be read is a refused input, not a usage error.
_PATH = click.Path(path_type=Path, readable=False)

_BUNDLE_OPTIONS = (
    click.argument("bundle", type=_PATH),
    click.option("--namespace", required=True, metavar="NS", help="The namespace to install into."),
    click.option("--name", metavar="NAME", help="The extension's name. The default is the bundle's package."),
    click.option(
        "--watch-namespace",
        "watch_namespaces",
        multiple=True,
        metavar="NS",
        help="A namespace for the operator to watch. The default is all where it supports that, or else its own.",
    ),
    click.option("--config", type=_PATH, metavar="FILE", help="YAML or JSON with deploymentConfig, patches and more."),
    click.option("-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", show_default=True),
)


def bundle_options(command: Command) -> Command:
    """Adds the parameters `bundle`, `namespace`, `name`, `watch_namespaces`, `config` and `output`."""
    for option in reversed(_BUNDLE_OPTIONS):
        command = option(command)
    return command


def read_bundle(bundle: Path) -> Files:
    """The files of a folder or an archive, or of an image where no such path exists."""
    text = bundle.as_posix()
    # The last test keeps a mistyped path such as `etcd.v1/bundle.tgz` off the network.
    if not names_a_host(text) or os.path.lexists(bundle) or os.path.lexists(bundle.parts[0]):
        return read_path(bundle)
    return _pull(text)


def _pull(text: str) -> Files:
    # Imported late, so that reading a folder does not wait for the HTTP client to load.
    from extensions.registry.access import Access, read_inline_logins
    from extensions.registry.images import RegistryError, pull_bundle

    reference = parse_reference(text)
    path = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    try:
        logins, left_to_helpers = read_inline_logins(path.read_bytes() if path.exists() else "{}")
    except (OSError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error
    access = Access(logins)
    try:
        return pull_bundle(reference, access)[0]
    except RegistryError as error:
        if left_to_helpers and not access.login_for(reference):
            hint = f"{path} leaves logins to a credential helper, which Leastwise never runs, so none was sent."
            raise RegistryError(*error.problems, hint) from error
        raise


def render_bundle(
    bundle: Path, namespace: str, name: str | None, watch_namespaces: Iterable[str], config: Path | None
) -> tuple[RenderOptions, Rendered]:
    """Renders the folder, archive or image at `bundle`, and prints its warnings to standard error."""
    loaded = load_bundle(read_bundle(bundle))
    options = RenderOptions(
        name=loaded.package if name is None else name,
        namespace=namespace,
        watch_namespaces=tuple(watch_namespaces),
        config=read_config(config) if config else {},
    )
    rendered = render(loaded, options)
    for warning in rendered.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)
    return options, rendered


def print_objects(objects: Iterable[Manifest], output: str) -> None:
    """Prints a YAML stream or a JSON `List`, as UTF-8 whatever the locale, since kubectl reads it."""
    if output == "json":
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)}, indent=2) + "\n"
    else:
        text = write_documents(objects)
    click.echo(text.encode(), nl=False)


def read_config(path: Path) -> dict[str, Any]:
    try:
        documents = read_documents(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    if len(documents) > 1:
        raise InputError(f"{path}: holds {len(documents)} documents, and a config is one.")
    config: dict[str, Any] = documents[0] if documents else {}
    try:
        check_config(config)
    except InputError as error:
        raise InputError(*(f"{path}: {problem}" for problem in error.problems)) from error
    return config
