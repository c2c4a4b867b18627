from pathlib import Path

import pytest

from controlplane.local.host import StartError
from extensions.compat.client import RestClient, render_bundle
from tests.support.bundles import as_tar, config_map, plain_files

BUNDLE = Path(__file__).parents[2] / "examples/catalog/greeter/1.1.0"


def test_the_old_rest_client_returns_statuses_uploads_and_raises_its_own_error(product):
    client = RestClient(product.url, product.token)
    assert client.request("GET", "clusters/nowhere/")[0] == 404
    assert client.call("POST", "bundles/", file=as_tar(plain_files(config_map("old-client"))))["digest"]
    assert "sandbox" in [cluster["name"] for cluster in client.rows("clusters/")]
    with pytest.raises(StartError, match="GET clusters/nowhere/ with 404"):
        client.call("GET", "clusters/nowhere/")


def test_render_bundle_returns_the_options_and_the_objects(tmp_path):
    (config := tmp_path / "config.yaml").write_text("commonLabels: {team: blue}")
    options, rendered = render_bundle(BUNDLE, "ops", None, (), config)
    assert (options.name, options.namespace) == ("greeter", "ops")
    assert rendered.objects[-1]["metadata"]["labels"]["team"] == "blue"
