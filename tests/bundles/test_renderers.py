import pytest

from extensions.bundles import render as rendering
from extensions.bundles.model import LoadedBundle, Renderer
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError


class Greetings(Renderer):
    format = "greetings"

    def recognizes(self, files):
        return "greeting.txt" in files

    def load(self, files):
        return LoadedBundle(self.format, "hello", "1.0.0", "Hello", files["greeting.txt"].decode(), (), (), ())

    def generate(self, bundle, options, warnings):
        metadata = {"name": options.name, "namespace": options.namespace}
        yield {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"text": bundle.description}}


@pytest.fixture
def bundle(monkeypatch):
    monkeypatch.setattr(rendering, "RENDERERS", {Greetings.format: Greetings(), **rendering.RENDERERS})
    return load_bundle({"greeting.txt": b"Good morning"})


def test_a_format_is_one_renderer_and_one_row_and_gets_post_rendering(bundle):
    (made,) = render(bundle, RenderOptions("hello", "home", config={"commonLabels": {"team": "a"}})).objects
    assert (made["data"], made["metadata"]["labels"]) == ({"text": "Good morning"}, {"team": "a"})


def test_a_format_has_no_install_modes_unless_it_says_so(bundle):
    with pytest.raises(InputError, match="hello is a greetings bundle, which has no install modes"):
        render(bundle, RenderOptions("hello", "home", ("other",)))
