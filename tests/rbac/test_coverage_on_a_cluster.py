"""Random rule sets on the real API server, which has the last word on what covers what."""

import random
import time
from collections import Counter

import pytest

from extensions.rbac.objects import namespace_object, role_and_binding
from extensions.rbac.rules import Permission, PermissionSet, permissions_of, rules_by_namespace
from tests.support.bundles import RBAC, rule

HOME, ELSEWHERE = "coverage-home", "coverage-elsewhere"
VERBS = ["get", "patch", "*"]
GROUPS = ["", "apps", "*"]
RESOURCES = ["pods", "pods/log", "pods/scale", "pods/*", "jobs", "jobs/scale", "*/scale", "*/*", "*"]
NAMES = [None, None, "a", "b", "*", ""]
URLS = ["/a", "/a/", "/a/b", "/ab", "/a*", "/a/*", "/a**", "/b", "*"]
# Lets the user try to write roles. A dry run needs nothing else.
WRITE_ROLES = rule(["roles", "clusterroles"], ["create"], RBAC)


def random_permission(dice, namespaces):
    namespace, verb = dice.choice(namespaces), dice.choice(VERBS)
    if not namespace and dice.random() < 0.3:
        return Permission("", verb, url=dice.choice(URLS))
    return Permission(namespace, verb, dice.choice(GROUPS), dice.choice(RESOURCES), dice.choice(NAMES))


def near(dice, permission):
    """One field away from what is held, which is where mistakes would be."""
    choices = {"verb": VERBS, "url": URLS}
    if not permission.url:
        choices = {"verb": VERBS, "group": GROUPS, "resource": RESOURCES, "name": NAMES}
        choices["namespace"] = ["", HOME, ELSEWHERE]
    field = dice.choice(list(choices))
    return permission._replace(**{field: dice.choice(choices[field])})


def roles_path(namespace):
    return f"/apis/{RBAC}/v1/" + (f"namespaces/{namespace}/roles" if namespace else "clusterroles")


def review_allows(kube, user, wanted):
    resource, _, subresource = wanted.resource.partition("/")
    target = {"namespace": wanted.namespace, "group": wanted.group, "resource": resource, "subresource": subresource}
    spec = {"resourceAttributes": target | {"verb": wanted.verb, "name": wanted.name or ""}}
    if wanted.url:
        spec = {"nonResourceAttributes": {"verb": wanted.verb, "path": wanted.url}}
    reply = kube.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec | {"user": user}})
    return reply["status"]["allowed"]


def may_hand_out(kube, user, wanted):
    role, _ = role_and_binding("wanted", wanted.namespace, rules_by_namespace([wanted])[wanted.namespace], user)
    status, reply = kube.request("POST", f"{roles_path(wanted.namespace)}?dryRun=All", role, as_user=user)
    assert status == 201 or "not currently held" in reply["message"], reply
    return status == 201


def grant(kube, user, permissions):
    for namespace, rules in rules_by_namespace(permissions).items():
        marker = rule("markers", ["get"], "example.com", resourceNames=[f"in-{namespace}"])
        role, binding = role_and_binding(user, namespace, [*rules, marker], user)
        kube.call("POST", roles_path(namespace), role)
        kube.call("POST", roles_path(namespace).removesuffix("s") + "bindings", binding)
        deadline = time.monotonic() + 30
        while not review_allows(kube, user, next(permissions_of([marker], namespace))):
            assert time.monotonic() < deadline, "The grant never took effect."
            time.sleep(0.02)


@pytest.fixture
def namespaces(kube):
    for name in (HOME, ELSEWHERE):
        kube.apply(namespace_object(name))


def test_coverage_agrees_with_access_reviews_and_the_escalation_check(kube, namespaces):
    dice, verdicts = random.Random(5), Counter()
    for number in range(15):
        user, held = f"coverage-{number}", [random_permission(dice, ["", "", HOME]) for _ in range(6)]
        grant(kube, user, [*held, *permissions_of([WRITE_ROLES])])
        ours = PermissionSet(held)
        for wanted in [near(dice, dice.choice(held)) for _ in range(25)]:
            covered = ours.covers(wanted)
            verdicts[covered] += 1
            assert may_hand_out(kube, user, wanted) == covered, (wanted, held)
            # A request cannot say "every name": one without a name asks for the empty one.
            request = wanted if wanted.url else wanted._replace(name=wanted.name or "")
            assert review_allows(kube, user, wanted) == ours.covers(request), (wanted, held)
    assert min(verdicts[True], verdicts[False]) > 100
