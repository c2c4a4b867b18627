"""`leastwise render` beside `kubectl kustomize` of the same manifests, each as a whole process."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import specimens
from benchmarks.processes import timed
from benchmarks.report import Options, Row
from controlplane.local.programs import KUBERNETES
from extensions.bundles.files import read_path
from extensions.manifests.yaml import write_documents
from tests.support.bundles import write_folder


def measure(options: Options) -> Iterator[Row]:
    scratch = options.scratch
    bundle = options.render or write_folder(specimens.operator(crds=30, sections=20), scratch / "bundle")
    manifests = {path: content for path, content in read_path(bundle).items() if path.startswith("manifests/")}
    if not manifests:
        raise ValueError(f"{bundle} has no manifests/ folder.")
    listing = {"kustomization.yaml": write_documents([{"resources": sorted(manifests)}]).encode()}
    commands: list[list[str | Path]] = [
        [Path(sys.executable).with_name("leastwise"), "render", bundle, "--namespace", "measured"],
        [KUBERNETES.path("kubectl"), "kustomize", write_folder(manifests | listing, scratch / "kustomization")],
    ]
    _warm_up, *rounds = ([timed(command, scratch)[0] for command in commands] for _ in range(options.repeats + 1))
    ours, theirs = map(median, zip(*rounds, strict=True))
    detail = f"{ours:.3f} s against {theirs:.3f} s, for {sum(map(len, manifests.values())) / 1e6:.1f} MB"
    yield Row("`leastwise render`, the whole process", ours / theirs, "x `kubectl kustomize`", 1.5, 1, detail)
