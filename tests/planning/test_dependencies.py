import pytest

from extensions.actions.errors import ConflictError
from extensions.actions.revisions import waive_finding
from extensions.catalogs.dependencies import Provider, best_provider, parse_requirement
from extensions.catalogs.model import Channel, Edge, Entry, Package
from extensions.kube.discovery import Discovery
from extensions.manifests.yaml import write_documents
from extensions.models import Catalog, CatalogPackage, Extension, Revision
from extensions.models.catalogs import api_name
from extensions.planning.dependencies import dependency_findings, dependents_of
from extensions.planning.plans import removal_plan
from tests.support.bundles import csv
from tests.support.catalogs import demo_package, edge

WIDGET = ("example.com", "v1", "Widget")
CEL = {"cel": {"rule": 'properties.exists(p, p.type == "certified")'}}


def package(name, versions=">=1.0.0"):
    return {"package": {"packageName": name, "versionRange": versions}}


def api(group, version="v1", kind="Widget"):
    return {"gvk": {"group": group, "version": version, "kind": kind}}


def joined(kind, *parts):
    return {kind: {"constraints": list(parts)}}


def constraint(value):
    return {"type": "olm.constraint", "value": value}


def needing(operator, *requirements):
    listed = write_documents([{"properties": list(requirements)}]).encode()
    return operator.files(csv()) | {"metadata/properties.yaml": listed}


@pytest.mark.parametrize(
    ("value", "verdict"),
    [
        (package("demo"), True),
        (package("demo", "<1.0.0"), False),
        (package("demo", "whenever"), None),
        (api("example.com", "v2"), False),
        (joined("all", package("demo"), api("example.com")), True),
        (joined("all", package("demo"), package("other")), False),
        (joined("all", api("example.com"), joined("not", package("demo"))), False),
        (joined("not", package("other")), True),
        (joined("any", package("other"), api("example.com")), True),
        (joined("any", CEL, package("demo")), True),
        (joined("all", CEL, package("demo")), None),
        (joined("all", CEL, package("other")), False),
        (joined("not", CEL), None),
        ({"all": "of them"}, None),
        (None, None),
    ],
)
def test_a_constraint_is_a_test_on_one_bundle(value, verdict):
    assert parse_requirement(constraint(value)).verdict(Provider("demo", "1.2.0", {WIDGET})) is verdict


def test_the_default_channel_is_searched_from_its_head_and_skipped_entries_are_passed_over():
    stable = [edge("1.0.0"), edge("1.1.0", "1.0.0"), edge("2.0.0", "1.0.0", skips=["1.1.0"])]
    demo = demo_package(*stable, alpha=[edge("3.0.0")])
    ranges = (">=1.0.0", "<2.0.0", ">2.0.0")
    found = [best_provider(demo, parse_requirement(constraint(package("demo", text)))) for text in ranges]
    assert [entry.version for _, entry in found] == ["2.0.0", "1.0.0", "3.0.0"]


def test_packages_that_would_meet_a_need_are_named_in_order_of_preference(cluster):
    for name, priority in (("low", 0), ("high", 5), ("own", -5)):
        entry, channel = Entry("one", "1.0.0", provided_apis=(WIDGET,)), Channel("stable", (Edge("one"),))
        content = Package(f"from-{name}", "stable", channels={"stable": channel}, entries={"one": entry}).as_json()
        catalog = Catalog.objects.create(name=name, priority=priority, filename="catalog.json")
        CatalogPackage.objects.create(
            catalog=catalog, generation=0, name=content["name"], content=content, provided_apis=[api_name(WIDGET)]
        )
    required = {"type": "olm.gvk.required", "value": api("example.com")["gvk"]}
    revision = Revision(package="needy", catalog="own", requirements=[required, constraint(CEL)])
    missing, opaque = dependency_findings(Extension(cluster=cluster, name="needy"), revision, Discovery("v1.30", []))
    assert [word for word in missing.message.split() if "from-" in word] == ["from-own", "from-high", "from-low"]
    assert opaque.blocks
    assert CEL["cel"]["rule"] in opaque.message


def test_an_api_of_the_cluster_or_of_the_bundle_itself_meets_a_need(operator):
    needs = constraint(api("apps", kind="Deployment")), constraint(api(operator.group))
    assert operator.install(files=needing(operator, *needs)).extension.installed_revision.findings == []


def test_an_extension_waits_for_its_dependency_which_then_cannot_leave_it(new_operator):
    needy, provider = new_operator(), new_operator()
    wanted = {"type": "olm.package.required", "value": package(provider.name, "<2.0.0")["package"]}
    needy.declare(files=needing(needy, wanted, constraint(api(provider.group)))).approve().grant()
    assert f"needs the package {provider.name} <2.0.0" in needy.reach("DependencyMissing").message
    assert needy.writes() == []

    provider.install()
    needy.reach("Ready")
    assert dependents_of(provider.extension) == [needy.extension]
    assert dependents_of(needy.extension) == []
    assert removal_plan(provider.extension, "keep-data")["needed_by"] == [needy.name]
    with pytest.raises(ConflictError):
        provider.remove()

    provider.declare(csv("2.0.0")).approve()
    assert f"{needy.name} needs the package" in provider.reach("NeededByOthers").message
    provider.declare(csv("1.5.0")).approve().grant()
    assert provider.reach("Ready").installed_version == "1.5.0"

    provider.remove(policy="orphan")
    with pytest.raises(ConflictError, match="is needed by"):
        provider.remove(policy="keep-data")
    with pytest.raises(ConflictError, match="is needed by"):
        provider.change(uninstall="remove-all")


def test_a_waived_dependency_stays_waived_across_an_upgrade(operator, administrator):
    operator.declare(files=needing(operator, constraint(api("absent.example.com")))).grant()
    revision = operator.reach("DependencyMissing").target_revision
    waive_finding(administrator, revision, revision.findings[0]["id"], note="Served another way.")
    operator.reach("Ready")
    operator.change(config={"commonLabels": {"a": "b"}})
    upgraded = operator.reach("Ready").installed_revision
    assert (upgraded.number, [waiver["by"] for waiver in upgraded.waivers.values()]) == (2, ["administrator"])
