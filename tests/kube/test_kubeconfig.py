import base64
import json

import pytest

from controlplane.local.sandbox.cluster import serving_pair
from extensions.errors import InputError
from extensions.kube.endpoint import Endpoint
from extensions.kube.kubeconfig import MAX_KUBECONFIG_BYTES, read_kubeconfig

SERVER = "https://127.0.0.1:6443"
TOKEN = "very-secret-token"
CERTIFICATE, KEY = serving_pair()


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def config(cluster=None, user=None, **top):
    return json.dumps(
        {
            "current-context": "lab",
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "clusters": [{"name": "lab", "cluster": {"server": SERVER, **(cluster or {})}}],
            "users": [{"name": "lab", "user": {"token": TOKEN, **(user or {})}}],
            **top,
        }
    )


def refusal(content):
    with pytest.raises(InputError) as refused:
        read_kubeconfig(content)
    message = str(refused.value)
    assert message.startswith("kubeconfig")
    assert TOKEN not in message
    return message


def test_a_token_and_an_authority_are_read_from_text_or_bytes():
    text = config({"certificate-authority-data": encoded(CERTIFICATE), "tls-server-name": "kubernetes.default"})
    expected = Endpoint(SERVER, CERTIFICATE, "kubernetes.default", token=TOKEN)
    assert read_kubeconfig(text) == read_kubeconfig(text.encode()) == expected
    assert TOKEN not in repr(expected)


@pytest.mark.parametrize(
    ("url", "proxy", "login"),
    [
        ("HTTP://Proxy.example.com/", "http://proxy.example.com:80", ""),
        (f"https://user:{TOKEN}%2F@[fd00::1]", "https://[fd00::1]:443", f"user:{TOKEN}%2F"),
        (f"http://{TOKEN}@10.0.0.1:3128", "http://10.0.0.1:3128", f"{TOKEN}:"),
    ],
)
def test_a_proxys_login_is_kept_apart_from_its_address(url, proxy, login):
    endpoint = read_kubeconfig(config({"proxy-url": url}))
    assert (endpoint.proxy, endpoint.proxy_login) == (proxy, login)
    assert TOKEN not in repr(endpoint)


def test_a_client_certificate_needs_no_token():
    user = {"token": None, "client-certificate-data": encoded(CERTIFICATE), "client-key-data": encoded(KEY)}
    assert read_kubeconfig(config(user=user)) == Endpoint(SERVER, client_certificate=CERTIFICATE, client_key=KEY)


def test_only_the_current_context_is_read():
    users = [{"name": "cloud", "user": {"exec": {"command": "aws"}}}, {"name": "lab", "user": {"token": TOKEN}}]
    assert read_kubeconfig(config(users=users)).token == TOKEN


def test_a_lone_context_need_not_be_current_but_one_of_several_must():
    assert read_kubeconfig(config(**{"current-context": ""})).server == SERVER
    contexts = [{"name": name, "context": {}} for name in "ab"]
    assert "several contexts" in refusal(config(contexts=contexts, **{"current-context": ""}))


@pytest.mark.parametrize("server", ["https://[::1]:6443", "https://rancher.example.com/k8s/clusters/c-1"])
def test_a_server_may_have_an_ipv6_address_or_a_path(server):
    assert read_kubeconfig(config({"server": f"{server}/"})).server == server


@pytest.mark.parametrize(
    ("section", "key", "value", "cause"),
    [
        ("user", "exec", {"command": "aws"}, "runs a program"),
        ("user", "auth-provider", {"name": "gcp"}, "runs a program"),
        ("user", "tokenFile", "token", "names a local file"),
        ("user", "client-certificate", "client.crt", "names a local file"),
        ("user", "client-key", "client.key", "names a local file"),
        ("cluster", "certificate-authority", "ca.crt", "names a local file"),
    ],
)
def test_programs_and_files_are_refused_with_the_way_out(section, key, value, cause):
    message = refusal(config(**{section: {key: value}}))
    assert f"`{key}` {cause}" in message
    assert "/api/v1/cluster-identity/" in message


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [
        ("user", "as", "admin"),
        ("user", "token", "REDACTED"),
        ("user", "token", f"{TOKEN}\nX-Other: header"),
        ("user", "token", [TOKEN]),
        ("user", "client-key-data", "not base64"),
        ("cluster", "insecure-skip-tls-verify", True),
        ("cluster", "proxy-url", f"socks5://user:{TOKEN}@127.0.0.1:1080"),
        ("cluster", "proxy-url", f"user:{TOKEN}@127.0.0.1:3128"),
        ("cluster", "proxy-url", f"http://user:{TOKEN}"),
        ("cluster", "proxy-url", f"http://user:1/{TOKEN}@127.0.0.1"),
        ("cluster", "proxy-url", f"http://user:1#{TOKEN}@127.0.0.1"),
        ("cluster", "certificate-authority-data", "DATA+OMITTED"),
        ("cluster", "certificate-authority-data", encoded("no certificate")),
        ("cluster", "certificate-authority-data", encoded(CERTIFICATE + "\0")),
        ("cluster", "server", ""),
        ("cluster", "server", "http://127.0.0.1"),
        ("cluster", "server", f"https://user:{TOKEN}@127.0.0.1"),
        ("cluster", "server", "https://127.0.0.1:99999"),
        ("cluster", "server", "https://127.0.0.1/?"),
        ("cluster", "server", "https://127.0.0.1/#part"),
        ("cluster", "server", "https://a..example.com"),
        ("cluster", "tls-server-name", "a\0b"),
        ("cluster", "tls-server-name", ".example.com"),
        ("cluster", "tls-server-name", "a" * 64),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_value_is_refused_by_the_name_of_its_key(section, key, value):
    assert f"`{key}`" in refusal(config(**{section: {key: value}}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "expected one document"),
        ("[]", "expected one document"),
        (f"users:\n- token: {TOKEN}\n  broken: [", "line"),
        ("#" * (MAX_KUBECONFIG_BYTES + 1), "larger than 1 MiB"),
        (config(**{"current-context": "gone"}), "`contexts` has no entry named 'gone'"),
        (config(users="lab"), "`users` has no entry"),
        (config(clusters=[{"name": "lab"}]), "has no `cluster` mapping"),
        (config(user={"token": None}), "no token"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_file_is_refused_with_its_cause(content, cause):
    assert cause in refusal(content)


def test_a_certificate_with_another_key_is_refused():
    user = {"client-certificate-data": encoded(CERTIFICATE), "client-key-data": encoded(serving_pair()[1])}
    assert "not a pair" in refusal(config(user=user))
