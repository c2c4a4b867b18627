import base64
import json

import pytest

from extensions.errors import InputError
from extensions.registry.access import IDENTITY_TOKEN, RegistryAccess, RegistryLogin, read_docker_config
from extensions.registry.references import parse_reference


def test_every_form_of_login_is_read_from_a_docker_config():
    auths = {
        "https://index.docker.io/v1/": {"auth": base64.b64encode(b"owner:a:b").decode()},
        "a.test/team": {"username": "teammate", "password": "c"},
        "b.test:5000": {"identitytoken": "d"},
    }
    assert read_docker_config(json.dumps({"auths": auths})) == {
        "docker.io": RegistryLogin("owner", "a:b"),
        "a.test/team": RegistryLogin("teammate", "c"),
        "b.test:5000": RegistryLogin(IDENTITY_TOKEN, "d"),
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"hunter2', "not valid JSON"),
        ('["hunter2"]', "must be an object"),
        ('{"auths": {"a.test": "hunter2"}}', "'a.test' must be an object"),
        ('{"auths": {"a.test": {"auth": "hunter2"}}}', "not the base64"),
        ('{"auths": {"a.test": {"password": "hunter2"}}}', "needs both"),
        ('{"auths": {"a.test": {"password": ["hunter2"]}}}', "not one line of text"),
        ('{"auths": {"a.test": {"username": "a\\nb", "password": "hunter2"}}}', "not one line of text"),
        ('{"auths": {"a.test": {"username": "a", "password": "hunter2\\ud800"}}}', "not one line of text"),
        ('{"auths": {"a.test": {}}, "credsStore": "hunter2"}', "credential helper"),
        ('{"credHelpers": {"a.test": "hunter2"}}', "credential helper"),
    ],
)
def test_a_bad_docker_config_is_explained_without_its_values(content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_docker_config(content)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("key", "name", "matches"),
    [
        ("*.a.test", "eu.a.test/x", True),
        ("https://*.A.test/v1/", "eu.a.test/x", True),
        ("*-docker.a.test", "eu-docker.a.test/x", True),
        ("*.*.test:5000/team", "eu.a.test:5000/team/x", True),
        ("*.a.test", "a.test/x", False),
        ("*.a.test", "b.eu.a.test/x", False),
        ("*.a.test", "eu.a.test.b.test/x", False),
        ("*.a.test", "b.test/eu.a.test/x", False),
        ("*.a.test", "eu.a.test:5000/x", False),
        ("a.*", "a.test:5000/x", False),
        ("*.a.test:*", "eu.a.test:5000/x", False),
        ("*.a.test/team", "eu.a.test/teams/x", False),
        ("a.test/*", "a.test/team/x", False),
    ],
)
def test_a_wildcard_stands_for_one_part_of_a_hosts_name(key, name, matches):
    logins = read_docker_config(json.dumps({"auths": {key: {"username": "owner", "password": "hunter2"}}}))
    assert bool(RegistryAccess(logins).login_for(parse_reference(name))) is matches


def test_a_named_host_beats_a_wildcard_and_a_narrow_wildcard_beats_a_wide_one():
    keys = ["eu.a.test", "*.a.test/team", "*.a.test", "*.*.test"]
    access = RegistryAccess({key: RegistryLogin(key, "hunter2") for key in keys})
    names = ["eu.a.test/team/x", "us.a.test/team/x", "us.a.test/x", "us.b.test/x"]
    assert [access.login_for(parse_reference(name)).username for name in names] == keys


def test_the_longest_prefix_of_whole_parts_chooses_the_login():
    wide, narrow = RegistryLogin("owner", "hunter2"), RegistryLogin("teammate", "hunter2")
    access = RegistryAccess({"a.test": wide, "a.test/team": narrow})
    names = ["a.test/team/x", "a.test/teams/x", "a.test.b.test/x", "a.test:5000/x"]
    assert [access.login_for(parse_reference(name)) for name in names] == [narrow, wide, None, None]
    assert "hunter2" not in repr(access)
