"""Each size limit, from both sides, under caps on memory and time."""

import gzip
import hashlib
import json
import math
import multiprocessing
import os
import re
import resource
import signal
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import django
from cryptography.fernet import Fernet
from django.utils.module_loading import import_string
from rest_framework.exceptions import APIException

from benchmarks.report import Options, Row
from extensions.archives import MIB
from extensions.bundles.files import read_path
from extensions.bundles.render import load_bundle
from extensions.catalogs.model import Package
from extensions.catalogs.reading import read_catalog
from extensions.errors import InputError
from extensions.ingest.images import pull_bundle, pull_catalog
from extensions.ingest.unpacking import unpack_upload
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.registry.access import RegistryAccess
from tests.support.bundles import as_tar, as_zip, bundle_files, crd
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package, json_lines
from tests.support.registry import serving

ADDRESS_SPACE = 1024 * MIB
CPU_SECONDS = 30
WALL_SECONDS = 120
OBJECT = b"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: large}\ndata: "
SETTINGS = {
    "DJANGO_SETTINGS_MODULE": "controlplane.settings",
    "DATABASE_URL": "postgres:///unused",
    "REDIS_URL": "redis://unused.invalid",
    "LEASTWISE_SECRET_KEY": os.urandom(32).hex(),
    "LEASTWISE_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
    "LEASTWISE_ALLOW_LOOPBACK": "true",
}


class Case(NamedTuple):
    title: str
    read: Callable[[Path], object]
    make: Callable[[], bytes]
    refusal: str = ""  # a pattern. With none, the input must be accepted.


def bundle(path: Path) -> None:
    load_bundle(read_path(path))


def kubeconfig(path: Path) -> None:
    read_kubeconfig(path.read_bytes())


def catalog(path: Path) -> None:
    with path.open("rb") as upload:
        unpack_upload(upload, "catalog.json", path.parent / "unpacked")
    items = [isinstance(item, Package) for item in read_catalog(path.parent / "unpacked")]
    if not (items and all(items)):
        raise InputError("Some packages were left out.")


def json_body(path: Path) -> None:
    _parse("extensions.api.formats.ObjectParser", path)


def declarations(path: Path) -> None:
    _parse("extensions.api.gitops.DocumentsParser", path)


def bundle_upload(path: Path) -> None:
    _parse("extensions.api.formats.UploadParser", path)


def catalog_upload(path: Path) -> None:
    _parse("extensions.api.catalogs.CatalogUploadParser", path)


def _parse(parser: str, path: Path) -> None:
    """By name, since the parsers cannot be imported before Django is set up."""
    request = SimpleNamespace(META={"CONTENT_LENGTH": path.stat().st_size})
    try:
        with path.open("rb") as body:
            import_string(parser)().parse(body, None, {"request": request})
    except APIException as error:
        raise InputError(str(error.detail)) from None


def bundle_image(path: Path) -> None:
    _pull(path, lambda image: load_bundle(pull_bundle(image, RegistryAccess())[0]))


def catalog_image(path: Path) -> None:
    _pull(path, lambda image: pull_catalog(image, RegistryAccess(), path.parent / "unpacked"))


def _pull(layer: Path, pull: Callable[[str], object]) -> None:
    """From a registry on loopback that has one image, of this layer."""
    labels = {"operators.operatorframework.io.index.configs.v1": "/configs"}
    contents = json.dumps({"config": {"Labels": labels}}).encode(), layer.read_bytes()
    blobs = {f"sha256:{hashlib.sha256(content).hexdigest()}": content for content in contents}
    config, *layers = ({"digest": digest, "size": len(content)} for digest, content in blobs.items())
    blobs["latest"] = json.dumps({"schemaVersion": 2, "config": config, "layers": layers}).encode()
    with serving(lambda request: request.answer(200, body=blobs[request.path.rpartition("/")[2]])) as host:
        pull(f"{host}/image:latest")


def zeros(mebibytes: int) -> bytes:
    return gzip.compress(bytes(MIB)) * mebibytes  # gzip members follow one another


def bomb(name: str, mebibytes: int, kind: bytes = tarfile.REGTYPE) -> bytes:
    """A tar.gz with one entry of zeros."""
    member = tarfile.TarInfo(name)
    member.size, member.type = mebibytes * MIB, kind
    return gzip.compress(member.tobuf()) + zeros(mebibytes) + gzip.compress(bytes(1024))


def many_files(count: int) -> bytes:
    headers = (tarfile.TarInfo(f"._{number}").tobuf() for number in range(count))
    return gzip.compress(b"".join(headers) + bytes(1024), compresslevel=1)


def with_data(data: bytes) -> bytes:
    return as_tar({"large.yaml": OBJECT + data})


def aliases() -> bytes:
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(9)]
    return with_data(f"{{l0: &l0 {'x' * 10_000}, {', '.join(levels)}}}".encode())


def large_bundle() -> bytes:
    definitions = [crd(f"widgets{number}", kind=f"Widget{number}") for number in range(50)]
    for definition in definitions:
        fields = {f"field{n}": {"type": "string", "description": f"Field {n}. " + "Words. " * 12} for n in range(300)}
        definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = fields
    return as_tar(bundle_files(crds=[crd(), *definitions]))


def large_catalog() -> bytes:
    def documents(name: str) -> Iterator[object]:
        versions = [f"1.{minor}.0" for minor in range(15)]
        yield from (fbc_package(name), fbc_channel(name, *versions))
        yield from (fbc_bundle(name, version) for version in versions)

    return json_lines(each for number in range(4000) for each in documents(f"package-{number}")).encode()


def large_kubeconfig() -> bytes:
    names = [f"cluster-{number}" for number in range(100)]
    config = {
        "current-context": names[0],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in names],
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.example.com"}} for name in names],
        "users": [{"name": name, "user": {"token": "t" * 5000}} for name in names],
    }
    return json.dumps(config).encode()


def text_body(size: int) -> bytes:
    return b'{"text": "' + b"x" * size + b'"}'


CASES = (
    Case("Bundle archive of 65 MiB", bundle, lambda: as_tar({"a": bytes(65 * MIB)}, "w"), "larger than 64 MiB"),
    Case("Bundle tar.gz that unpacks to 4 GiB", bundle, lambda: bomb("a.yaml", 4096), "more than 48 MiB"),
    Case("Bundle zip that unpacks to 200 MiB", bundle, lambda: as_zip({"a": bytes(200 * MIB)}), "more than 48 MiB"),
    Case("Bundle with a tar header of 2 GiB", bundle, lambda: bomb("a", 2048, tarfile.XHDTYPE), "damaged|more than"),
    Case("Bundle of 50,000 files", bundle, lambda: many_files(50_000), "more than 5,000 files"),
    Case("YAML nested 1,000,000 deep", bundle, lambda: with_data(b"[" * 10**6 + b"]" * 10**6), "128|nesting depth"),
    Case("YAML aliases that expand to terabytes", bundle, aliases, "alias"),
    Case("YAML of 20,000,000 values", bundle, lambda: with_data(b"[" + b"0," * 20_000_000 + b"]"), "1,000,000"),
    Case(
        "JSON manifest of 15,000,000 values",
        bundle,
        lambda: as_tar({"a.json": b'{"a":[' + b"{}," * 15_000_000 + b"{}]}"}),
        "1,000,000",
    ),
    Case("Bundle image that unpacks to 1 GiB", bundle_image, lambda: bomb("manifests/a.yaml", 1024), "more than"),
    Case("Catalog upload of 258 MiB", catalog_upload, lambda: bytes(258 * MIB), "larger than 256 MiB"),
    Case("Catalog that unpacks to 8 GiB", catalog, lambda: gzip.compress(b" " * MIB) * 8192, "more than 2048 MiB"),
    Case("Catalog tar.gz that unpacks to 8 GiB", catalog, lambda: bomb("a.json", 8192), "more than 2048 MiB"),
    Case("Catalog with a tar header of 2 GiB", catalog, lambda: bomb("a", 2048, tarfile.XHDTYPE), "damaged"),
    Case("Catalog with 32 GiB under `.git`", catalog, lambda: bomb(".git/a", 32768), "more than 2048 MiB"),
    Case(
        "Catalog of one 256 MiB document",
        catalog,
        lambda: gzip.compress(b'{"a": "') + gzip.compress(b"x" * MIB) * 256,
        "left out",
    ),
    Case("Catalog image that unpacks to 8 GiB", catalog_image, lambda: bomb("configs/a.json", 8192), "more than"),
    Case("Kubeconfig of 10 MiB", kubeconfig, lambda: b"#" * 10 * MIB, "larger than 1 MiB"),
    Case("JSON body of 20 MiB", json_body, lambda: text_body(20 * MIB), "larger than 2 MiB"),
    Case("JSON body nested 500,000 deep", json_body, lambda: b"[" * 500_000, "more than 64 levels"),
    Case("Bundle upload of 100 MiB", bundle_upload, lambda: bytes(100 * MIB), "larger than 64 MiB"),
    Case("`apply` request of 200 MiB", declarations, lambda: text_body(200 * MIB), "larger than 128 MiB"),
    Case("`apply` request of 30,000,000 values", declarations, lambda: b"[" + b"{}," * 30_000_000, "too many values"),
    Case("Bundle of 51 CRDs with 15,000 fields", bundle, large_bundle),
    Case("The same, as an image", bundle_image, large_bundle),
    Case("Catalog of 4,000 packages and 60,000 versions", catalog, large_catalog),
    Case("Kubeconfig of 100 clusters", kubeconfig, large_kubeconfig),
    Case("JSON body of 1 MiB", json_body, lambda: text_body(MIB)),
    Case("`apply` request of 100 MiB", declarations, lambda: text_body(100 * MIB)),
)


def capped(read: Callable[[Path], object], path: Path) -> tuple[str, float, int]:
    """In a process of its own: the refusal if any, the seconds, and the peak resident MiB."""
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    signal.alarm(WALL_SECONDS)
    refusal, begun = "", time.process_time()
    try:
        read(path)
    except InputError as error:
        refusal = str(error)
    # Not getrusage, whose peak is inherited from the parent.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return refusal, time.process_time() - begun, int(peak) // 1024


def attempt(case: Case) -> Row:
    fresh = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, fresh) as process:
        process.submit(os.getpid).result()  # forks it now, before the input takes up memory
        path = Path(folder, "input")
        path.write_bytes(case.make())
        outcome = process.submit(capped, case.read, path)
        if error := outcome.exception():
            return Row(case.title, math.nan, detail=repr(error), failed=True)
    refusal, seconds, peak = outcome.result()
    as_stated = bool(re.search(case.refusal, refusal)) if case.refusal else not refusal
    result = ("Refused" if as_stated else refusal[:200]) if refusal else "Accepted"
    return Row(case.title, peak, "MiB at the peak", detail=f"{result}, in {seconds:.1f} CPU s", failed=not as_stated)


def measure(options: Options) -> Iterator[Row]:
    os.environ.update(SETTINGS)
    django.setup()
    import_string("extensions.api.urls.urlpatterns")  # a server has its code loaded
    yield from map(attempt, CASES)
