"""Writing an Event of events.k8s.io, under whichever name the transport has."""

from contextlib import suppress

from extensions.kube.discovery import Locator
from extensions.kube.errors import ConflictError, NotFoundError
from extensions.kube.transport import Transport
from extensions.manifests.objects import Manifest


def write_event(transport: Transport, event: Manifest) -> None:
    """Writing the same one twice is harmless. A repeat changes only `series`, as nothing else may change."""
    metadata = event["metadata"]
    collection = Locator(event["apiVersion"], "events", metadata["namespace"])
    if "series" in event:
        with suppress(NotFoundError):  # clusters forget Events after an hour or so
            path, patch = collection._replace(name=metadata["name"]).path, {"series": event["series"]}
            transport.call("PATCH", path, body=patch, content_type="application/merge-patch+json")
            return
    with suppress(ConflictError):
        transport.call("POST", collection.path, body=event)
