import base64

import pytest

from controlplane.cli.helm.releases import Release
from controlplane.cli.helm.secrets import split
from tests.support.bundles import config_map, deployment, manifest

KEY = "-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY-----\n"
POD = {"volumes": [{"name": "shop", "secret": {"secretName": "logins"}}]}
OBJECTS = [
    manifest("apps/v1", "Deployment", "shop", spec=deployment(**POD)["spec"]),
    config_map(host="db.example.com"),
    manifest("v1", "Secret", "held", data={"pin-code": base64.b64encode(b"4711").decode()}),
    manifest("v1", "Secret", "file", stringData={"app.ini": "host = db.example.com\nseal = open-sesame\nmode = fast"}),
]


def parts(values):
    return split(Release("shop", "ops", 1, "deployed", values, OBJECTS, [], {}, {}, {}, []))


@pytest.mark.parametrize(
    "values",
    [
        {"adminPassword": "shop"},  # though an object has that name too
        {"db": {"password": 123456}},
        {"db": {"password": {"value": "x"}}},
        {"oauth": {"client_secret": "x"}},
        {"APIKey": "x"},
        {"secretAccessKey": "x"},
        {"env": {"GITHUB_TOKEN": "x"}},
        {"tls": {"key": KEY}},
        {"tls": {"key": base64.b64encode(KEY.encode()).decode()}},
        {"url": "postgres://shop:x@db.example.com/shop"},
        {"config": "[db]\npassword = hunter2\n"},
        {"pin": "4711"},
        {"seal": "open-sesame"},
        {"env": [{"name": "LEVEL", "value": "1"}, {"name": "DB_PASSWORD", "value": "x"}]},
        {"args": ["--verbose", "--token=abcdef"]},
    ],
    ids=str,
)
def test_a_likely_secret_is_set_apart(values):
    assert parts(values) == ({}, values)


@pytest.mark.parametrize(
    "values",
    [
        {"auth": {"existingSecret": "unused", "existingSecretPasswordKey": "pin-code", "secretName": "x"}},
        {"existingSecret": {"password": "pin-code"}},
        {"credentials": "logins", "secretKey": "pin-code", "tlsSecret": "unused"},
        {"imagePullSecrets": [{"name": "pull"}], "secret": {"create": True, "name": "x"}},
        {"automountToken": False, "usePassword": "true", "password": "", "token": None, "secrets": {}},
        {"tokenTTL": 3600, "passwordFile": "/run/password", "tolerations": [{"key": "spot"}]},
        {"env": [{"name": "DB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "x", "key": "password"}}}]},
        {"host": "db.example.com", "mode": "fast", "url": "https://example.com:8443/a@b"},
        {"config": "password = ${DB_PASSWORD}", "caBundle": "-----BEGIN CERTIFICATE-----"},
    ],
    ids=str,
)
def test_a_reference_a_flag_or_what_other_objects_show_stays(values):
    assert parts(values) == (values, {})
