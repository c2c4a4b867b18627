import subprocess
from pathlib import Path

import pytest

from controlplane.local.programs import HELM
from extensions.bundles.files import read_archive, read_path
from extensions.bundles.render import load_bundle
from extensions.errors import InputError
from extensions.ingest.images import pull_bundle
from extensions.registry.access import RegistryAccess
from extensions.registry.images import RegistryError
from tests.cli.running import leastwise
from tests.support.bundles import as_zip, bundle_files, config_map, manifest, plain_files, write_folder

MANIFESTS = plain_files(config_map())
KUSTOMIZATION = b"namePrefix: p-\nresources: [object-0.yaml]\n"
CHART = b"{apiVersion: v2, name: widgets, version: 1.0.0}"


def helm(home, *arguments):
    subprocess.run([HELM.path("helm"), *arguments], env={"HOME": str(home)}, check=True, timeout=60)


@pytest.fixture
def packaged_chart(tmp_path):
    helm(tmp_path, "package", Path(__file__).parents[2] / "deploy" / "chart", "--destination", tmp_path / "charts")
    return next((tmp_path / "charts").iterdir())


@pytest.mark.parametrize("wrapper", ["", "top/", "top/deeper/"])
@pytest.mark.parametrize("name", ["kustomization.yaml", "kustomization.yml", "Kustomization"])
def test_a_kustomization_is_known_by_any_of_its_names(wrapper, name):
    archive = as_zip({wrapper + path: data for path, data in (MANIFESTS | {name: KUSTOMIZATION}).items()})
    bundle = load_bundle(read_archive(archive, "widgets.zip"))
    assert (bundle.format, [item.name for item in bundle.shipped]) == ("kustomize", ["p-settings"])


def test_a_chart_in_a_subfolder_is_refused_by_name():
    with pytest.raises(InputError, match=r"charts/widgets/Chart\.yaml: this is a Helm chart among other files"):
        load_bundle(MANIFESTS | {"charts/widgets/Chart.yaml": CHART})


def test_a_packaged_chart_is_refused_among_manifests_and_as_an_image(packaged_chart, registry, tmp_path):
    with pytest.raises(InputError, match="this is a Helm chart inside a folder"):
        load_bundle(MANIFESTS | read_path(packaged_chart.parent))
    helm(tmp_path, "push", packaged_chart, f"oci://{registry.host}/charts", "--plain-http")
    name, _, version = packaged_chart.stem.partition("-")
    with pytest.raises(RegistryError, match="this is a Helm chart"):
        pull_bundle(f"{registry.host}/charts/{name}:{version}", RegistryAccess())


@pytest.mark.parametrize("name", ["chart.yaml", "Chart.yaml", "kustomization.yaml"])
def test_a_manifest_may_have_such_a_name(name):
    [content] = plain_files(manifest("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps")).values()
    assert [item.name for item in load_bundle({name: content}).shipped] == ["apps"]


def test_what_is_hidden_or_only_an_archive_is_left_out_as_before():
    others = {".ci/kustomization.yaml": KUSTOMIZATION, "notes.tgz": b"no gzip"}
    assert len(load_bundle(MANIFESTS | others).warnings) == 2


def test_an_operator_bundle_is_never_taken_for_either():
    strays = {"kustomization.yaml": KUSTOMIZATION, "tests/scorecard/kustomization.yaml": b"", "Chart.yaml": CHART}
    assert load_bundle(bundle_files() | strays) == load_bundle(bundle_files())


@pytest.mark.parametrize("command", ["render", "grant", "review"])
def test_the_offline_commands_build_a_folder_and_an_image(command, tmp_path, registry):
    files = {f"manifests/{path}": data for path, data in (MANIFESTS | {"kustomization.yaml": KUSTOMIZATION}).items()}
    options = ["--namespace", "ops", *(["--service-account", "installer"] if command == "grant" else [])]
    for source in (write_folder(files, tmp_path / "widgets"), registry.push("kustomized", files)):
        assert "p-settings" in leastwise(command, source, *options).stdout
