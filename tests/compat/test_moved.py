"""The table of released names, and the forwarding that reads it."""

import importlib
import pickle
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
        if name != "*":
            assert getattr(module, name) is getattr(home, new_name or name)


def test_a_name_of_a_module_that_is_gone_warns_its_importer_of_the_new_place():
    with pytest.warns(DeprecationWarning, match="is now extensions.models.policies.next_opening") as warned:
        from extensions.planning.windows import next_opening
    assert next_opening.__module__ == "extensions.models.policies"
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
