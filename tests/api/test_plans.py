"""Dry runs, findings, adoption and removal, for an operator on the real API server."""

from tests.api.support import stored
from tests.support.bundles import config_map, csv, rule


def url(operator, path=""):
    return f"clusters/lab/extensions/{operator.name}/{path}"


def names(objects, kind="ConfigMap"):
    return [item["name"] for item in objects if item["kind"] == kind]


def needing(operator, package):
    needs = f"dependencies: [{{type: olm.package, value: {{packageName: {package}, version: '>=1.0.0'}}}}]"
    return operator.files(csv()) | {"metadata/dependencies.yaml": needs.encode()}


def test_a_dry_run_of_a_new_name_stores_nothing(operator, admin_api):
    source = {"bundle": operator.upload(operator.files(csv(), config_map()))}
    body = {"namespace": operator.namespace, "service_account": "installer", "source": source}
    before = stored()
    preview = admin_api.call(200, "POST", url(operator, "plan/"), body)
    assert (preview["creates"], preview["blocked"], preview["plan"]["from_revision"]) == (True, None, None)
    assert names(preview["plan"]["added"]) == ["settings"]

    unknown = admin_api.call(200, "POST", url(operator, "plan/"), body | {"source": {"package": "absent"}})
    assert (unknown["blocked"]["reason"], unknown["plan"]) == ("SourceUnavailable", None)
    assert "source" in admin_api.call(400, "POST", url(operator, "plan/"), body | {"source": {}})["fields"]
    assert stored() == before


def test_a_dry_run_of_an_upgrade_foretells_the_plan_of_its_revision(operator, teammate_api):
    operator.install(csv(), config_map(), config_map("old"))
    newer = operator.files(csv("2.0.0", rules=[rule("secrets")]), config_map(level="debug"), config_map("new"))
    body = teammate_api.get(url(operator)) | {"source": {"bundle": operator.upload(newer)}}
    foretold = teammate_api.call(200, "POST", url(operator, "plan/"), body)["plan"]
    teammate_api.call(200, "PUT", url(operator), body)
    operator.reach("NeedsApproval")

    plan = teammate_api.get(url(operator, "revisions/2/plan/"))
    assert plan.items() <= foretold.items()
    assert (plan["from_revision"], names(plan["added"]), names(plan["pruned"])) == (1, ["new"], ["old"])
    settings = next(item for item in plan["changed"] if item["name"] == "settings")
    assert {"path": "/data/level", "from": '"info"', "to": '"debug"'} in settings["changes"]
    assert "secrets" in str(plan["permissions_added"])


def test_a_waived_finding_lets_the_revision_go_ahead(operator, admin_api, teammate_api):
    operator.declare(files=needing(operator, "absent")).grant()
    operator.run_pass()
    [finding] = teammate_api.get(url(operator, "revisions/1/"))["findings"]
    assert finding["blocks"]
    assert "absent" in finding["message"]

    waive = url(operator, f"revisions/1/findings/{finding['id']}/waive/")
    teammate_api.call(403, "POST", waive, {"note": "It is optional."})
    assert "note" in admin_api.call(400, "POST", waive)["fields"]
    admin_api.call(404, "POST", url(operator, "revisions/1/findings/other/waive/"), {"note": "It is optional."})
    waiver = admin_api.call(200, "POST", waive, {"note": "It is optional."})["waivers"][finding["id"]]
    assert (waiver["by"], waiver["note"]) == ("administrator", "It is optional.")
    assert teammate_api.get(url(operator, "revisions/1/plan/"))["findings"] == [finding | {"waiver": waiver}]
    operator.reach("Ready")


def test_an_object_is_adopted_under_the_digest_of_its_plan(operator, admin_api, teammate_api, kube):
    operator.declare()
    teammate_api.call(409, "GET", url(operator, "adoption/"))
    operator.grant()
    kube.apply(config_map(namespace=operator.namespace, level="debug"))
    uid = operator.get("ConfigMap", "settings")["metadata"]["uid"]
    operator.reach("Blocked")

    plan = teammate_api.get(url(operator, "adoption/"))
    assert [(item["name"], item["uid"]) for item in plan["objects"]] == [("settings", uid)]
    teammate_api.call(403, "POST", url(operator, "adopt/"))
    admin_api.call(412, "POST", url(operator, "adopt/"), {"digest": "sha256:other"})
    assert admin_api.call(202, "POST", url(operator, "adopt/"), {"digest": plan["digest"]}) == plan
    operator.reach("Ready")
    assert operator.get("ConfigMap", "settings")["metadata"]["uid"] == uid


def test_the_removal_preview_follows_the_policy(operator, teammate_api):
    operator.install()
    before, kind = stored(), "CustomResourceDefinition"
    default, everything, nothing = (
        teammate_api.get(url(operator, f"removal/{query}")) for query in ("", "?policy=remove-all", "?policy=orphan")
    )
    assert (default["policy"], names(default["deleted"])) == ("keep-data", ["settings"])
    assert names(default["kept"], kind) == names(everything["deleted"], kind) == [operator.crd_name]
    assert [count["crd"] for count in everything["custom_resources"]] == [operator.crd_name]
    assert nothing["deleted"] == []
    teammate_api.call(400, "GET", url(operator, "removal/?policy=orphans"))
    assert stored() == before


def test_only_an_administrator_forces_the_removal_of_what_others_need(operator, new_operator, admin_api, teammate_api):
    operator.install()
    dependent = new_operator()
    dependent.install(files=needing(dependent, operator.name))
    assert teammate_api.get(url(operator, "removal/"))["needed_by"] == [dependent.name]
    admin_api.call(409, "DELETE", url(operator))
    admin_api.call(400, "DELETE", url(operator, "?force=perhaps"))
    teammate_api.call(403, "DELETE", url(operator, "?force=true"))
    assert admin_api.call(202, "DELETE", url(operator, "?force=true"))["status"]["state"] == "Uninstalling"
