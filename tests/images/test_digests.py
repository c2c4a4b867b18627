import json

import pytest
from django.db.models.functions import Now

from extensions.actions.extensions import request_pass
from extensions.actions.previews import preview_extension
from extensions.actions.registries import create_credential
from extensions.actions.revisions import roll_back
from extensions.jobs.kinds import CHECKS
from extensions.manifests.values import digest
from extensions.models import Event, ImageCheck
from tests.images.support import images_of, installed, settled, work_off_checks
from tests.support.bundles import manifest, plain_files, workload
from tests.support.charts import chart_files
from tests.support.jobs import swept
from tests.support.registry import crane

FORMATS = pytest.mark.parametrize("files_of", [plain_files, chart_files], ids=["plain", "chart"])


def pinned(image):
    return f"{image}@{crane('digest', image)}"


def declared(operator, image, files_of=plain_files, **fields):
    return operator.declare(files=files_of(workload(image=image)), resolve_digests=True, **fields)


def test_a_worker_resolves_and_the_cluster_gets_the_digest(operator, push):
    extension = declared(operator, image := push()).run_pass()
    assert (extension.reason, extension.proposed_revision) == ("SourcePending", None)
    assert swept(CHECKS) == [ImageCheck.objects.get().pk]
    installed(operator)
    assert operator.live(workload())["spec"]["template"]["spec"]["containers"][0]["image"] == pinned(image)


@FORMATS
def test_only_new_code_moves_an_image(operator, push, files_of):
    first = installed(declared(operator, image := push(), files_of)).installed_revision
    before, writes = pinned(image), operator.writes()
    push()
    ImageCheck.objects.all().delete()
    operator.change(progress_deadline_minutes=20)
    assert (operator.run_pass().reason, operator.extension.proposed_revision) == ("Healthy", first)
    assert (operator.writes(), ImageCheck.objects.count()) == (writes, 0)

    operator.change(config={"commonLabels": {"team": "a"}})
    assert images_of(installed(operator).installed_revision) == [pinned(image)] != [before]
    roll_back(operator.administrator, first)
    assert images_of(operator.run_pass().target_revision) == [before]


@FORMATS
def test_rendering_again_reads_tags_only_where_that_is_judged_as_new_code(operator, push, owner, files_of):
    first = installed(declared(operator, image := push(), files_of)).installed_revision
    push()
    request_pass(owner, operator.extension, render=True)
    proposed = settled(operator).proposed_revision
    if files_of is chart_files:
        assert (proposed.decision, images_of(proposed)) == ("pending", [pinned(image)])
    else:
        assert proposed == first


def test_a_hooks_image_is_resolved_after_mirrors(operator, push):
    image = push()
    job = manifest(
        "batch/v1", "Job", "migrate", spec={"template": workload(image="q.example/app:1")["spec"]["template"]}
    )
    job["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    config = {"imageMirrors": [{"source": "q.example", "mirror": image.rpartition("/")[0]}]}
    operator.declare(files=chart_files(job), resolve_digests=True, config=config)
    assert images_of(settled(operator).proposed_revision) == [pinned(image)]


def test_a_generated_value_outlives_digests_and_their_removal(operator, push):
    login = manifest("v1", "Secret", "login", stringData={"password": "{{ randAlphaNum 20 }}"})
    installed(operator.declare(files=chart_files(workload(image=(image := push())), login)))
    password = operator.live(login)["data"]
    for resolves, wanted in ((True, pinned(image)), (False, image)):
        operator.change(resolve_digests=resolves)
        assert images_of(installed(operator).installed_revision) == [wanted]
        assert operator.live(login)["data"] == password


def test_a_missing_tag_blocks_until_it_is_there(operator, push):
    image = push("app:0").replace("app:0", "app:1")
    blocked = settled(declared(operator, image))
    assert (blocked.state, blocked.reason, blocked.proposed_revision) == ("Blocked", "ImageUnresolved", None)
    assert f"Deployment {operator.namespace}/operator: {image}: the registry has no manifest 1." == blocked.message
    push()
    work_off_checks()
    assert operator.run_pass().reason == "ImageUnresolved"  # it backs off
    ImageCheck.objects.update(due_at=Now())
    work_off_checks()
    assert images_of(operator.run_pass().proposed_revision) == [pinned(image)]


def test_a_teams_login_serves_and_its_mirror_does_not_answer_for_a_tag(operator, owner, push, private_registry):
    image, decoy = push(to=private_registry), push()
    assert settled(declared(operator, image)).reason == "ImageUnresolved"
    login = {"docker_config": private_registry.docker_config, "mirrors": {private_registry.host: decoy.split("/")[0]}}
    create_credential(owner, name="ours", team=operator.team, **login)
    real = crane("digest", image.replace(private_registry.host, private_registry.store.host))
    assert images_of(settled(operator).proposed_revision) == [f"{image}@{real}"]


def test_a_preview_resolves_at_once(operator, push, cluster, administrator):
    image = push()
    source = {"bundle": operator.upload(plain_files(workload(image=image)))}
    declaration = {"namespace": operator.namespace, "service_account": "installer", "source": source}
    installed(operator.declare(**declaration))
    preview = preview_extension(administrator, cluster, operator.name, declaration | {"resolve_digests": True})
    assert [json.loads(field["to"]) for each in preview["changed"] for field in each["fields"]] == [pinned(image)]


def test_an_image_that_a_secret_value_names_is_resolved_and_never_shown(operator, push):
    image = push("app:0").replace("app:0", "app:1")
    related = {"name": "RELATED_IMAGE_APP", "value": "{{ .Values.image }}"}
    files = chart_files(workload(image=push("open:1"), container={"env": [related]}), values={"image": "any"})
    blocked = settled(operator.declare(files=files, resolve_digests=True, secret_values={"image": image}))
    assert "an image that a secret value names has no digest" in blocked.message
    push()
    ImageCheck.objects.all().delete()
    extension = installed(operator)
    assert pinned(image) in str(operator.live(workload()))
    assert list(extension.running_images.filter(use="related").values_list("image", "digest")) == [("(hidden)", "")]
    kept = (Event.objects, ImageCheck.objects, extension.revisions, extension.inventory)
    assert image not in str([list(rows.values()) for rows in kept])


def test_a_check_that_no_key_opens_is_made_again(operator, push):
    declared(operator, image := push()).run_pass()
    ImageCheck.objects.update(sealed_question="lost")
    assert images_of(settled(operator).proposed_revision) == [pinned(image)]


def test_a_chart_that_does_not_ask_keeps_the_inputs_of_earlier_releases(operator):
    extension = operator.declare(files=chart_files()).run_pass()
    declaration = [operator.namespace, [], {}, {}, "", {}, {}]
    earlier = digest([extension.salt.hex, extension.bundle.digest, str(operator.account), declaration])
    assert (extension.proposed_revision.inputs, extension.proposed_revision.provenance) == (earlier, {})


@FORMATS
def test_locking_moves_no_image(operator, push, files_of):
    first = installed(declared(operator, push(), files_of)).installed_revision
    push()
    operator.change(locked=True)
    assert operator.run_pass().proposed_revision == first
    assert operator.extension.revisions.count() == 1
