"""What a chart generates stays, unless what it was made from has changed."""

import base64
import hashlib
import json
from datetime import UTC, datetime, timedelta

import bcrypt
import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from extensions.bundles.helm import derived
from tests.helm.support import (
    WithSecret,
    config_map,
    decoded,
    deployment,
    holding,
    named,
    pod_annotations,
    rendered,
    secret,
)

PASSWORD = "{{- $password := randAlphaNum (.Values.length | default 16 | int) }}\n"
CERTIFICATE = """
{{- $ca := genCA "authority" 365 }}
{{- $leaf := genSignedCert "server" nil (list (.Values.host | default "a.example")) 365 $ca }}
"""
TLS = secret(
    ca="{{ $ca.Cert | b64enc }}",
    crt="{{ $leaf.Cert | b64enc }}",
    key="{{ $leaf.Key | b64enc }}",
    password="{{ randAlphaNum 16 | b64enc }}",
    signing='{{ genPrivateKey "ecdsa" | b64enc }}',
)


def login(result):
    return {key: decoded(named(result, "login"), key) for key in named(result, "login")["data"]}


@pytest.mark.parametrize("maker", ["randAlphaNum 12", "randAscii 24", "uuidv4", "randBytes 16", "now | unixEpoch"])
def test_a_generated_value_is_kept(maker):
    template = secret(value=f"{{{{ {maker} | b64enc }}}}")
    first = rendered(template)
    assert rendered(template, after=first).objects == first.objects
    assert rendered(template).objects != first.objects


def test_a_password_stays_while_the_text_around_it_changes():
    def chart(user, host, more=""):
        url = f'{{{{ printf "port=1\\nurl=db://{user}:%s@{host}\\n{more}" $password | b64enc }}}}'
        return PASSWORD + secret(file=url)

    first = rendered(chart("app", "old.example"))
    password = login(first)["file"].split(":")[2][:16]

    assert login(rendered(chart("app", "newer.example", "more=1"), after=first)) == {
        "file": f"port=1\nurl=db://app:{password}@newer.example\nmore=1"
    }
    assert f"//other:{password}@" in login(rendered(chart("other", "old.example"), after=first))["file"]


def test_a_new_place_for_a_password_gets_the_installed_one():
    first = rendered(template := PASSWORD + secret(password="{{ $password | b64enc }}"))
    second = rendered(f"{template}\n---\n{config_map(url='db://{{ $password }}@host')}", after=first)
    assert named(second, "settings")["data"] == {"url": f"db://{login(first)['password']}@host"}


def test_a_password_of_another_length_is_made_anew():
    first = rendered(template := PASSWORD + secret(password="{{ $password | b64enc }}"))
    assert len(login(rendered(template, after=first, values={"length": 30}))["password"]) == 30


def test_a_value_that_is_given_takes_the_place_of_the_generated_one():
    template = secret(password="{{ .Values.password | default (randAlphaNum 8) | b64enc }}")
    assert login(rendered(template, after=rendered(template), values={"password": "chosen12"})) == {
        "password": "chosen12"
    }


def test_a_checksum_stays_until_what_it_may_cover_changes():
    content = secret(password="{{ randAlphaNum 16 | b64enc }}", user="{{ .Values.greeting | b64enc }}")
    templates = content, deployment('checksum/login: {{ include "widgets/templates/object-1.yaml" . | sha256sum }}')
    first = rendered(*templates)
    assert rendered(*templates, after=first).objects == first.objects

    changed = rendered(*templates, after=first, values={"greeting": "other"})
    assert login(changed) == login(first) | {"user": "other"}
    assert pod_annotations(changed) != pod_annotations(first)


def test_a_hash_follows_its_password():
    template = secret(users='{{ htpasswd "admin" .Values.password | b64enc }}')
    first = rendered(template, values={"password": "first"})
    assert rendered(template, after=first, values={"password": "first"}).objects == first.objects
    hashed = login(rendered(template, after=first, values={"password": "second"}))["users"].removeprefix("admin:")
    assert bcrypt.checkpw(b"second", hashed.encode())


def assert_only_the_certificates_are_new(before, after):
    assert {key for key in before if before[key] != after[key]} == {"ca", "crt", "key"}
    authority, leaf = (x509.load_pem_x509_certificate(after[key].encode()) for key in ("ca", "crt"))
    leaf.verify_directly_issued_by(authority)
    assert load_pem_private_key(after["key"].encode(), None).public_key() == leaf.public_key()


def test_certificates_stay_and_a_new_holder_gets_the_installed_authority():
    first = rendered(CERTIFICATE + TLS)
    second = rendered(f"{CERTIFICATE}{TLS}\n---\n{config_map(trust='{{ $ca.Cert | quote }}')}", after=first)
    assert login(second) == login(first)
    assert named(second, "settings")["data"]["trust"] == login(first)["ca"]
    assert abs(second.renew_at - datetime.now(UTC) - timedelta(days=335)) < timedelta(days=1)


def test_certificates_for_another_name_are_made_anew_together():
    first = rendered(CERTIFICATE + TLS)
    second = rendered(CERTIFICATE + TLS, after=first, values={"host": "b.example"})
    assert_only_the_certificates_are_new(login(first), login(second))


REUSING = """
{{- with lookup "v1" "Secret" "apps" "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {{ toJson .data }}
{{- else }}
%s
{{- end }}
"""


@pytest.mark.parametrize("template", [CERTIFICATE + TLS, REUSING % (CERTIFICATE + TLS)], ids=["plain", "looked up"])
def test_certificates_that_near_their_end_are_made_anew(monkeypatch, template):
    first = rendered(template)
    assert rendered(template, after=first, cluster=WithSecret(named(first, "login"))).renew_at == first.renew_at

    monkeypatch.setattr(derived, "_lifetime", lambda certificate: timedelta(days=3 * 366))
    monkeypatch.setattr(derived, "RENEWAL", timedelta(days=366))
    second = rendered(template, after=first, cluster=WithSecret(named(first, "login")))
    assert_only_the_certificates_are_new(login(first), login(second))


def test_what_is_on_the_cluster_is_kept_where_nothing_is_installed():
    live = {"kind": "Secret", "metadata": {"uid": "1"}, "data": {"password": base64.b64encode(b"set by hand").decode()}}
    adopted = rendered(template := secret(password="{{ randAlphaNum 16 | b64enc }}"), cluster=WithSecret(live))
    assert login(adopted) == login(rendered(template, after=adopted)) == {"password": "set by hand"}


def test_a_generated_name_is_kept_so_that_the_grant_still_fits():
    template = config_map("step-{{ randAlpha 6 | lower }}", a="b")
    first = rendered(template)
    assert rendered(template, after=first).objects == first.objects
    assert first.masks == ()


def test_what_only_comes_in_another_order_is_not_taken_for_generated():
    template = config_map(order='{{ keys .Values.map | join "," }}')
    first = rendered(template, values={"map": dict.fromkeys("abcdefgh", 1)})
    second = rendered(template, after=first, values={"map": dict.fromkeys("abcdefgz", 1)})
    assert "z" in json.dumps(named(second, "settings")["data"])
    assert second.masks == ()


def test_a_timestamp_is_kept_whole():
    template = config_map(changed='{{ now | date "2006-01-02T15:04:05Z" | quote }}')
    first = rendered(template)
    named(first, "settings")["data"]["changed"] = "2020-02-02T02:02:02Z"
    assert rendered(template, after=first).objects == first.objects


def test_a_certificate_follows_an_authority_that_is_given():
    template = (
        "{{- $ca := buildCustomCert .Values.crt .Values.key }}\n"
        + secret(crt='{{ (genSignedCert "server" nil nil 365 $ca).Cert | b64enc }}')
        + "\n---\n"
        + config_map(trust="{{ $ca.Cert | quote }}")
    )
    authority = '{{- $ca := genCA "same" 365 }}\n' + secret(crt="{{ b64enc $ca.Cert }}", key="{{ b64enc $ca.Key }}")
    one, other = (named(rendered(authority), "login")["data"] for _ in range(2))

    first = rendered(template, secret_values=one)
    assert (first.warnings, len(first.masks)) == ([], 2)
    assert rendered(template, after=first, secret_values=one).objects == first.objects
    assert login(rendered(template, after=first, secret_values=other)) != login(first)


def test_a_checksum_follows_anothers_secret_that_the_chart_looks_up():
    template = deployment('checksum/db: {{ (lookup "v1" "Secret" "apps" "db").data | toJson | sha256sum }}')
    first = rendered(template, cluster=holding(password="first"))
    assert pod_annotations(rendered(template, after=first, cluster=holding(password="later"))) != pod_annotations(first)


def test_a_checksum_follows_a_secret_that_is_a_hook():
    content = secret(password="{{ randAlphaNum 16 | b64enc }}", user="{{ .Values.greeting | b64enc }}")
    content = content.replace("name: login", "name: login\n  annotations: {helm.sh/hook: pre-upgrade}")
    templates = content, deployment('checksum/login: {{ include "widgets/templates/object-1.yaml" . | sha256sum }}')
    first = rendered(*templates)
    assert pod_annotations(rendered(*templates, after=first, values={"greeting": "other"})) != pod_annotations(first)


def test_digests_and_encodings_are_of_the_kept_password():
    first = rendered(PASSWORD + secret(password="{{ $password | b64enc }}"))
    template = PASSWORD + secret(
        password="{{ $password | b64enc }}",
        digest="{{ $password | sha256sum | b64enc }}",
        salted="{{ print $password .Values.password | sha256sum | b64enc }}",
        header='{{ printf "Basic %s" (printf "%s:%s" .Values.user $password | b64enc) | b64enc }}',
    )
    second = rendered(template, after=first, values={"user": "administrator", "password": "first"})
    kept = login(first)["password"]
    assert login(rendered(template, after=second, values={"user": "bob", "password": "later"})) == {
        "password": kept,
        "digest": hashlib.sha256(kept.encode()).hexdigest(),
        "salted": hashlib.sha256(f"{kept}later".encode()).hexdigest(),
        "header": "Basic " + base64.b64encode(f"bob:{kept}".encode()).decode(),
    }


@pytest.mark.parametrize("place", ["stringData:\n  users: |", "spec:\n  users:"], ids=["in a file", "in a list"])
def test_a_new_user_gets_nobody_elses_password(place):
    kind = "v1\nkind: Secret" if "|" in place else "other.example/v1\nkind: Thing"
    users = "{{- range .Values.users }}\n    - user: {{ . }}\n      password: x{{ randAlphaNum 16 }}\n{{- end }}"
    template = f"apiVersion: {kind}\nmetadata: {{name: login}}\n{place}\n{users}"

    def passwords(result):
        listed = result.objects[0].get("spec", {}).get("users") or yaml.safe_load(
            result.objects[0]["stringData"]["users"]
        )
        return {each["user"]: each["password"] for each in listed}

    first = rendered(template, values={"users": ["bob", "carol"]})
    later = passwords(rendered(template, after=first, values={"users": ["alice", "bob", "carol"]}))
    assert later.pop("alice") not in later.values()
    assert later == passwords(first)


def test_a_generated_argument_is_found_after_it_has_moved():
    arguments = '{{ if .Values.greeting }}"-v", "2", {{ end }}"--token", {{ randAlphaNum 16 | quote }}, "--port", "80"'
    template = deployment(container=f"args: [{arguments}]")
    first = rendered(template, values={"greeting": ""})
    before, after = (
        each.objects[0]["spec"]["template"]["spec"]["containers"][0]["args"]
        for each in (first, rendered(template, after=first))
    )
    assert after == ["-v", "2", *before]


def test_a_chart_that_insists_on_its_secret_gets_it_though_a_certificate_there_has_ended():
    ended = login(rendered(secret(crt='{{ (genCA "old" 0).Cert | b64enc }}')))
    insisting = '{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" "apps" "login")) }}{{ fail "Gone." }}{{ end }}'
    templates = insisting, secret(crt="{{ .Values.crt | b64enc }}")
    first = rendered(*templates, values=ended)
    second = rendered(*templates, after=first, values=ended, is_upgrade=True, cluster=WithSecret(named(first, "login")))
    assert (second.objects, second.renew_at) == (first.objects, None)
    assert "nears its end, and the chart makes no new one" in second.warnings[0]
