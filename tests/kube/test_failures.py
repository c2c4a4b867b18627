"""Answers that the sandbox's version of Kubernetes does not give, or gives only with a hundred locks on it."""

import pytest

from extensions.kube.errors import BusyError, ForbiddenError, ImpersonationDeniedError
from extensions.kube.transport import failure


@pytest.mark.parametrize(
    ("verb", "kind"),
    [
        ("impersonate", ImpersonationDeniedError),
        ("impersonate:serviceaccount", ImpersonationDeniedError),
        ("impersonate-on:serviceaccount:create", ImpersonationDeniedError),
        ("create", ForbiddenError),
    ],
)
def test_a_refused_impersonation_is_told_from_a_missing_right_in_each_wording(verb, kind):
    message = f'configmaps is forbidden: User "leastwise" cannot {verb} resource "configmaps" in API group ""'
    assert type(failure(403, {"message": message}, "server")) is kind


def test_a_server_that_still_compiles_its_policies_has_refused_nothing():
    message = 'configmaps "settings" is forbidden: not yet ready to handle request'
    assert type(failure(403, {"message": message}, "server")) is BusyError
