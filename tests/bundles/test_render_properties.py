from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

from extensions.bundles.render import RenderOptions, load_bundle, render
from tests.bundles.test_render import empty_out
from tests.support import bundles

SHIPPED = [
    bundles.config_map("a", "elsewhere"),
    bundles.manifest("v1", "Service", "widgets-operator-service", spec={"ports": [{"port": 80}]}),
    bundles.manifest("v1", "ServiceAccount", bundles.ACCOUNT),
    bundles.manifest(
        f"{bundles.RBAC}/v1",
        "ClusterRoleBinding",
        "a",
        roleRef={"kind": "ClusterRole", "name": "view"},
        subjects=[{"kind": "ServiceAccount", "name": "a"}],
    ),
]
WEBHOOKS = [bundles.webhook(), bundles.webhook("MutatingAdmissionWebhook", "set.example.com", containerPort=8443)]
CONVERSION = bundles.webhook("ConversionWebhook", "convert", conversionCRDs=["widgets.example.com"])


def some_of(items):
    return st.lists(st.sampled_from(items), unique_by=repr)


@st.composite
def installs(draw):
    shipped, watch = draw(some_of(SHIPPED)), ()
    if draw(st.booleans()):
        watch = tuple(draw(some_of(["ops", "a", "b"])))
        operator = bundles.csv(
            modes=[*bundles.MODES, "MultiNamespace"] if watch else ["AllNamespaces"],
            webhookdefinitions=draw(some_of(WEBHOOKS if watch else [*WEBHOOKS, CONVERSION])),
            apiservicedefinitions={"owned": draw(some_of([bundles.api_service()]))},
            customresourcedefinitions=bundles.owned(),
        )
        files = bundles.bundle_files(operator, *shipped)
    else:
        files = bundles.plain_files(bundles.crd(), *shipped)
    config = {"certificateProvider": draw(st.sampled_from(["leastwise", "cert-manager", "openshift-service-ca"]))}
    return files, RenderOptions("widgets", "ops", watch, config)


seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@seeded
@given(installs())
def test_the_order_of_files_and_watch_namespaces_changes_nothing(install):
    files, options = install
    backwards = RenderOptions("widgets", "ops", options.watch_namespaces[::-1], options.config)
    assert render(load_bundle(files), options) == render(load_bundle(dict(reversed(files.items()))), backwards)


@seeded
@given(installs())
def test_neither_rendering_nor_changing_its_result_changes_the_input(install):
    files, options = install
    bundle = load_bundle(files)
    before = deepcopy((bundle, options.config))
    empty_out(render(bundle, options).objects)
    assert (bundle, options.config) == before
