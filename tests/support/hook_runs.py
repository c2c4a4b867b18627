"""A hook that has failed, as a pass leaves it, for the tests of what people see and do next."""

from extensions.models import HookState


def failed_hook(extension, message="BackoffLimitExceeded: the Job has failed."):
    revision = extension.target_revision or extension.proposed_revision
    return extension.hook_runs.create(
        revision=revision,
        event="pre-install",
        position=0,
        group="batch",
        kind="Job",
        namespace=extension.namespace,
        name="migrate",
        state=HookState.FAILED,
        message=message,
    )
