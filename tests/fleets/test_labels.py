"""The syntax of labels and selectors, held against what the API server makes of the same text."""

from urllib.parse import urlencode

import pytest

from extensions.errors import InputError
from extensions.fleets.labels import check_labels, parse_labels, parse_selector

FLEET = {
    "canary": {"tier": "canary", "region": "east"},
    "main": {"tier": "main", "example.com/pci": "true", "in": "notin"},
    "blank": {"tier": ""},
    "bare": {},
}
SELECTORS = (
    "| |tier|!tier|! tier|tier=main|tier==main| tier = main |tier!=main|tier=|tier!=|tier,region|tier=,!region|"
    "tier in (canary, main)|tier in(main)|tier notin (main)|tier in ()|tier in (main,)|tier in (,main)|"
    "tier in (canary,,main)|tier in (canary,main),!region|tier=main,tier=canary|example.com/pci=true|in=notin|"
    "in in (notin)|in|Tier=main|tier\tin\n(main)|,|tier,|,tier|tier,,region|=main|!|!tier=main|!!tier|tier===main|"
    "tier=a=b|tier=a b|tier main|tier in main|tier in (main|tier in main)|tier in ((main))|tier in (a b)|tier IN (a)|"
    f"tier in (a) region|tier=-a|tier=é|a/b/c|/tier|Example.com/tier|{'k' * 64}|a={'v' * 64}|tier=*|"
    "tier\xa0=main|\xa0|tier=main\xa0|tier in (\xa0main)|tier=main;region=east"
).split("|")
KEYS = ("a", "A.b_c-D", "k" * 63, "k" * 64, "", "-a", "a_", "a b", "é", "a\n", "/a", "a/", "a/b/c", "x.io/a", "X.io/a")
PREFIXED = ("x_y/a", "x..y/a", "x\n/a", f"{'p' * 253}/a", f"{'p' * 254}/a")
VALUES = ("", "A.b_c-D", "1.10", "v" * 63, "v" * 64, "-a", "a.", "a b", "a/b", "é", "a\n", " ")


def accepted(check, given):
    try:
        return check(given) or True
    except InputError:
        return None


def test_a_selector_selects_what_it_does_in_kubernetes(kube):
    path = "/api/v1/namespaces/selectors/configmaps"
    kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "selectors"}})
    for name, labels in FLEET.items():
        kube.call("POST", path, {"metadata": {"name": name, "labels": labels}})
    ours, theirs = {}, {}
    for text in SELECTORS:
        status, reply = kube.request("GET", f"{path}?{urlencode({'labelSelector': text})}")
        theirs[text] = {each["metadata"]["name"] for each in reply["items"]} & set(FLEET) if status == 200 else None
        selector = accepted(parse_selector, text)
        ours[text] = selector and {name for name, labels in FLEET.items() if selector.matches(labels)}
    assert ours == theirs


def test_a_label_is_valid_where_it_is_in_kubernetes(kube):
    for labels in (*({key: "v"} for key in KEYS + PREFIXED), *({"k": value} for value in VALUES)):
        probe = {"metadata": {"name": "probe", "labels": labels}}
        status, _ = kube.request("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", probe)
        assert bool(accepted(check_labels, labels)) == (status == 201), labels


@pytest.mark.parametrize(
    ("check", "given", "problem"),
    [
        (parse_selector, "size>3", "Cannot read “size>3”. Write requirements such as"),
        (parse_selector, "a," * 501, "at most 1000 characters"),
        (parse_selector, "tier=\x1b", r"“\\x1b” is no value for the label tier"),
        (check_labels, {f"k{number}": "" for number in range(65)}, "at most 64 labels"),
        (parse_labels, ["tier"], "Write a label as key=value"),
        (parse_labels, ["tier=a", "tier=b"], "tier is given twice"),
    ],
)
def test_a_refusal_names_its_cause(check, given, problem):
    with pytest.raises(InputError, match=problem):
        check(given)
