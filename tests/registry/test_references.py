import pytest

from extensions.errors import InputError
from extensions.registry.references import parse_reference

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("etcd", "docker.io/library/etcd:latest"),
        ("team/etcd:v1", "docker.io/team/etcd:v1"),
        ("index.docker.io/etcd", "docker.io/library/etcd:latest"),
        ("localhost/etcd", "localhost/etcd:latest"),
        ("Registry.test:5000/a/b__c:V1.0", "registry.test:5000/a/b__c:V1.0"),
        (f"[::1]:5000/etcd@{DIGEST}", f"[::1]:5000/etcd@{DIGEST}"),
        (f"registry.test/etcd:v1@{DIGEST}", f"registry.test/etcd:v1@{DIGEST}"),
    ],
)
def test_a_reference_is_completed_as_runtimes_do(text, full):
    assert str(parse_reference(text)) == full


@pytest.mark.parametrize(
    "text",
    [
        *("", "a.test/", "a.test/Etcd", "a.test/../b", "a.test/b:", "a.test/b:v1?x", "a.test:99999/b", "a" * 300),
        *("a.test/b@sha256:12", "https://owner:hunter2@a.test/b", "owner:hunter2@a.test/b"),
    ],
)
def test_a_malformed_reference_is_refused_without_showing_a_password(text):
    with pytest.raises(InputError, match="image reference") as caught:
        parse_reference(text)
    assert "hunter2" not in str(caught.value)
