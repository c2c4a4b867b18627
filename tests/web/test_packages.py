from itertools import pairwise

import pytest
from django.utils.html import escape
from pytest_django.asserts import assertContains, assertNotContains

from extensions.models import Pull
from extensions.web.untrusted import as_html
from extensions.web.upgrade_graph import draw
from tests.support.bundles import bundle_files, csv, rule
from tests.support.catalogs import demo_package, edge, fbc, fbc_bundle, fbc_channel, fbc_package
from tests.support.uploads import add_catalog
from tests.web.markup import MARKUP, SVG, icon, marked_up_catalog, marked_up_files

PNG = b"\x89PNG\r\n\x1a\n and the rest"


def described(name, title, provider, categories):
    shown = {"displayName": title, "provider": {"name": provider}, "annotations": {"categories": categories}}
    return [*fbc(name, "1.0.0")[:2], fbc_bundle(name, "1.0.0", {"type": "olm.csv.metadata", "value": shown})]


def test_packages_are_filtered_and_sorted_as_the_url_says(signed_in, administrator, owner):
    add_catalog(
        administrator, *described("a", "Zebra", "Acme", "Database, Storage"), *described("b", "ant", "", "Data")
    )
    add_catalog(administrator, *described("c", "", "Acme Labs", "Storage"), name="market")
    expected = {
        "": "bca",
        "sort=-name": "acb",
        "sort=provider": "acb",
        "sort=catalog": "cba",
        "category=Data": "b",
        "category=Storage&catalog=shop": "a",
        "provider=Acme": "a",
        "q=acme+labs": "c",
        "sort=nonsense": "",
        "q=%00": "",
    }
    client = signed_in(owner)
    found = {query: "".join(map(str, client.get(f"/packages/?{query}").context["rows"])) for query in expected}
    assert found == expected


@pytest.mark.parametrize(
    ("data", "served_as"),
    [
        (PNG, "image/png"),
        (SVG, "image/svg+xml"),
        (b'<?xml version="1.0"?>\n<!-- Drawn -->\n<!DOCTYPE svg PUBLIC "a" "b">\n' + SVG, "image/svg+xml"),
        (b"<html>" + SVG, None),
    ],
)
def test_an_icon_is_served_as_the_image_that_it_is_or_not_at_all(signed_in, administrator, data, served_as):
    add_catalog(administrator, fbc_package("demo", icon=icon(data, "text/html")), *fbc("demo", "1.0.0")[1:])
    response = signed_in(administrator).get("/package-icons/shop/demo/")
    if not served_as:
        assert response["Location"].endswith(".svg")
        return
    assert (response["Content-Type"], response.content) == (served_as, data)
    assert response["X-Content-Type-Options"] == "nosniff"
    assert {"default-src 'none'", "sandbox"} <= set(response["Content-Security-Policy"].split("; "))


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("## Use\n#### More", "<h3>Use</h3>\n<h4>More</h4>"),
        ("<b onclick=x>hi</b>", "<p>&lt;b onclick=x&gt;hi&lt;/b&gt;</p>"),
        ("![<i>](https://example.com/a.png)", "<p>&lt;i&gt;</p>"),
        ("[a](javascript:x)", "<p>[a](javascript:x)</p>"),
        ("[a](/accounts/logout/)", "<p><a>a</a></p>"),
        ("[a](data:image/png;base64,AA)", "<p><a>a</a></p>"),
        ("[a](https://example.com/)", '<p><a href="https://example.com/">a</a></p>'),
    ],
)
def test_markdown_keeps_only_formatting_and_outward_links(text, html):
    assert as_html(text).strip().replace(' rel="nofollow noopener noreferrer"', "") == html


def test_markup_in_a_catalog_or_a_bundle_is_text_on_every_page(signed_in, administrator, operator):
    add_catalog(administrator, *marked_up_catalog("demo"))
    digest, client = operator.upload(marked_up_files("demo")), signed_in(administrator)
    urls = ("/packages/", "/packages/shop/demo/", "/install/shop/demo/", "/bundles/", f"/bundles/{digest}/")
    pages = {url: client.get(url) for url in urls}
    form = pages["/install/shop/demo/"].context["form"]
    pages["review"] = client.post("/install/shop/demo/", form.initial | {"step": "review"})
    assert pages["review"].context["review"]["preview"]["blocked"] is None
    for response in pages.values():
        assertContains(response, escape(MARKUP))
        for live in ("<img src=x", "<script>window", 'href="javascript:', "seen.png"):
            assertNotContains(response, live)
    for url in ("/packages/shop/demo/", f"/bundles/{digest}/"):
        assertContains(pages[url], "<strong>Bold</strong>")


def test_a_package_shows_its_needs_and_the_risks_of_each_mode(signed_in, administrator, owner):
    files = bundle_files(csv(rules=[rule("secrets")]), package="demo")
    needs = {"type": "olm.package.required", "value": {"packageName": "certs", "versionRange": ">=1.0.0"}}
    empty = fbc_channel("demo", name="empty")
    add_catalog(administrator, *fbc("demo", "1.0.0")[:2], empty, fbc_bundle("demo", "1.0.0", needs, files=files))
    client = signed_in(owner)
    assertContains(client.get("/packages/shop/demo/?channel=empty"), "The package certs &gt;=1.0.0")
    modes = {mode.name: mode.risks for mode in client.get("/package-risks/shop/demo/").context["assessment"].modes}
    assert modes["AllNamespaces"][0].severity.rank > modes["OwnNamespace"][0].severity.rank


def test_an_image_is_pulled_only_when_someone_asks(signed_in, administrator, cluster):
    add_catalog(administrator, *fbc("demo", "1.0.0")[:2], fbc_bundle("demo", "1.0.0", image="127.0.0.1:1/demo:1"))
    client = signed_in(administrator)
    client.get("/packages/shop/demo/")
    for url in ("/package-risks/shop/demo/", "/install/shop/demo/"):
        assertContains(client.get(url), "Pull it and show the risks")
    assert not Pull.objects.exists()
    assertContains(client.post("/package-risks/shop/demo/"), "Pulling")
    assert Pull.objects.get().due_at


def test_a_hundred_versions_that_all_skip_each_other_make_a_narrow_graph_with_few_lines():
    versions = [f"1.{minor}.0" for minor in range(100)]
    later = (edge(new, old, skip_range=f"<{new}") for old, new in pairwise(versions))
    package = demo_package(edge(versions[0]), *later)
    picture = draw(package, package.channels["stable"])
    assert [node.entry.version for node in picture.nodes] == versions[::-1]
    assert [len(node.arrows) for node in picture.nodes] == [2] * 98 + [1, 0]
    assert picture.nodes[0].note == "from <1.99.0"
    assert picture.width < 320
