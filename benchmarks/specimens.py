"""Generated inputs, shaped like published ones, for when none is given."""

from pathlib import Path
from typing import Any

from extensions.bundles.files import Files
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.manifests.yaml import write_documents
from tests.support.bundles import bundle_files, config_map, crd, plain_files

SENTENCE = "Selects what this part of a widget uses, and is passed on to its pods unchanged. "


def operator(crds: int, sections: int) -> Files:
    """Nearly all of a real bundle is the schemas of its CRDs. A section is about 10 kB of one."""
    definitions = [crd(f"widget{number}s", kind=f"Widget{number}") for number in range(crds)]
    for number, definition in enumerate(definitions):
        definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = _schema(f"Widget{number}", sections, 5, 5)
    return bundle_files(config_map(), crds=definitions)


def chart(crds: int, sections: int) -> Files:
    """The same operator, with a value to fill in."""
    objects = render(
        load_bundle(operator(crds, sections)), RenderOptions(name="measured", namespace="measured")
    ).objects
    files = {f"templates/{number}.yaml": write_documents([each]) for number, each in enumerate(objects)}
    files["templates/values.yaml"] = write_documents([config_map("values", level="{{ .Values.level }}")])
    files |= {"Chart.yaml": "apiVersion: v2\nname: measured\nversion: 1.0.0\n", "values.yaml": "level: info\n"}
    return {path: text.encode() for path, text in files.items()}


def small_objects(count: int) -> Files:
    return plain_files(*(config_map(f"part-{number}") for number in range(count)))


def _schema(path: str, *widths: int) -> dict[str, Any]:
    described = {"description": f"{path}: {SENTENCE * 3}".strip()}
    if not widths:
        return described | {"type": "string"}
    fields = {f"field{number}": _schema(f"{path}.field{number}", *widths[1:]) for number in range(widths[0])}
    return described | {"type": "object", "properties": fields}


def write_catalog(folder: Path, packages: int = 40, versions: int = 25) -> Path:
    for name in (f"package-{number}" for number in range(packages)):
        names = [f"{name}.v1.{minor}.0" for minor in range(versions)]
        entries = [{"name": new, "replaces": old} for old, new in zip(["", *names], names, strict=False)]
        documents = [
            {"schema": "olm.package", "name": name, "defaultChannel": "stable"},
            {"schema": "olm.channel", "package": name, "name": "stable", "entries": entries},
            *(_catalog_bundle(name, f"1.{minor}.0") for minor in range(versions)),
        ]
        (folder / name).mkdir(parents=True)
        (folder / name / "catalog.yaml").write_text(write_documents(documents))
    return folder


def _catalog_bundle(package: str, version: str) -> dict[str, Any]:
    apis = ({"group": f"{package}.example.com", "version": "v1", "kind": f"Widget{number}"} for number in range(10))
    properties = [
        {"type": "olm.package", "value": {"packageName": package, "version": version}},
        {"type": "olm.csv.metadata", "value": {"displayName": package, "description": SENTENCE * 60}},
        *({"type": "olm.gvk", "value": api} for api in apis),
    ]
    name, image = f"{package}.v{version}", f"example.com/{package}-bundle:{version}"
    return {"schema": "olm.bundle", "package": package, "name": name, "image": image, "properties": properties}
