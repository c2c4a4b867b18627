import json
import random
from pathlib import PurePath

import pytest

from extensions.bundles.render import format_of
from extensions.errors import InputError
from extensions.ingest.artifacts import NoVersionError
from extensions.net.addresses import ALLOW_LOOPBACK, DENIED_NETWORKS
from extensions.registry import relay
from extensions.registry.access import RegistryAccess, RegistryLogin
from extensions.registry.errors import RegistryError
from tests.sources.support import access_to, folder_from, under
from tests.support.bundles import bundle_files, config_map, csv
from tests.support.charts import chart_files
from tests.support.registry import serving

MANIFEST = json.dumps(config_map()).encode()


def test_a_branch_a_tag_and_a_commit_are_read(git):
    first = git.commit({"a.yaml": b"1"})
    git.tag("v1", first)
    second, other = git.commit({"a.yaml": b"2"}), git.commit({"a.yaml": b"3"}, "release/v1")
    for ref, commit, content, moves in [
        ("", second, b"2", True),
        ("release/v1", other, b"3", True),
        ("refs/heads/main", second, b"2", True),
        ("v1", first, b"1", False),
        (first, first, b"1", False),
    ]:
        found = folder_from(git.url, ref)
        assert (found.files, found.pinned, found.moves) == ({"a.yaml": content}, f"{git.url}@{commit}", moves)


def test_a_commit_that_is_known_is_not_fetched_again(git):
    git.tag("v1", git.commit({"a.yaml": b"1"}))
    known = folder_from(git.url)
    assert [folder_from(git.url, ref, known=known).files for ref in ("", "v1")] == [None, None]
    assert git.packs_sent == 1


def test_what_is_not_there_is_named(git):
    commit = git.commit({"a.yaml": b"1"})
    for ref, cause in [("next", "no branch or tag next"), (commit[:8], "hash in full"), ("1" * 40, "no commit 1111")]:
        with pytest.raises(NoVersionError, match=cause):
            folder_from(git.url, ref)
    with pytest.raises(InputError, match="no folder 'deploy'"):
        folder_from(git.url, path="deploy")
    with pytest.raises(RegistryError, match="answered HTTP 404"):
        folder_from(f"{git.origin}/other.git")
    with serving(lambda request: request.answer(200, body=b"<html>")) as host, pytest.raises(RegistryError) as refusal:
        folder_from(f"http://{host}/page")
    assert "does not answer as a Git server" in str(refusal.value)


def test_each_format_is_taken_with_the_files_that_it_needs(git):
    chart = chart_files(files={".helmignore": "*.png\ndocs/\n"})
    operator = bundle_files(csv())
    kustomization = {
        "overlay/kustomization.yaml": b"resources: [../base]",
        "base/kustomization.yaml": b"resources: [settings.yaml]",
        "base/settings.yaml": MANIFEST,
    }
    ignored = {"chart/art/logo.png": b"", "chart/docs/theme": None, "operator/Dockerfile": b"", "plain/.ci/a.yaml": b""}
    git.commit(
        under("chart", chart) | under("operator", operator) | kustomization | {"plain/a.yaml": MANIFEST} | ignored
    )
    assert folder_from(git.url, path="./chart/").files == chart
    assert folder_from(git.url, path="operator").files == operator
    assert (built := folder_from(git.url, path="overlay").files) == kustomization
    assert format_of(built) == "kustomize"
    assert folder_from(git.url, path="plain").files == {"a.yaml": MANIFEST}
    assert folder_from(git.url, path="plain/a.yaml").files == {"a.yaml": MANIFEST}


def test_links_within_the_repository_are_resolved(git):
    links = {"app/b.yaml": "../shared/a.yaml", "app/more": "../alias", "alias": "shared", "unused": "../outside"}
    git.commit({"shared/a.yaml": MANIFEST} | {path: PurePath(target) for path, target in links.items()})
    assert folder_from(git.url, path="app").files == {"b.yaml": MANIFEST, "more/a.yaml": MANIFEST}
    assert folder_from(git.url, path="alias").files == {"a.yaml": MANIFEST}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (PurePath("/outside"), "leads out of the repository"),
        (PurePath("../../outside"), "leads out of the repository"),
        (PurePath("gone"), "is a link to nothing"),
        (PurePath("odd"), "round in a circle"),
        (PurePath("../app"), "a folder that holds it"),
        (None, "is in a submodule"),
    ],
)
def test_other_links_and_submodules_are_refused(git, entry, cause):
    git.commit({"app/a.yaml": MANIFEST, "app/odd": entry})
    with pytest.raises(InputError, match=f"'app/odd' .*{cause}"):
        folder_from(git.url, path="app")


def test_a_private_repository_needs_its_login_and_its_authority(private_git):
    private_git.commit({"a.yaml": MANIFEST})
    logins = {
        private_git.host: RegistryLogin("x", "y"),
        f"{private_git.host}/addons": RegistryLogin(*private_git.login),
    }
    assert folder_from(private_git.url, access=RegistryAccess(logins, private_git.authority)).files
    with pytest.raises(RegistryError, match="certificate is not trusted"):
        folder_from(private_git.url)
    with pytest.raises(RegistryError, match="asks for a login"):
        folder_from(private_git.url, access=RegistryAccess(authority=private_git.authority))


def test_a_repository_that_has_moved_is_followed_without_the_login(private_git, git):
    git.commit({"a.yaml": MANIFEST})
    private_git.serve = lambda request: request.answer(301, {"Location": git.origin + request.path})
    assert folder_from(private_git.url, access=access_to(private_git)).files
    assert {request.headers["Authorization"] for request in git.requests} == {None}


def test_the_guard_holds_for_the_repository_and_for_a_redirect(git, monkeypatch):
    git.commit({"a.yaml": MANIFEST})

    def redirect(request):
        monkeypatch.setenv(DENIED_NETWORKS, "127.0.0.1")  # from the next connection on
        request.answer(302, {"Location": git.origin + request.path})

    with serving(redirect) as host, pytest.raises(RegistryError, match=DENIED_NETWORKS):
        folder_from(f"http://{host}/addons.git")
    monkeypatch.setenv(ALLOW_LOOPBACK, "false")
    with pytest.raises(RegistryError, match="is a loopback address"):
        folder_from(git.url)
    assert not git.requests


def test_the_machines_git_settings_are_not_read(git, monkeypatch, tmp_path):
    git.commit({"a.yaml": MANIFEST})
    (tmp_path / ".gitconfig").write_text("[http]\nextraHeader = X-From: the machine\n[broken\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / ".gitconfig"))
    assert folder_from(git.url).files


def test_a_commit_past_the_limit_is_refused(git, monkeypatch):
    git.commit({"a.yaml": random.Random(0).randbytes(50_000)})
    monkeypatch.setattr(relay, "MAX_DOWNLOAD_BYTES", 10_000)
    with pytest.raises(RegistryError, match="larger than 10,000 bytes"):
        folder_from(git.url)


def test_a_missing_git_is_no_fault_of_the_repositorys_content(git, monkeypatch):
    monkeypatch.setenv("LEASTWISE_GIT", "no-such-git")
    with pytest.raises(RegistryError, match="LEASTWISE_GIT is 'no-such-git'"):
        folder_from(git.url)
