"""Names the roles and bindings that are generated for an extension."""

import hashlib

from extensions.manifests.names import MAX_SUBDOMAIN_LENGTH


def role_name(extension: str, *parts: str) -> str:
    """The same in every version and mode.

    No part can hold a colon, so different parts never share a name. The fixed first part keeps an extension
    named `system` or `leastwise` away from those prefixes.
    """
    name = ":".join(("extension", extension, *parts))
    if len(name) <= MAX_SUBDOMAIN_LENGTH:
        return name
    suffix = f":{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return name[: MAX_SUBDOMAIN_LENGTH - len(suffix)] + suffix
