import pytest
from django.utils import timezone

from extensions.models import AccountReview
from extensions.reviews.secret_readers import Evidence, Reach, blind_spots, secret_readers
from tests.api.support import Api
from tests.reviews.support import give, surveyed
from tests.support.bundles import ACCOUNT, RBAC, csv, manifest, rule

READS_SECRETS = csv(cluster_rules=[rule("secrets")])
PAGE = "/admin/extensions/accountreview/secrets"


def operators(review, namespace):
    found = secret_readers([review], namespace)
    return [(reader.reach, reader.source) for reader in found if reader.kind == "Operator"]


def its_account(operator):
    return operator.account.account._replace(name=ACCOUNT)


def bind(operator, role, *subjects):
    reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
    binding = manifest(f"{RBAC}/v1", "ClusterRoleBinding", f"{operator.name}-by-hand", roleRef=reference)
    operator.kube.apply(binding | {"subjects": list(subjects)})


def test_an_operator_is_listed_once_it_is_installed_and_a_survey_is_due_then(operator):
    operator.declare(READS_SECRETS).approve().reach("NeedsPermissions")
    assert operators(surveyed(operator), "any") == []
    operator.grant()
    operator.reach("Ready")
    assert AccountReview.objects.get().due_at <= timezone.now()
    assert operators(surveyed(operator), "any") == [(Reach.ALL, Evidence.REVISION)]


def test_an_upgrade_that_is_not_applied_yet_adds_no_row(operator):
    operator.install().declare(READS_SECRETS).approve().reach("NeedsPermissions")
    assert operators(surveyed(operator), "any") == []


@pytest.mark.parametrize("scope", ["cluster", "namespace"])
def test_a_right_that_an_operator_was_given_by_hand_is_listed_with_its_source(operator, kube, scope):
    there = operator.install(watch_namespaces=[operator.namespace]).namespace
    assert operators(surveyed(operator), there) == []
    give(kube, its_account(operator), there if scope == "namespace" else "", rule("secrets"))
    review = surveyed(operator, lambda review: operators(review, there))
    assert operators(review, there) == [(Reach.ALL, Evidence.BINDINGS)]
    assert bool(operators(review, "elsewhere")) == (scope == "cluster")


def test_a_right_of_the_operators_group_counts(operator):
    group = {"kind": "Group", "apiGroup": RBAC, "name": f"system:serviceaccounts:{operator.namespace}"}
    bind(operator.install(), "cluster-admin", group)
    review = surveyed(operator, lambda review: operators(review, "any"))
    assert operators(review, "any") == [(Reach.ALL, Evidence.BINDINGS)]


def test_bindings_that_the_installer_may_not_list_are_named_as_unseen(operator, kube):
    operator.install(drift={"detect": "poll"})
    give(kube, its_account(operator), "", rule("secrets"))
    review, asked = surveyed(operator), len(operator.requests())
    surveyed(operator)
    assert operators(review, "any") == []
    assert f"ClusterRoleBindings would not show for {operator.name}" in blind_spots([review], "any")[0]
    assert [line for line in operator.requests()[asked:] if line["responseStatus"]["code"] == 403] == []


def test_a_survey_of_the_first_release_reads_as_one_that_saw_no_bindings(operator):
    review = surveyed(operator.install(READS_SECRETS))
    del review.survey.operators[operator.name]["live"]
    assert operators(review, "any") == [(Reach.ALL, Evidence.REVISION)]
    assert operator.name in blind_spots([review], "any")[0]


def test_the_page_its_export_and_rest_give_sources_and_what_is_unseen(operator, client, auditor):
    surveyed(operator.install(READS_SECRETS))
    client.force_login(auditor)
    unseen = f"RoleBindings in any would not show for {operator.name}"
    page = client.get(f"{PAGE}/?cluster=lab&namespace=any").text
    assert Evidence.REVISION.label in page
    assert unseen in page
    exported = client.get(f"{PAGE}.csv?cluster=lab&namespace=any").getvalue().decode()
    assert ',"revision"' in exported
    assert unseen in exported
    answer = Api.of(auditor).get("clusters/lab/secret-readers/?namespace=any")
    assert [reader["source"] for reader in answer["readers"]] == ["survey", "revision"]
    assert any(unseen in spot for spot in answer["blind_spots"])
