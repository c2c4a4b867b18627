"""The shell command that applies a grant. With a lock in it, no right is given before the lock is in force."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from extensions.locks.policy import IN_FORCE, LOCK_LABEL, POLICY, is_lock, probe_of
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.yaml import write_documents
from extensions.rbac.grant import GRANT_LABEL, field_manager

SHARED_MANAGER = "leastwise-grants"  # for the grants of several extensions at once
_PROBE = "spec.matchConstraints.resourceRules[0].resourceNames[0]"
PROBES = 60  # one a second
PROBES_IN_A_ROW = 3  # a cluster may have several API servers, and each takes a policy up by itself


def manager_of(grant: Iterable[Manifest]) -> str:
    """The field manager for one extension's grant."""
    names = ((manifest["metadata"].get("labels") or {}).get(GRANT_LABEL) for manifest in grant)
    return field_manager(next(filter(None, names)))


def apply_command(manager: str, file: str = "-", kubectl: str = "kubectl", *, force: bool = True) -> str:
    options = ["--server-side", *["--force-conflicts"] * force, f"--field-manager={manager}", "-f", file]
    return f"{kubectl} apply {shlex.join(options)}"


def grant_command(
    grant: Sequence[Manifest], manager: str, kubectl: str = "kubectl", *, force: bool = True, first: Iterable[str] = ()
) -> str:
    """It carries the grant itself. Without `force`, it stops at an object that someone else has written.

    The commands in `first` run once the locks are in force, and before the rest is applied.
    """
    locks, rest = [each for each in grant if is_lock(each)], [each for each in grant if not is_lock(each)]
    if not locks:
        return _fed(apply_command(manager, kubectl=kubectl), rest)
    probes = shlex.join(probe_of(each) for each in locks if each["kind"] == POLICY)
    locking = _fed(apply_command(manager, kubectl=kubectl), locks, then=" || exit") + _waiting(probes, kubectl)
    return _in_steps(locking, first, _fed(apply_command(manager, kubectl=kubectl, force=force), rest))


def file_command(
    file: str, manager: str, kubectl: str = "kubectl", *, force: bool = True, first: Iterable[str] = ()
) -> str:
    """As `grant_command`, for a file that holds a lock."""
    selecting = f"--selector={LOCK_LABEL} -o jsonpath='{{.items[*].{_PROBE}}}'"
    locking = f"probes=$({apply_command(manager, file, kubectl)} \\\n  {selecting}) || exit\n"
    rest = f"{apply_command(manager, file, kubectl, force=force)}\n"
    return _in_steps(locking + _waiting("$probes", kubectl), first, rest)


def deletions(bindings: Iterable[ObjectKey], kubectl: str = "kubectl") -> Iterator[str]:
    """A binding cannot be given another role, so it has to go before its successor is applied."""
    for key in bindings:
        kind, where = ("rolebinding", [f"--namespace={key.namespace}"]) if key.namespace else ("clusterrolebinding", [])
        yield f"{kubectl} delete {shlex.join(['--ignore-not-found', *where, '--', kind, key.name])}"


def _in_steps(locking: str, first: Iterable[str], rest: str) -> str:
    """In a subshell, so that a failure does not end the shell that it was pasted into."""
    return "".join(["(\n", locking, *(f"{command} || exit\n" for command in first), rest, ")\n"])


def _fed(command: str, manifests: Sequence[Manifest], then: str = "") -> str:
    """The quoted delimiter keeps the shell from reading into the document."""
    document, delimiter = write_documents(manifests).rstrip("\n"), "GRANT"
    while delimiter in document:
        delimiter += "_END"
    return f"{command} <<'{delimiter}'{then}\n{document}\n{delimiter}\n"


def _waiting(probes: str, kubectl: str) -> str:
    return f"""\
for probe in {probes}; do
  tries=0 refused=0
  while [ $refused -lt {PROBES_IN_A_ROW} ]; do
    if {kubectl} create configmap "$probe" --namespace=default --dry-run=server 2>&1 | grep -q '{IN_FORCE}'
    then refused=$((refused + 1))
    elif [ $((tries += 1)) -lt {PROBES} ]; then refused=0; sleep 1
    else echo 'The lock has not come into force, so no right was granted.' >&2; exit 1
    fi
  done
done
"""
