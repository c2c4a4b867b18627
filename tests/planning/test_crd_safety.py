import uuid

import pytest

from extensions.kube.errors import ImpersonationDeniedError
from extensions.kube.installer import InstallerClient
from extensions.planning import crd_safety
from extensions.planning.crd_safety import crd_findings
from extensions.rbac.objects import Account
from tests.support import until
from tests.support.bundles import crd, manifest, rule

RBAC = "rbac.authorization.k8s.io"
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
EITHER = {"x-kubernetes-int-or-string": True}
WEBHOOK = {"strategy": "Webhook"}


def fields(required=(), **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def listed(items, **keywords):
    return {"type": "array", "items": items, **keywords}


class Widgets:
    """A CRD of its own on the real API server, and an installer that may read it."""

    def __init__(self, cluster, kube):
        self.kube, self.name = kube, f"crd-{uuid.uuid4().hex[:8]}"
        self.identity = cluster.identity
        self.group = f"{self.name}.example.com"
        self.installer = InstallerClient(cluster.endpoint(), Account("default", self.name))

    def crd(self, scope="Namespaced", conversion=None, **specs):
        """The first version is the one that is stored."""
        definition = crd(group=self.group, scope=scope)
        definition["spec"]["versions"] = [
            {"name": name, "served": True, "storage": not index, "schema": {"openAPIV3Schema": fields(spec=spec)}}
            for index, (name, spec) in enumerate(specs.items())
        ]
        definition["spec"] |= {"conversion": conversion} if conversion else {}
        return definition

    def live(self, spec, *objects, may_list=True):
        self.kube.apply(self.crd(v1=spec))
        rules = [rule("customresourcedefinitions", group="apiextensions.k8s.io") | {"verbs": ["get"]}]
        rules += [rule("widgets", group=self.group) | {"verbs": ["list"]}] if may_list else []
        self.allow("installer", self.installer.account.username, rules)
        impersonation = rule("serviceaccounts") | {"verbs": ["impersonate"], "resourceNames": [self.name]}
        self.allow("impersonate", self.identity, [impersonation])
        until(lambda: self.kube.request("GET", self.path)[0] == 200, "the CRD")
        until(lambda: any("customresourcedefinitions" in one.get("resources", ()) for one in self.rules()), "the role")
        for number, value in enumerate(objects):
            self.kube.call("POST", self.path, self.widget(f"w{number}", value))

    def allow(self, purpose, username, rules):
        name = f"{self.name}-{purpose}"
        role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": name}
        subjects = [{"kind": "User", "apiGroup": RBAC, "name": username}]
        self.kube.apply(manifest(f"{RBAC}/v1", "ClusterRole", name, rules=rules))
        self.kube.apply(manifest(f"{RBAC}/v1", "ClusterRoleBinding", name, roleRef=role, subjects=subjects))

    def rules(self):
        try:
            return self.installer.rules("default")[0]
        except ImpersonationDeniedError:
            return []

    @property
    def path(self):
        return f"/apis/{self.group}/v1/namespaces/default/widgets"

    def widget(self, name, spec):
        return manifest(f"{self.group}/v1", "Widget", name, spec=spec)

    def check(self, **options):
        return crd_findings(self.installer, [self.crd(**options)])

    def lists(self):
        mine = (line for line in self.kube.audit() if "impersonatedUser" in line)
        return [line for line in mine if line["requestURI"].startswith(f"/apis/{self.group}/")]


@pytest.fixture
def widgets(cluster, kube):
    made = Widgets(cluster, kube)
    yield made
    kube.delete("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"widgets.{made.group}")


def blocking(findings):
    return [finding for finding in findings if finding.blocks]


def test_a_crd_that_is_absent_or_the_same_needs_no_look_at_objects(widgets):
    widgets.live(fields(size=NUMBER), {"size": 1})
    assert widgets.check(v1=fields(size=NUMBER)) == []
    assert crd_findings(widgets.installer, [crd(group=f"absent.{widgets.group}")]) == []
    assert widgets.lists() == []


def test_a_description_may_change_but_a_property_of_that_name_may_not_go(widgets):
    widgets.live(fields(description=TEXT | {"description": "Old."}), {"description": "hunter2"})
    assert widgets.check(v1=fields(description=TEXT | {"description": "New."})) == []

    danger, warning = widgets.check(v1=fields(other=TEXT))
    assert (danger.blocks, warning.blocks) == (True, False)
    assert danger.details == ("Widget default/w0: in v1, spec.description would be lost",)
    assert warning.details == ("v1: spec.description is removed",)
    assert "Widget default/w0" in danger.message
    assert "hunter2" not in str([danger, warning])


def test_an_optional_field_under_items_and_a_new_enum_value_pass(widgets):
    widgets.live(fields(parts=listed(fields(size=TEXT | {"enum": ["s"]}))), {"parts": [{"size": "s"}]})
    assert widgets.check(v1=fields(parts=listed(fields(size=TEXT | {"enum": ["s", "m"]}, extra=TEXT)))) == []


def test_a_new_version_with_a_required_field_only_warns_where_a_webhook_converts(widgets):
    old, new = fields(size=NUMBER), fields(["colour"], size=NUMBER, colour=TEXT)
    widgets.live(old, {"size": 1})
    (warning,) = widgets.check(v2=new, v1=old, conversion=WEBHOOK)
    assert not warning.blocks
    assert "v2 is new" in warning.message

    (danger,) = blocking(widgets.check(v2=new, v1=old))
    assert danger.details == ("Widget default/w0: in v2, spec.colour would be required",)


def test_a_thousand_incompatible_fields_give_the_same_short_summary_twice(widgets):
    names = [f"field{number}" for number in range(1000)]
    widgets.live(fields(**dict.fromkeys(names, TEXT)))
    (first,), (second,) = (widgets.check(v1=fields(**dict.fromkeys(order, NUMBER))) for order in (names, names[::-1]))
    assert first == second
    assert (first.blocks, len(first.details)) == (False, 1000)
    assert len(first.message) < 300


def test_a_changed_scope_and_a_removed_stored_version_block(widgets):
    widgets.live(OPEN)
    scope, version = blocking(widgets.check(v2=OPEN, scope="Cluster"))
    assert "from Namespaced to Cluster" in scope.message
    assert "removes the version v1" in version.message


def test_a_person_decides_where_objects_cannot_be_read_and_something_tightened(widgets):
    widgets.live(fields(size=NUMBER), may_list=False)
    assert widgets.check(v1=fields(size=NUMBER, extra=TEXT)) == []
    (danger,) = blocking(widgets.check(v1=fields(size=NUMBER | {"minimum": 0})))
    assert "may not list its objects until the grant is applied again. A person must decide" in danger.message


def test_objects_are_read_page_by_page_and_only_so_many(widgets, monkeypatch):
    monkeypatch.setattr("extensions.kube.installer.WHOLE_OBJECTS_PER_PAGE", 2)
    widgets.live(fields(size=NUMBER), *({"size": size} for size in range(5)))
    stricter = fields(size=NUMBER | {"maximum": 3})
    (danger,) = blocking(widgets.check(v1=stricter))
    assert danger.message.endswith(": Widget default/w4.")

    monkeypatch.setattr(crd_safety, "MOST_OBJECTS", 3)
    (danger,) = blocking(widgets.check(v1=stricter))
    assert "only the first 3" in danger.message


def test_a_malformed_schema_is_a_finding_and_no_crash(widgets):
    widgets.live(fields(size=NUMBER), {"size": 1})
    (danger,) = widgets.check(v1=fields(size="integer"))
    assert "is malformed" in danger.message


POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "one"}}
EMBEDDED = fields(a=TEXT) | {"x-kubernetes-embedded-resource": True}
KEYED = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["a"]}
# A schema, a value, and whether the value would come to harm.
CASES = [
    (fields(["a"], a=TEXT), {}, True),
    (fields(["a"], a=TEXT | {"default": "x"}), {}, False),
    (fields(["a"], a=TEXT | {"default": "x"}), {"a": None}, False),
    (fields(["a"], a=TEXT), {"a": None}, True),
    (fields(["a"], a=TEXT | {"nullable": True}), {"a": None}, False),
    (listed(TEXT), [None], True),
    (EITHER, "50%", False),
    (EITHER, 5, False),
    (EITHER, True, True),
    (NUMBER, 1.5, True),
    ({"type": "number", "minimum": 1, "exclusiveMinimum": True}, 1, True),
    ({"type": "number", "multipleOf": 0.5}, 1.5, False),
    (OPEN, {"any": {"thing": 1}}, False),
    (OPEN | fields(a=fields(b=TEXT)), {"a": {"c": 1}}, True),
    ({"type": "object", "additionalProperties": TEXT}, {"a": "x"}, False),
    ({"type": "object", "additionalProperties": TEXT}, {"a": 1}, True),
    (EMBEDDED, POD, False),
    (EMBEDDED, {"a": "x"}, True),
    (fields(a=TEXT), POD, True),
    (TEXT | {"pattern": r"^\p{L}+\z"}, "größe", False),
    (TEXT | {"pattern": "^(a+)+$"}, "a" * 60 + "!", True),
    (TEXT | {"maxLength": 2}, "äö", False),
    (TEXT | {"format": "date-time"}, "2020-01-02T03:04:05Z", False),
    (TEXT | {"format": "date-time"}, "yesterday", True),
    (listed(TEXT, **{"x-kubernetes-list-type": "set"}), ["a", "a"], True),
    (listed(fields(["a"], a=TEXT, b=TEXT), **KEYED), [{"a": "x"}, {"a": "x", "b": "y"}], True),
    (fields(a=TEXT, b=TEXT) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": "x", "b": "y"}, True),
    (fields(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": "y"}, False),
]


def test_the_objects_named_are_those_that_the_api_server_then_refuses_or_prunes(widgets):
    specs = [{f"case{number}": value} for number, (_, value, _) in enumerate(CASES)]
    after = fields(**{f"case{number}": schema for number, (schema, _, _) in enumerate(CASES)})
    widgets.live(OPEN, *specs)
    (danger,) = blocking(widgets.check(v1=after))
    named = {line.partition(":")[0] for line in danger.details}

    def is_harmed(spec):
        path = f"{widgets.path}?dryRun=All&fieldValidation=Strict"
        return widgets.kube.request("POST", path, widgets.widget("probe", spec))[0] != 201

    widgets.kube.apply(widgets.crd(v1=after))
    until(lambda: is_harmed({"unknown": 1}), "the new schema")
    expected = [harmed for _, _, harmed in CASES]
    assert [is_harmed(spec) for spec in specs] == expected
    assert [f"Widget default/w{number}" in named for number in range(len(CASES))] == expected


def test_what_was_invalid_already_does_not_block(widgets):
    widgets.live(fields(size=NUMBER), {"size": 9})
    widgets.kube.apply(widgets.crd(v1=fields(size=NUMBER | {"maximum": 5})))
    (warning,) = widgets.check(v1=fields(size=NUMBER | {"maximum": 5, "minimum": 0}))
    assert not warning.blocks
