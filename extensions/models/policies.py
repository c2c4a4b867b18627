"""When a revision waits for a person."""

from django.db import models


class Approval(models.TextChoices):
    """From the laxest to the strictest."""

    NEVER = "never", "Never"
    NEW_PERMISSIONS = "new-permissions", "When it gains a right"
    ALWAYS = "always", "Always"


def strictest(*policies: str) -> str:
    return max(policies, key=Approval.values.index)
