"""Secret and generated values are masked wherever they come to be, and can hide no right."""

import base64
import json
import pickle

import pytest

from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from extensions.manifests.contents import MASK
from extensions.manifests.diffs import differences
from extensions.manifests.masks import redacted
from extensions.manifests.yaml import write_documents
from tests.helm.support import config_map, deployment, holding, named, rendered, shown
from tests.support.bundles import plain_files, workload

SECRET = {"password": "correct-horse-7"}


@pytest.mark.parametrize(
    "pipe", ["quote", "b64enc", "b32enc | lower", "upper", "sha256sum", 'printf "db://me:%s@host"']
)
def test_a_secret_value_is_masked_however_a_template_has_changed_it(pipe):
    result = rendered(config_map(hidden=f"{{{{ .Values.password | {pipe} }}}}", plain="open"), secret_values=SECRET)
    assert json.loads(json.dumps(named(shown(result), "settings")["data"])) == {"hidden": MASK, "plain": "open"}


def test_it_is_masked_in_arguments_variables_annotations_and_custom_resources():
    container = (
        'args: ["-v", "-p={{ .Values.password }}"]\n              env: [{name: A, value: {{ .Values.password }} }]'
    )
    custom = "apiVersion: other.example/v1\nkind: Thing\nmetadata: {name: a}\nspec:\n  pin: {{ .Values.pin }}"
    result = rendered(deployment("a: {{ .Values.password }}", container), custom, secret_values=SECRET | {"pin": 4711})
    text = write_documents(shown(result))
    assert (text.count(MASK), "horse" in text, "4711" in text, "- -v" in text) == (4, False, False, True)


def test_of_a_file_only_the_lines_with_a_secret_are_masked():
    template = config_map(file='"port=80\\npassword={{ .Values.password }}\\ndebug=on"')
    masked = named(shown(rendered(template, secret_values=SECRET)), "settings")["data"]["file"]
    assert str(masked) == f"port=80\n{MASK}\ndebug=on"


def test_a_diff_shows_that_a_masked_value_changes_and_nothing_of_it():
    def masked(password):
        return shown(rendered(config_map(a="{{ .Values.password }}"), secret_values={"password": password}))

    assert differences(masked("first"), masked("first")) == []
    [changed] = differences(masked("first"), masked("second"))
    assert changed.fields == [{"path": "/data/a", "from": f'"{MASK}"', "to": f'"{MASK}"'}]
    assert b"first" not in pickle.dumps(masked("first"))


@pytest.mark.parametrize(
    ("template", "place"),
    [
        (config_map("{{ .Values.password }}", a="b"), "metadata.name of a ConfigMap"),
        (deployment().replace("server:1", "{{ .Values.password }}"), r"containers\.0\.image of a Deployment"),
        (
            (
                "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: a}\n"
                "roleRef: {kind: ClusterRole, name: {{ .Values.password }} }"
            ),
            "roleRef.name of a RoleBinding",
        ),
    ],
)
def test_a_secret_value_may_not_reach_what_an_approver_must_read(template, place):
    with pytest.raises(InputError, match=f"{place}, which approvers") as refusal:
        rendered(template, secret_values=SECRET)
    assert "horse" not in str(refusal.value)


def test_a_chart_that_refuses_other_secrets_still_has_copies_of_them_masked():
    check = '{{ if not (hasPrefix "correct" .Values.password) }}{{ fail "no" }}{{ end }}\n'
    result = rendered(check + config_map(a="{{ .Values.password | b64enc }}", b="open"), secret_values=SECRET)
    assert [mask.steps for mask in result.masks] == [("data", "a")]
    assert "only plain copies" in result.warnings[0]


@pytest.mark.parametrize(
    "chart",
    [
        {"files": {"templates/a.yaml": "{{ fail (cat .Values.password (b64enc .Values.password)) }}"}},
        {"files": {"values.schema.json": {"properties": {"password": {"pattern": "^x"}}}}},
    ],
    ids=["template", "schema"],
)
def test_an_error_quotes_no_secret(chart):
    with pytest.raises(InputError, match=r"\(hidden\)") as refusal:
        rendered(chart=chart, secret_values=SECRET)
    assert "horse" not in str(refusal.value)
    assert base64.b64encode(SECRET["password"].encode()).decode() not in str(refusal.value)


def test_a_short_secret_is_not_hidden_inside_other_words():
    assert redacted('Invalid value: "admin". Ask an administrator.', ["admin", "an"]) == (
        f'Invalid value: "{MASK}". Ask an administrator.'
    )


def test_the_secret_config_joins_the_config_and_is_masked_in_any_format():
    config, secret = (
        {"deploymentConfig": {"env": [{"name": name, "value": name.lower()}]}} for name in ("OPEN", "SHUT")
    )
    result = render(
        load_bundle(plain_files(workload())), RenderOptions("a", "apps", config=config, secret_config=secret)
    )
    real, masked = (
        each[0]["spec"]["template"]["spec"]["containers"][0]["env"] for each in (result.objects, shown(result))
    )
    assert real == [{"name": "OPEN", "value": "open"}, {"name": "SHUT", "value": "shut"}]
    assert json.dumps(masked) == json.dumps(real).replace("shut", MASK)


def test_a_secret_list_of_variables_keeps_their_names_readable():
    variables = [
        {"name": "DB_PASSWORD", "value": "§§§§§§"},
        {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "a"}}},
    ]
    result = rendered(deployment(container="env: {{ toJson .Values.env }}"), secret_values={"env": variables})
    env = shown(result)[0]["spec"]["template"]["spec"]["containers"][0]["env"]
    assert json.loads(json.dumps(env)) == [variables[0] | {"value": MASK}, variables[1]]


def test_a_secret_list_of_manifests_keeps_their_kinds_and_names_readable():
    extra = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "extra"}, "data": SECRET}
    result = rendered("{{ range .Values.extra }}{{ toYaml . }}{{ end }}", secret_values={"extra": [extra]})
    assert str(named(shown(result), "extra")["data"]["password"]) == MASK


def test_a_secret_that_the_chart_decodes_is_masked():
    given = {"password": base64.b64encode(b"correct-horse").decode()}
    assert "horse" not in json.dumps(
        shown(rendered(config_map(a="{{ .Values.password | b64dec }}"), secret_values=given))
    )


def test_one_secret_that_the_chart_checks_does_not_unmask_another():
    check = '{{ if ne .Values.type "postgres" }}{{ fail "Unknown type." }}{{ end }}\n'
    result = rendered(
        check + config_map(a="{{ .Values.password | upper }}"), secret_values=SECRET | {"type": "postgres"}
    )
    assert "HORSE" not in json.dumps(shown(result))


def test_anothers_secret_may_not_reach_a_name():
    template = config_map('{{ (lookup "v1" "Secret" "apps" "db").data.password | b64dec }}', a="b")
    with pytest.raises(InputError, match=r"reaches metadata\.name"):
        rendered(template, cluster=holding(**SECRET))
