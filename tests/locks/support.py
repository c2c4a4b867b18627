"""A locked extension, whose administrator runs the very command that Leastwise prints."""

from extensions.locks.policy import API_VERSION, BINDING, POLICY, lock_name
from extensions.planning.grants import grant_for, paste_command
from extensions.planning.locks import lock_status
from tests.support.bundles import manifest, rule
from tests.support.cluster import shell

RBAC = "rbac.authorization.k8s.io/v1"


def apply_grant(operator):
    extension = operator.approve().run_pass()
    done = shell(operator.kube, paste_command(extension, grant_for(extension)))
    assert done.returncode == 0, done.stderr
    return operator


def install_locked(operator, *manifests, **fields):
    apply_grant(operator.declare(*manifests, locked=True, **fields)).reach("Healthy")
    return operator


def state(operator):
    return lock_status(operator.run_pass())


def policy(operator, kind=POLICY):
    return operator.kube.get(API_VERSION, kind, lock_name(operator.name))


def delete_binding(operator):
    operator.kube.delete(API_VERSION, BINDING, lock_name(operator.name))


def role(name="reader", resources="secrets", account="worker"):
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}
    subjects = [{"kind": "ServiceAccount", "name": account}]
    return [
        manifest(RBAC, "Role", name, rules=[rule(resources)]),
        manifest(RBAC, "RoleBinding", name, roleRef=reference, subjects=subjects),
    ]


def as_installer(operator, method, path, body=None):
    return operator.kube.request(method, path, body, operator.account.account.username)
