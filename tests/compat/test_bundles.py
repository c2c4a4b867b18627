import inspect
from dataclasses import dataclass, fields

import pytest

from extensions.bundles.plain import PLAIN
from extensions.bundles.postrender.pipeline import post_render
from extensions.bundles.registry_v1.csv import ClusterServiceVersion
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.compat import bundles as released
from extensions.errors import InputError
from extensions.manifests.yaml import write_documents
from tests.support.bundles import bundle_files

OPTIONS = RenderOptions("widgets", "home")
BINDING = {
    "apiVersion": "rbac.authorization.k8s.io/v1",
    "kind": "RoleBinding",
    "metadata": {"name": "reader", "namespace": "elsewhere"},
    "roleRef": {"kind": "ClusterRole", "name": "view"},
    "subjects": [{"kind": "ServiceAccount", "name": "reader", "namespace": "far"}],
}
WIDGET = {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "one", "namespace": "Bad"}}


def plain_files(*objects):
    return {"all.yaml": write_documents(objects).encode()}


def operator_files(*objects):
    return bundle_files() | {"manifests/more.yaml": write_documents(objects).encode()}


each_format = pytest.mark.parametrize("files_of", [plain_files, operator_files])


@each_format
def test_the_released_steps_add_up_to_a_rendering_in_either_format(files_of):
    bundle = load_bundle(files_of(BINDING))
    scope = released.choose_scope(bundle, OPTIONS)
    generated = [item for generate in released.GENERATORS for item in generate(bundle, OPTIONS, scope)]
    warnings = [found for advise in released.ADVISORIES for found in advise(bundle, OPTIONS)]
    rendered = render(bundle, OPTIONS)
    assert len(warnings) == 2
    assert (post_render(generated, OPTIONS, warnings), warnings) == (rendered.objects, rendered.warnings)


@each_format
def test_the_released_validators_find_what_rendering_refuses(files_of):
    bundle = load_bundle(files_of(WIDGET))
    with pytest.raises(InputError) as caught:
        render(bundle, OPTIONS)
    assert tuple(found for check in released.VALIDATORS for found in check(bundle)) == caught.value.problems


def test_a_bundle_is_still_made_with_a_csv():
    loaded = released.load_plain(plain_files(BINDING))
    made = released.Bundle(PLAIN, "reader", "1", "Reader", "", (), (), ClusterServiceVersion(), loaded.shipped)
    assert made.csv == loaded.csv
    assert render(made, OPTIONS) == render(loaded, OPTIONS)
    assert isinstance(load_bundle(bundle_files()), released.Bundle)


def test_a_bundle_is_still_copied_from_its_attributes():
    loaded = load_bundle(bundle_files())
    assert released.Bundle(**vars(loaded)) == loaded


def test_the_released_bundle_is_a_dataclass_that_can_be_extended():
    @dataclass(frozen=True)
    class Labelled(released.Bundle):
        label: str = ""

    loaded = load_bundle(bundle_files())
    values = [getattr(loaded, each.name) for each in fields(released.Bundle)]
    labelled = Labelled(*values, label="gold")
    assert released.Bundle(*values) == loaded
    assert list(inspect.signature(released.Bundle).parameters) == [each.name for each in fields(released.Bundle)]
    assert labelled.label == "gold"
    assert render(labelled, OPTIONS) == render(loaded, OPTIONS)
    assert list(released.deployments(labelled, OPTIONS, released.choose_scope(labelled, OPTIONS)))
