import pytest
from django.db.models.functions import Now

from extensions.actions.revisions import roll_back
from extensions.models import ImageCheck
from extensions.planning.provenance import UNSIGNED_SOURCE
from extensions.registry.keys import read_keys
from tests.images.support import images_of, installed, settled, trust, work_off_checks
from tests.ingest.support import publish, releases
from tests.support.bundles import config_map, csv, deployment, plain_files, workload
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package
from tests.support.chart_repositories import push_chart
from tests.support.charts import chart_files


def fingerprint(signer):
    return read_keys([signer.key])[0].fingerprint


def tried_again(operator):
    ImageCheck.objects.exclude(due_at=None).update(due_at=Now())
    work_off_checks()
    return settled(operator)


@pytest.fixture(params=["image", "package", "chart"])
def published(request, operator, administrator, registry, push):
    """A source in a registry, its own reference, and the image that it runs."""
    name, image = operator.name, push()
    if request.param == "chart":
        repository = push_chart(registry, chart_files(workload(image=image), name=name))
        return {"chart": name, "repository": repository}, f"{repository.removeprefix('oci://')}/{name}:1.0.0", image
    bundle = registry.push(f"{name}:1", operator.files(csv(deployments=[deployment(image=image)])))
    publish(administrator, [fbc_package(name), fbc_channel(name, "1.0.0"), fbc_bundle(name, "1.0.0", image=bundle)])
    return {request.param: bundle if request.param == "image" else name}, bundle, image


def test_the_source_and_its_images_are_blocked_until_each_is_signed(operator, signer, stranger, published):
    source, artifact, image = published
    trust(operator, signer)
    stranger.sign(image)
    blocked = settled(operator.declare(source=source))
    assert (blocked.state, blocked.reason, blocked.revisions.count()) == ("Blocked", "SignatureUnverified", 0)
    of_image, of_source = blocked.message.splitlines()
    assert image in of_image
    assert of_image.endswith("it is signed, but with none of the signing keys.")
    assert of_source.startswith(f"The source: {artifact.rpartition(':')[0]}@sha256:")
    assert operator.events("SignatureUnverified")

    digest = signer.sign(image)
    assert tried_again(operator).message == of_source
    signer.sign(artifact)
    tried_again(operator)
    extension = installed(operator)
    revision = extension.installed_revision
    assert (images_of(revision), revision.signed_by) == ([f"{image}@{digest}"], [fingerprint(signer)])
    assert extension.is_verified
    assert UNSIGNED_SOURCE not in revision.warnings
    assert [row.signed_by for row in extension.running_images.all()] == [fingerprint(signer)]
    assert len(operator.events("SignaturesVerified")) == 1


def test_a_catalog_cannot_do_without_a_signature_by_leaving_out_the_image(operator, administrator, signer):
    publish(administrator, releases(operator, "1.0.0"))
    trust(operator, signer)
    blocked = settled(operator.declare(source={"package": operator.name}))
    assert (blocked.reason, "without an image" in blocked.message) == ("SignatureUnverified", True)


@pytest.mark.parametrize("files_of", [plain_files, chart_files], ids=["plain", "chart"])
def test_new_keys_block_what_runs_unsigned_and_it_is_still_repaired(operator, push, signer, files_of):
    image = push()
    by_tag = installed(operator.declare(files=files_of(workload(image=image), config_map()))).installed_revision
    assert operator.extension.is_verified is None
    trust(operator, signer)
    assert operator.extension.is_verified is False
    assert settled(operator).reason == "SignatureUnverified"
    operator.kube.call("DELETE", operator.kube.path("v1", "ConfigMap", "settings", operator.namespace))
    assert operator.run_pass().is_verified is False
    assert operator.live(config_map())

    digest = signer.sign(image)
    tried_again(operator)
    extension = installed(operator)
    assert (images_of(extension.installed_revision), extension.is_verified) == ([f"{image}@{digest}"], True)
    assert UNSIGNED_SOURCE in extension.installed_revision.warnings

    roll_back(operator.administrator, by_tag)
    blocked = operator.run_pass()
    assert (blocked.reason, "revision 1 names it by tag" in blocked.message) == ("SignatureUnverified", True)


def test_keys_are_replaced_and_removed_without_a_write(operator, push, signer, stranger):
    digest = signer.sign(image := push())
    trust(operator, signer)
    first = installed(operator.declare(files=plain_files(workload(image=image)))).installed_revision
    writes = operator.writes()
    trust(operator, signer, stranger)
    assert operator.run_pass().reason == "Healthy"

    trust(operator, stranger)
    extension = settled(operator)
    assert (extension.reason, extension.is_verified) == ("SignatureUnverified", False)
    assert [row.signed_by for row in extension.running_images.all()] == [""]
    stranger.sign(image)
    push()
    extension = tried_again(operator)
    assert (extension.reason, extension.installed_revision.signed_by) == ("Healthy", [fingerprint(stranger)])

    trust(operator)
    operator.change(progress_deadline_minutes=20)
    assert images_of(operator.run_pass().proposed_revision) == [f"{image}@{digest}"]
    assert (list(extension.revisions.all()), operator.writes()) == ([first], writes)


def test_a_rollback_needs_a_registry_only_under_other_keys(operator, push, signer, stranger):
    images = push("app:1"), push("app:2")
    trust(operator, signer)
    revisions = []
    for image in images:
        signer.sign(image)
        revisions.append(installed(operator.declare(files=plain_files(workload(image=image)))).installed_revision)
    ImageCheck.objects.all().delete()
    roll_back(operator.administrator, revisions[0])
    assert operator.reach("Ready").installed_revision.rollback_of == 1
    assert (ImageCheck.objects.count(), operator.extension.is_verified) == (0, True)

    trust(operator, stranger)
    assert settled(operator).reason == "SignatureUnverified"
    stranger.sign(images[0])
    assert tried_again(operator).is_verified
    operator.change(progress_deadline_minutes=20)
    ImageCheck.objects.all().delete()
    assert operator.run_pass().reason == "Healthy"
