"""Everything that a person may see, as documents that can be applied."""

import base64
from collections.abc import Iterator
from typing import Any

from django.contrib.auth.models import User

from extensions.actions.gitops.documents import API_VERSION
from extensions.actions.gitops.kinds import KINDS


def export_documents(user: User, *, content: bool = False) -> Iterator[dict[str, Any]]:
    """Never a credential. With `content`, the uploaded files that the person may have."""
    for name, kind in KINDS.items():
        for row in kind.rows(user):
            spec = kind.spec_of(user, row)
            if content and (data := kind.content_of(user, row)):
                spec["content"] = base64.b64encode(data).decode()
            yield {"apiVersion": API_VERSION, "kind": name, "metadata": kind.metadata_of(row), "spec": spec}
