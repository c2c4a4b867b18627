"""Checks that a revision harms nothing else, made until it has begun to be applied."""

from extensions.models import Reason, Revision
from extensions.planning.crd_safety import crd_findings
from extensions.planning.dependencies import dependency_findings
from extensions.planning.findings import Finding
from extensions.planning.halts import halt_if
from extensions.reconcile.context import Desired, Pass

CRD_CHECKS = (Reason.UNSAFE_CRD_CHANGE,)
DEPENDENCY_CHECKS = (Reason.DEPENDENCY_MISSING, Reason.NEEDED_BY_OTHERS)


def check_dependencies(run: Pass, desired: Desired) -> None:
    if (revision := desired.revision) != run.extension.applied_revision:
        _settle(revision, DEPENDENCY_CHECKS, dependency_findings(run.extension, revision, run.discovery))


def check_crds(run: Pass, desired: Desired) -> None:
    if (revision := desired.revision) != run.extension.applied_revision:
        _settle(revision, CRD_CHECKS, crd_findings(run.installer, revision.manifests))


def _settle(revision: Revision, checks: tuple[Reason, ...], findings: list[Finding]) -> None:
    """Keep the findings on the revision, and stop at those that block and that nobody has waived."""
    of_other_checks = [stored for stored in revision.findings if stored["check"] not in checks]
    current = sorted([*of_other_checks, *(finding.as_json() for finding in findings)], key=lambda stored: stored["id"])
    if current != revision.findings:
        revision.findings = current
        revision.save(update_fields=["findings"])
    standing = [finding for finding in findings if finding.blocks and finding.id not in revision.waivers]
    for check in checks:
        halt_if((finding.message for finding in standing if finding.check == check), check)
