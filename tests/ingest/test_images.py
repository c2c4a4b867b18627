import threading

import pytest
from django.utils import timezone

from extensions.actions.accounts import update_account
from extensions.actions.registries import create_credential, delete_credential
from extensions.bundles.files import digest_of, pack
from extensions.ingest.pulls import pull_now
from extensions.models import Bundle, CatalogPackage, Extension, InlineBundle, Pull
from extensions.sources.catalog import bundle_of_entry
from extensions.sources.pulls import PullPending
from tests.ingest.support import publish, release, work_off_pulls
from tests.support.bundles import csv
from tests.support.catalogs import fbc_bundle, fbc_channel, fbc_package
from tests.support.registry import serving


def pulled(operator):
    assert operator.run_pass().reason == "SourcePending"
    work_off_pulls()
    assert operator.extension.due_at <= timezone.now()
    return operator.run_pass()


def offered(administrator, name, image):
    publish(administrator, [fbc_package(name), fbc_channel(name, "1.0.0"), fbc_bundle(name, "1.0.0", image=image)])
    offer = CatalogPackage.objects.current().get()
    return lambda: bundle_of_entry(offer, offer.package.entries[f"{name}.v1.0.0"])


def test_an_entrys_image_is_taken_before_its_inline_objects(operator, administrator, registry):
    name, whole, partial = operator.name, release(operator, "1.0.0"), operator.files(csv("1.0.0"))
    entry = fbc_bundle(name, "1.0.0", image=registry.push(name, whole), files=partial)
    publish(administrator, [fbc_package(name), fbc_channel(name, "1.0.0"), entry])
    assert not InlineBundle.objects.exists()
    offer = CatalogPackage.objects.current().get()
    where = {"catalog": offer.catalog, "generation": offer.generation, "package": name, "entry": entry["name"]}
    InlineBundle.objects.create(**where, data=pack(partial))  # as the first release stored it
    assert pulled(operator.declare(source={"package": name})).bundle.digest == digest_of(whole)


def test_a_team_installs_from_a_registry_that_demands_a_password_and_another_cannot(
    operator, new_operator, owner, outsider, administrator, private_registry
):
    image = private_registry.push(f"{operator.name}:3", release(operator, "3.0.0"))
    assert pulled(operator.declare(source={"image": image})).reason == "SourceUnavailable"
    create_credential(owner, name="ours", team=operator.team, docker_config=private_registry.docker_config)
    pulled(operator)
    operator.approve().grant()
    pinned = operator.reach("Ready").installed_revision.image
    assert pinned.startswith(f"{private_registry.host}/{operator.name}@sha256:")
    assert not Bundle.objects.uploads().filter(extensions=operator.id).exists()

    create_credential(administrator, name="administrators", docker_config=private_registry.docker_config)
    other = new_operator()
    update_account(administrator, other.account, teams=list(outsider.groups.all()))
    for reference in (image, pinned):
        refused = pulled(other.declare(source={"image": reference}, by=outsider))
        assert (refused.reason, refused.bundle) == ("SourceUnavailable", None)
        assert private_registry.host in refused.message
    assert not Bundle.objects.visible_to(outsider).exists()


def test_what_a_credential_fetched_goes_with_it(operator, new_operator, owner, private_registry):
    image = private_registry.push(operator.name, release(operator, "1.0.0"))
    ours = create_credential(owner, name="ours", team=operator.team, docker_config=private_registry.docker_config)
    pinned = pulled(operator.declare(source={"image": image})).image
    assert pulled(operator.declare(source={"image": pinned})).bundle
    delete_credential(owner, ours)
    assert pulled(new_operator().declare(source={"image": pinned})).reason == "SourceUnavailable"


def test_a_tag_is_resolved_anew_only_when_the_declaration_changes(operator, registry):
    image = registry.push(operator.name, release(operator, "1.0.0"))
    assert pulled(operator.declare(source={"image": image})).bundle.version == "1.0.0"
    registry.push(operator.name, release(operator, "1.1.0"))
    assert operator.run_pass().bundle.version == "1.0.0"
    assert not Pull.objects.get().due_at
    operator.change(progress_deadline_minutes=20)
    assert pulled(operator).bundle.version == "1.1.0"


def test_a_failed_pull_is_retried_after_a_pause(operator, registry):
    assert pulled(operator.declare(source={"image": f"{registry.host}/{operator.name}"})).reason == "SourceUnavailable"
    registry.push(operator.name, release(operator, "1.0.0"))
    work_off_pulls()
    assert operator.run_pass().reason == "SourceUnavailable"
    assert Pull.objects.get().due_at > timezone.now()
    Pull.objects.update(due_at=timezone.now())
    work_off_pulls()
    assert operator.run_pass().bundle.version == "1.0.0"


def test_a_catalogs_image_is_pulled_with_the_administrators_credential(operator, administrator, private_registry):
    create_credential(administrator, name="theirs", docker_config=private_registry.docker_config)
    offered(administrator, operator.name, private_registry.push(operator.name, release(operator, "1.0.0")))
    assert "@sha256:" in pulled(operator.declare(source={"package": operator.name})).image


def test_a_page_can_pull_without_a_worker(operator, administrator, registry):
    fetch = offered(administrator, operator.name, registry.push(operator.name, release(operator, "1.0.0")))
    assert pull_now(fetch)[0].package == operator.name
    assert not Extension.objects.exists()


def test_a_slow_pull_is_left_to_a_worker(administrator):
    done = threading.Event()
    with serving(lambda request: done.wait(10) and request.answer(404)) as host:
        fetch = offered(administrator, "slow", f"{host}/slow")
        with pytest.raises(PullPending):
            pull_now(fetch, seconds=0)
        done.set()
    assert Pull.objects.filter(leased_until=None, due_at__lte=timezone.now()).exists()


def test_a_member_cannot_bring_in_a_moved_tag_through_an_unrelated_edit(operator, owner, registry):
    image = registry.push(f"{operator.name}:latest", release(operator, "1.0.0"))
    pulled(operator.declare(source={"image": image}))
    operator.grant()
    operator.reach("Ready")
    registry.push(f"{operator.name}:latest", release(operator, "1.1.0"))
    operator.change(by=owner, progress_deadline_minutes=5)
    assert pulled(operator).state == "NeedsApproval"
