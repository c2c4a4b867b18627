from extensions.actions.accounts import update_account
from extensions.ingest.checks import run_check
from extensions.manifests.contents import pod_template
from extensions.models import ImageCheck
from tests.ingest.support import work_off_pulls


def settled(operator):
    """Runs passes, and the workers' jobs that they ask for, until one waits for no registry."""
    for _ in range(4):
        if (extension := operator.run_pass()).reason != "SourcePending":
            return extension
        work_off_pulls()
        work_off_checks()
    raise AssertionError(extension.message)


def work_off_checks():
    for check in ImageCheck.objects.all():
        run_check(check.pk)


def installed(operator):
    settled(operator)
    operator.approve().grant()
    return operator.reach("Ready")


def trust(operator, *signers):
    update_account(operator.administrator, operator.account, signing_keys=[signer.key for signer in signers])


def images_of(revision):
    pods = (template["spec"] for template in map(pod_template, revision.manifests) if template)
    return [container["image"] for pod in pods for container in pod["containers"]]
