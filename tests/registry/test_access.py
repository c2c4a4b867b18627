import base64
import json

import pytest

from extensions.errors import InputError
from extensions.registry.access import IDENTITY_TOKEN, Access, Login, read_docker_config
from extensions.registry.references import parse_reference


def test_every_form_of_login_is_read_from_a_docker_config():
    auths = {
        "https://index.docker.io/v1/": {"auth": base64.b64encode(b"owner:a:b").decode()},
        "a.test/team": {"username": "teammate", "password": "c"},
        "b.test:5000": {"identitytoken": "d"},
    }
    assert read_docker_config(json.dumps({"auths": auths})) == {
        "docker.io": Login("owner", "a:b"),
        "a.test/team": Login("teammate", "c"),
        "b.test:5000": Login(IDENTITY_TOKEN, "d"),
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
        ('{"auths": {"a.test": {}}, "credsStore": "hunter2"}', "credential helper"),
        ('{"credHelpers": {"a.test": "hunter2"}}', "credential helper"),
    ],
)
def test_a_bad_docker_config_is_explained_without_its_values(content, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_docker_config(content)
    assert "hunter2" not in str(caught.value)


def test_the_longest_prefix_of_whole_parts_chooses_the_login():
    wide, narrow = Login("owner", "hunter2"), Login("teammate", "hunter2")
    access = Access({"a.test": wide, "a.test/team": narrow})
    names = ["a.test/team/x", "a.test/teams/x", "a.test.b.test/x", "a.test:5000/x"]
    assert [access.login_for(parse_reference(name)) for name in names] == [narrow, wide, None, None]
    assert "hunter2" not in repr(access)
