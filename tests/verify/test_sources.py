"""Each source is fetched by the command itself."""

import json
import re

from extensions.bundles.files import digest_of
from extensions.manifests.yaml import read_documents, write_documents
from tests.cli.running import leastwise
from tests.sources.support import under, versions
from tests.support.bundles import manifest, plain_files, workload
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package, write_catalog
from tests.support.chart_repositories import push_chart
from tests.support.charts import chart_files
from tests.support.registry import crane
from tests.support.signing import Signer
from tests.verify.conftest import document


def test_a_range_is_any_version_within_it(repository, charts):
    outside, older, newer = all_of_them = versions("0.9.0", "1.0.0", "1.1.0")
    source = {"chart": "widgets", "repository": charts.publish(*all_of_them).url, "version": "^1"}
    repository.declare(source=source)
    assert "is justified by 1.1.0 from http" in repository.verify(repository.grant(newer))
    said = repository.verify(repository.grant(older))
    assert "is justified by 1.0.0" in said
    assert "not the newest version that the source allows, which is 1.1.0" in said
    assert '-> "from 0.9.0"' in repository.verify(repository.grant(outside), code=3)
    assert "does not allow the version 0.9.0" in repository.verify(repository.grant(outside), "--version=0.9.0", code=1)


def test_an_oci_chart_is_pulled_with_the_users_login(repository, private_registry, tmp_path, monkeypatch):
    [files] = versions("1.0.0")
    repository.declare(source={"chart": "widgets", "repository": push_chart(private_registry, files, repository.name)})
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    assert "name a copy with --source" in repository.verify(grant := repository.grant(files), code=1)
    assert "justified by the local copy" in repository.verify(grant, "--source", repository.stored(files))
    (tmp_path / "config.json").write_text(private_registry.docker_config)
    assert "is justified by 1.0.0 from oci://" in repository.verify(grant)


def test_a_branch_is_read_as_it_is_now(repository, git):
    commit = git.commit(under("deploy", files := plain_files(workload())))
    repository.declare(source={"git": git.url, "path": "deploy"})
    assert f"is justified by {git.url}@{commit}" in repository.verify(grant := repository.grant(files))
    git.commit(under("deploy", plain_files(workload(image="example.com/widgets:2"))))
    assert "If the source has moved" in repository.verify(grant, code=3)


def test_a_package_comes_from_the_declared_catalog(repository, registry):
    name = repository.name
    old, new = (repository.files(image=f"example.com/widgets:{n}", version=f"{n}.0.0") for n in (1, 2))
    entries = [
        fbc_bundle(name, f"{n}.0.0", image=registry.push(f"{name}:{n}", each)) for n, each in ((1, old), (2, new))
    ]
    catalog = write_catalog(
        repository.folder / "catalog", [fbc_package(name), fbc_channel(name, "1.0.0", "2.0.0"), *entries]
    )
    repository.declare(None, document("Catalog", "ours", path="../catalog"), source={"package": name})
    assert f"is justified by 1.0.0 from {registry.host}/{name}@sha256:" in repository.verify(repository.grant(old))
    repository.declare(
        None, document("Catalog", "ours", url="https://catalog.invalid"), source={"package": name, "version": "2.x"}
    )
    assert "Name its image or a copy with --catalog" in repository.verify(repository.grant(new), code=1)
    assert "is justified by 2.0.0" in repository.verify(repository.grant(new), "--catalog", catalog)
    assert "NOT JUSTIFIED by 2.0.0" in repository.verify(repository.grant(old), "--catalog", catalog, code=3)


def test_a_copy_of_an_upload_must_have_its_digest(repository):
    files = repository.files()
    repository.declare(source={"bundle": digest_of(files)})
    assert "Name them with --source" in repository.verify(grant := repository.grant(files), code=1)
    assert "is justified" in repository.verify(grant, "--source", repository.stored(files))
    other = repository.stored(repository.files(image="example.com/miner:1"))
    assert f"the declaration names {digest_of(files)}" in repository.verify(grant, "--source", other, code=1)


def test_a_tag_must_still_have_the_digest_and_the_keys_must_verify(repository, registry, tmp_path):
    name, signer = repository.name, Signer.under(tmp_path)
    image = registry.push(f"{name}/operator:1", {"program": b"1"})
    bundle = registry.push(f"{name}/bundle:1", files := repository.files(image=image))
    options = [repository.stored(files), "-n", name, "--resolve-digests"]
    assert f"{image}@{crane('digest', image)}" in leastwise("render", *options).stdout
    grant = read_documents(leastwise("grant", *options, "--locked", "--service-account=installer").stdout, "grant")
    repository.declare(source={"image": bundle}, resolve_digests=True)
    assert "no signature was verified" in repository.verify(grant)

    account = document("ServiceAccount", "installer", {"namespace": name}, signing_keys=[signer.key])
    repository.declare(None, account, source={"image": bundle})
    for unsigned in (bundle, image):
        assert re.search(f"{unsigned.removesuffix(':1')}.*no cosign signature", repository.verify(grant, code=1))
        signer.sign(unsigned)
    assert "is justified" in repository.verify(grant)

    moved = signer.sign(registry.push(f"{name}/operator:1", {"program": b"2"}))
    assert f'"{image}@{moved}" ->' in repository.verify(grant, code=3)


def test_a_generated_name_is_taken_from_the_grant_unless_it_is_someone_elses(repository, kube):
    name = repository.name
    template = json.dumps(manifest("v1", "Secret", "key-NAME", stringData={"key": "x"}))
    files = chart_files(template.replace("NAME", "{{ randAlpha 12 | lower }}"))
    repository.declare(files)
    grant = repository.grant(files)
    chosen = re.search("key-[a-z]{12}", write_documents(grant))[0]
    assert chosen in repository.verify(grant)
    kube.apply(manifest("v1", "Namespace", name))
    kube.apply(manifest("v1", "Secret", chosen, name))
    assert f"secrets named {chosen}" in repository.verify(grant, code=3)
