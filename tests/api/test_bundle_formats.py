from extensions.bundles.files import digest_of, pack
from extensions.models import Bundle, BundleArchive
from tests.api.support import stored
from tests.support.bundles import as_tar, config_map, plain_files

FILES = plain_files(config_map()) | {"kustomization.yaml": b"namePrefix: p-\nresources: [object-0.yaml]\n"}


def test_an_uploaded_kustomization_is_built_and_installed(operator, admin_api):
    assert admin_api.upload(201, as_tar(FILES))["format"] == "kustomize"
    assert operator.install(files=FILES).get("ConfigMap", "p-settings")


def test_one_with_a_remote_base_is_refused_by_name_and_nothing_is_stored(admin_api):
    before, files = stored(), FILES | {"kustomization.yaml": b"resources: [https://example.invalid/acme/widgets]"}
    assert "acme/widgets' is remote" in admin_api.upload(400, as_tar(files))["fields"]["file"][0]
    assert stored() == before


def test_one_that_was_stored_as_plain_manifests_stays_so(operator, admin_api):
    bundle = Bundle.objects.create(digest=digest_of(FILES), format="plain", package="settings", uploaded=True)
    BundleArchive.objects.create(bundle=bundle, data=pack(FILES))
    assert admin_api.upload(200, as_tar(FILES), team=operator.team.name)["format"] == "plain"
    revision = operator.install(source={"bundle": bundle.digest}).extension.installed_revision
    assert [item["metadata"]["name"] for item in revision.manifests] == ["settings"]
