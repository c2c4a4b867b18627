"""The table of released names, and the forwarding that reads it."""

import importlib
import pickle
import subprocess
import sys
from unittest import mock

import pytest

from extensions.compat.moved import MOVED
from extensions.reconcile import drift

pytestmark = pytest.mark.filterwarnings("ignore:.* is now .*:DeprecationWarning")


@pytest.mark.parametrize("old", MOVED)
def test_each_row_leads_to_what_it_names(old):
    module = importlib.import_module(old)
    for name, place in MOVED[old].items():
        path, _, new_name = place.partition(":")
        home = importlib.import_module(path)
        if path == f"{old}.{name}":
            assert getattr(module, name) is home
        elif name != "*":
            assert getattr(module, name) is getattr(home, new_name or name)


def test_a_package_still_offers_the_submodules_that_it_imported(monkeypatch):
    package = importlib.import_module("extensions.admin")
    monkeypatch.delitem(vars(package), "site", raising=False)
    monkeypatch.delitem(sys.modules, "extensions.admin.site", raising=False)
    assert package.site.has_permission is package.base.has_permission


def test_no_row_hides_a_released_module_behind_something_else():
    rows = {f"{old}.{name}": place for old, moves in MOVED.items() for name, place in moves.items()}
    assert {name: place for name, place in rows.items() if name in MOVED and place != name} == {}


def test_what_was_released_without_a_need_for_django_has_none():
    names = {
        "api.lists": "texts",
        "events.failures": "UndeliveredError",
        "events.signatures": "PREFIX, signature_headers",
        "planning.differences": "differences",
        "planning.findings": "Finding",
        "planning.holdings": "Holdings",
        "planning.suitability": "shortcomings",
        "planning.windows": "next_opening",
        "reconcile.pods": "PODS_READ, pod_trouble",
        "reviews.baseline": "EVERYONES",
        "reviews.differences": "beyond",
        "reviews.ranking": "risk_rank",
    }
    program = "\n".join(f"from extensions.{module} import {name}" for module, name in names.items())
    ran = subprocess.run([sys.executable, "-c", program], env={}, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("old", MOVED)
def test_a_star_import_brings_the_names_that_have_left(old):
    names = {}
    exec(f"from {old} import *", names)
    assert names.keys() >= MOVED[old].keys() - {"*"}


def test_a_name_of_a_module_that_is_gone_warns_its_importer_of_the_new_place():
    with pytest.warns(DeprecationWarning, match="is now extensions.windows.next_opening") as warned:
        from extensions.planning.windows import next_opening
    assert next_opening.__module__ == "extensions.windows"
    assert warned[0].filename == __file__


def test_a_name_that_has_left_a_module_warns_and_one_that_has_stayed_does_not(recwarn):
    clusters = importlib.import_module("extensions.models.clusters")
    assert clusters.Cluster.__module__ == clusters.__name__
    assert not recwarn
    assert clusters.ServiceAccount.__module__ == "extensions.models.accounts"
    assert recwarn.pop(DeprecationWarning)


def test_an_unknown_name_is_still_an_error():
    with pytest.raises(ImportError):
        from extensions.planning.windows import nothing  # noqa: F401


def test_a_star_import_and_a_pickle_of_the_release_still_work():
    names = {}
    exec("from extensions.manifests.identity import *", names)
    assert pickle.loads(b"cextensions.manifests.identity\nObjectKey\n.") is names["ObjectKey"]


def test_a_patch_of_an_old_name_reaches_the_code_and_is_undone():
    before = drift.FIGHT_ROUNDS
    with mock.patch("extensions.reconcile.repair.FIGHT_ROUNDS", before + 1):
        assert before + 1 == drift.FIGHT_ROUNDS
    assert before == drift.FIGHT_ROUNDS
