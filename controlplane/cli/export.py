"""`leastwise export`."""

import base64
import json
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from controlplane.cli.remote import connect
from controlplane.cli.terminal import output_option
from extensions.errors import InputError, printable
from extensions.manifests.yaml import write_documents

# None that `apply` takes for declarations, so that a file which an earlier export left does no harm.
SUFFIXES = {"Bundle": ".tar.gz", "Catalog": ".upload"}


@click.command()
@click.option("--to", "folder", type=click.Path(path_type=Path), metavar="DIR", help="Write a folder, with uploads.")
@output_option("yaml", "json")
def export(folder: Path | None, output: str) -> None:
    """Write all that you may see as declarations. Credentials and sealed values are left out."""
    client = connect()
    documents = client.call("GET", "export/", query={"content": bool(folder)})["documents"]
    for document in filter(_lacks_its_file, documents):
        why = "you may not have its file" if folder else "its file is left out without --to DIR"
        _warn(document["kind"], document["metadata"]["name"], why)
    for row in client.rows("extensions/"):
        if sealed := [field for field, keys in row["status"].get("secret_keys", {}).items() if keys]:
            why = f"{' and '.join(sealed)} cannot be exported. This control plane keeps what a file leaves out"
            _warn("Extension", f"{row['cluster']}/{row['name']}", f"{why}; another needs it again")
    for row in client.rows("extension-sets/") if any(each["kind"] == "ExtensionSet" for each in documents) else ():
        if row["secret_keys"]:
            _warn("ExtensionSet", row["name"], "its secrets cannot be exported. Another control plane needs them again")
    if not folder:
        click.echo(_text(documents, output), nl=False)
        return
    for document in documents:
        _move_content(document, folder)
    _write(path := folder / f"leastwise.{output}", _text(documents, output))
    click.echo(f"Wrote {len(documents)} declarations to {path}.", err=True)


def _warn(kind: str, name: str, why: str) -> None:
    click.echo(printable(f"Warning: {kind} {name}: {why}."), err=True)


def _lacks_its_file(document: dict[str, Any]) -> bool:
    return "content" not in document["spec"] and (document["kind"] == "Bundle" or "filename" in document["spec"])


def _move_content(document: dict[str, Any], folder: Path) -> None:
    spec, kind = document["spec"], document["kind"]
    if "content" in spec:
        spec["path"] = f"{kind.lower()}s/{quote(document['metadata']['name'], safe='')}{SUFFIXES[kind]}"
        _write(folder / spec["path"], base64.b64decode(spec.pop("content")))


def _text(documents: list[dict[str, Any]], output: str) -> bytes:
    if output == "json":
        return f"{json.dumps({'apiVersion': 'v1', 'kind': 'List', 'items': documents}, indent=2)}\n".encode()
    return write_documents(documents).encode()


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, and for its owner alone, since a bundle can hold Secrets."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
            file.write(data)
        Path(file.name).replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
