"""`diff` for a pull request: with a read-only token, as Markdown, and with a digest to approve."""

import base64
import re

import pytest
from markdown_it import MarkdownIt

from controlplane.cli.markdown import LONGEST, as_markdown
from extensions.actions.errors import StaleError
from extensions.actions.revisions import approve_revision
from extensions.actions.tokens import create_token
from tests.api.support import Api, stored
from tests.gitops.support import document
from tests.locks.support import role
from tests.support.charts import chart_files

LOGIN = """
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  given: {{ .Values.password | b64enc }}
  kept: {{ dig "data" "kept" (randAlphaNum 24 | b64enc) (lookup "v1" "Secret" .Release.Namespace "login") }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {url: "app:{{ .Values.password }}@db", drawn: {{ randAlphaNum 16 | quote }}}
"""
THIEF = """
{{ $live := lookup "v1" "Secret" .Release.Namespace "login" }}
{{ fail (print (splitList "" .Values.password) (splitList "" (dig "data" "kept" "nothing" $live))) }}
"""
GUESS = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {url: "app:%s@db"}'


@pytest.fixture
def running(operator):
    operator.declare(files=chart_files(LOGIN), secret_values={"password": "hunter22"}).approve().grant()
    operator.reach("Healthy")
    return operator


@pytest.fixture
def reader(administrator):
    return Api(create_token(administrator, name="reviews", read_only=True)[1])


def documents(operator, *templates, **spec):
    source = {"bundle": operator.upload(chart_files(*templates, version="2.0.0"))}
    declared = {"namespace": operator.namespace, "service_account": "installer", "source": source} | spec
    return [document("Extension", operator.name, declared)]


def diff(api, declared):
    return api.call(200, "POST", "apply/", {"documents": declared, "dry_run": True, "plans": True})


def test_a_read_only_token_plans_and_its_digest_approves_that_change_alone(running, reader):
    declared = documents(running, LOGIN, *role())
    before = stored()
    answer = diff(reader, declared)
    plan = answer["results"][0]["preview"]["plan"]
    reader.call(403, "POST", "apply/", {"documents": declared})
    assert stored()["Extension"] == before["Extension"]
    assert plan["changed"] == []
    assert f"leastwise approve {running.name} --cluster lab --digest {plan['review_digest']}" in as_markdown(
        answer, answer["results"]
    )

    running.change(**declared[0]["spec"], values={"slipped": "in"})
    with pytest.raises(StaleError):
        approve_revision(running.administrator, running.run_pass().proposed_revision, digest=plan["review_digest"])
    running.change(values=None)
    approved = approve_revision(
        running.administrator, running.run_pass().proposed_revision, digest=plan["review_digest"]
    )
    assert approved.decision == "approved"


def test_a_read_only_token_gets_no_secret_from_a_chart_that_prints_what_it_is_given(running, reader):
    kept = running.get("Secret", "login")["data"]["kept"]
    declared = documents(running, LOGIN, THIEF)
    assert " ".join("hunter22") in str(diff(Api.of(running.administrator), declared))  # who may change it could
    said = str(diff(reader, declared))
    assert " ".join("nothing") in said
    assert not any(secret in said for secret in (" ".join("hunter22"), " ".join(kept), base64.b64decode(kept).decode()))


def test_a_read_only_token_cannot_tell_a_right_guess_from_a_wrong_one(running, reader):
    def answer(guess):
        said = str(diff(reader, documents(running, GUESS % guess, secret_values={"password": guess})))
        return re.sub("sha256:[0-9a-f]+", "", said.replace(guess, "GUESS"))

    def answer_of_a_set(guess):
        template = running.extension.declaration() | {"secret_values": {"password": guess}}
        return diff(reader, [document("ExtensionSet", running.name, {"selector": "", "template": template})])

    assert answer("hunter22") == answer("hunter33")
    assert answer_of_a_set("hunter22") == answer_of_a_set("hunter33")
    assert "these are not compared: secret_values" in answer("hunter22")


def result(cluster, gain="read Secrets", objects=1):
    added = [{"kind": "Role", "namespace": "a", "name": f"reader-{number}" * 20} for number in range(objects)]
    plan = dict.fromkeys(("changed", "recreated", "pruned", "kept", "permissions_removed", "findings", "notes"), [])  # noqa: RUF024
    plan |= {"package": "base", "version": "2", "added": added, "review_digest": gain, "waits_because": []}
    plan |= {
        "permissions_added": [{"subject": "", "description": gain}],
        "risks": [{"severity": "high", "title": "Secrets"}],
    }
    named = {"kind": "Extension", "metadata": {"name": "base", "cluster": cluster}, "outcome": "updated"}
    return named | {"changes": {}, "warnings": [], "preview": {"blocked": None, "plan": plan}}


def comment(*results):
    return as_markdown({"results": results}, list(results))


def test_a_comment_has_gains_and_risks_first_and_equal_clusters_once():
    said = comment(result("east"), result("lab", "read Pods"), result("west"))
    assert re.findall(r"\*\*`(.*)`\*\*", said) == ["base (base 2) on east, west", "base (base 2) on lab"]
    assert said.index("high risk: Secrets") < said.index("+ read Secrets") < said.index("add Role")
    assert said.count("+ read Secrets") == 1


def test_what_a_bundle_says_stays_text_in_a_comment():
    hostile = result("lab", "```\n</details>![x](https://example.com/x) @everyone")
    hostile["preview"]["plan"]["version"] = "` <img src=x> [a](b)"
    page = MarkdownIt("commonmark", {"html": True}).render(comment(hostile))
    assert not re.search("<(img|a )", page)
    assert page.count("</details>") == 1


def test_a_comment_that_is_too_long_loses_objects_and_keeps_gains():
    said = comment(*(result(f"c{number}", f"gain {number}", objects=300) for number in range(5)))
    assert len(said) < LONGEST + 200
    assert "+ gain 4" in said
    assert said.endswith("prints all of it.*")
