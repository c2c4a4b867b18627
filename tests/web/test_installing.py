import pytest
from pytest_django.asserts import assertContains, assertRedirects

from extensions.actions.accounts import register_account
from extensions.actions.registries import create_credential
from extensions.models import Bundle, Extension
from tests.ingest.support import release, releases, work_off_pulls
from tests.support.catalogs import fbc, fbc_bundle
from tests.support.uploads import add_catalog


@pytest.fixture
def url(administrator, operator):
    add_catalog(administrator, *releases(operator, "1.0.0", "1.1.0"))
    return f"/install/shop/{operator.name}/"


def take(step, client, url, **changes):
    """Send the form as it is first shown, with these changes."""
    return client.post(url, client.get(url).context["form"].initial | changes | {"step": step})


def test_an_administrator_registers_the_namespaces_and_account_by_installing(signed_in, administrator, operator, url):
    client, registered = signed_in(administrator), operator.cluster.namespaces.values_list("name", flat=True)
    typed = {"namespace": "fresh", "version": "1.0.0", "mode": "SingleNamespace", "watch_namespaces": "served"}
    review = take("review", client, url, **typed)
    assertContains(review, "kind: RoleBinding")
    assert review.context["review"]["preview"]["version"] == "1.0.0"
    assert list(registered.all()) == [operator.namespace]

    assertRedirects(take("install", client, url, **typed), f"/clusters/lab/extensions/{operator.name}/")
    extension = Extension.objects.get()
    assert (str(extension.service_account), extension.watch_namespaces) == ("fresh/installer", ["served"])
    assert extension.source.items() >= {"catalog": "shop", "channels": ["stable"], "version": "1.0.0"}.items()
    assert list(take("review", client, url).context["form"].errors) == ["name"]


def test_a_team_is_given_a_new_account_but_never_one_that_exists(signed_in, administrator, owner, team, operator, url):
    client = signed_in(administrator)
    register_account(administrator, operator.cluster, namespace="fresh", name="theirs")
    refused = take("install", client, url, namespace="fresh", service_account="theirs", account_team=team.pk)
    assert list(refused.context["form"].errors) == ["account_team"]
    take("install", client, url, namespace="fresh", account_team=team.pk)
    assert Extension.objects.visible_to(owner).get().namespace == "fresh"


def test_installing_begins_with_the_packages_once_there_are_some(signed_in, administrator, operator):
    client = signed_in(administrator)
    assert client.get("/extensions/").context["add_url"] == "/install/"
    add_catalog(administrator, *releases(operator, "1.0.0"))
    assert client.get("/extensions/").context["add_url"] == "/packages/"
    assertContains(client.get("/packages/"), 'href="/install/?kind=image"')


def test_a_member_is_offered_only_what_they_may_use(signed_in, administrator, owner, team, operator, url):
    register_account(administrator, operator.cluster, namespace=operator.namespace, name="theirs")
    register_account(administrator, operator.cluster, namespace="a", name="narrow", teams=[team], packages=["other"])
    client = signed_in(owner)
    fields = client.get(url).context["form"].fields
    assert [value for value, _ in fields["service_account"].choices] == [str(operator.account)]
    assert list(take("install", client, url, namespace="fresh").context["form"].errors) == ["namespace"]
    take("install", client, url, mode="OwnNamespace", watch_namespaces="typed-for-another-mode")
    assert Extension.objects.get().watch_namespaces == [operator.namespace]


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        ("name", {"name": "Not A Name"}),
        ("namespace", {"namespace": "Not A Name"}),
        ("version", {"version": "9.9.9"}),
        ("mode", {"mode": "MultiNamespace"}),
        ("watch_namespaces", {"mode": "SingleNamespace"}),
    ],
)
def test_a_mistake_is_shown_beside_its_field(signed_in, administrator, url, field, typed):
    response = take("review", signed_in(administrator), url, **typed)
    assert list(response.context["form"].errors) == [field]
    assertContains(response, f'id="id_{field}_error"')


def test_the_image_is_pulled_for_the_plan(signed_in, administrator, operator, registry):
    image = registry.push(f"{operator.name}:1", release(operator, "1.0.0"))
    create_credential(administrator, name="local", plain_http=[image.partition("/")[0]])
    add_catalog(administrator, *fbc(operator.name, "1.0.0")[:2], fbc_bundle(operator.name, "1.0.0", image=image))
    client, url = signed_in(administrator), f"/install/shop/{operator.name}/"
    assertContains(take("review", client, url, namespace="fresh"), 'id="grant-command"')
    work_off_pulls()
    assertContains(client.get(url), "Its own namespace")
    assert Bundle.objects.get().digest not in client.get("/install/").text
