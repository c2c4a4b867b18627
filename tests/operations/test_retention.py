from datetime import timedelta

import pytest
from django.utils import timezone

from extensions.actions.revisions import previous_revision
from extensions.models import AccountReview, Bundle, Event, Extension, ImageCheck, Pull, Revision, SignOff, Survey
from extensions.watcher.retention import IN_PLAY, expire_history


def ago(days):
    return timezone.now() - timedelta(days=days)


@pytest.fixture
def extension(operator, settings):
    settings.LEASTWISE_REVISIONS_KEPT = 2
    return operator.declare().extension


def add_revision(extension, days=500, **fields):
    number, account = extension.revisions.count() + 1, str(extension.service_account)
    fields = {"decision": "approved", **fields}
    revision = extension.revisions.create(number=number, service_account=account, **fields)
    revision.store([])
    Revision.objects.filter(pk=revision.pk).update(created_at=ago(days))
    return revision


def add_bundle(name, days=31, **fields):
    bundle = Bundle.objects.create(digest=name, package=name, **fields)
    Bundle.objects.filter(pk=bundle.pk).update(updated_at=ago(days))
    return bundle


def test_every_reference_to_a_revision_keeps_it():
    assert {field.name for field in Extension._meta.fields if field.related_model is Revision} == set(IN_PLAY)


def test_old_revisions_go_but_for_those_in_play_the_way_back_and_rejections(extension):
    add_revision(extension, installed_at=ago(500))
    way_back = add_revision(extension, installed_at=ago(499))
    in_play = {field: add_revision(extension) for field in IN_PLAY}
    Revision.objects.filter(pk=in_play["applied_revision"].pk).update(installed_at=ago(498))
    Extension.objects.update(**in_play)
    rejected = add_revision(extension, decision="rejected", decided_by="someone")
    add_revision(extension, decision="superseded")
    newest = [add_revision(extension), add_revision(extension)]

    assert expire_history() == 2
    assert set(Revision.objects.all()) == {way_back, *in_play.values(), rejected, *newest}
    assert previous_revision(Extension.objects.get()) == way_back


def test_a_decision_is_kept_as_long_as_other_evidence_from_when_it_was_replaced(extension):
    add_revision(extension, decided_by="someone")
    kept = [add_revision(extension, decided_by="someone"), add_revision(extension, 100, waivers={"id": {}})]
    add_revision(extension, 100)
    kept += [add_revision(extension, 80) for _ in range(3)]

    expire_history()
    assert set(Revision.objects.all()) == set(kept)


def test_replaced_surveys_go_unless_signed_off(operator):
    def survey(days, namespaces=("any",)):
        place = {"cluster": "lab", "service_account": str(operator.account), "account": operator.account}
        return Survey.objects.create(created_at=ago(days), namespaces=namespaces, **place)

    _, signed, last_that_read, blind = survey(900), survey(800), survey(700), survey(600, ())
    SignOff.objects.create(survey=signed, due_on=ago(0))
    AccountReview.objects.update_or_create(account=operator.account, defaults={"survey": blind})

    assert expire_history() == 1
    assert set(Survey.objects.all()) == {signed, last_that_read, blind}


def test_a_check_of_images_goes_after_a_day_unless_it_is_due(db):
    ImageCheck.objects.create(key="old", checked_at=ago(2))
    ImageCheck.objects.create(key="fresh", checked_at=ago(0))
    ImageCheck.objects.create(key="due", checked_at=ago(2), due_at=ago(0))
    expire_history()
    assert set(ImageCheck.objects.values_list("key", flat=True)) == {"fresh", "due"}


def test_bundles_and_pulls_go_once_nothing_uses_them(extension):
    def pull(name, **fields):
        return Pull.objects.create(reference=name, credential_ids=[], **fields)

    Bundle.objects.update(uploaded=False, updated_at=ago(31))
    declared, young, running, earlier = Bundle.objects.get(), add_bundle("a", 29), add_bundle("b"), add_bundle("c")
    Extension.objects.update(bundle=running)
    add_revision(extension, bundle_digest=earlier.digest)
    kept = [
        pull("fresh", bundle=(fresh := add_bundle("d")), pulled_at=ago(1)),
        pull("in use", bundle=running, pulled_at=ago(31)),
        pull("due", failed_at=ago(31), due_at=ago(0)),
        pull("awaited", failed_at=ago(31)),
    ]
    kept[-1].waiting.add(extension)
    pull("stale", bundle=add_bundle("e"), pulled_at=ago(31))
    pull("failed", failed_at=ago(31))

    assert expire_history() == 3
    assert set(Pull.objects.all()) == set(kept)
    assert set(Bundle.objects.all()) == {declared, young, running, earlier, fresh}


def test_an_unused_upload_goes_only_where_that_is_asked_for(operator, settings):
    again = operator.upload(operator.files())
    add_bundle("forgotten", uploaded=True)
    Bundle.objects.update(updated_at=ago(31))
    assert expire_history() == 0

    operator.upload(operator.files())
    settings.LEASTWISE_EXPIRE_UPLOADS = True
    assert expire_history() == 1
    assert Bundle.objects.get().digest == again
    assert Event.objects.get(reason="Deleted").name == "forgotten"
