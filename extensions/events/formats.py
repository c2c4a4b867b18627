"""What a sink receives."""

import html
from typing import Any
from urllib.parse import quote

from django.conf import settings

from extensions.models import Delivery, EventType

LONGEST_SLACK_MESSAGE = 3000


def cloud_event(delivery: Delivery) -> dict[str, Any]:
    event = delivery.event
    return {
        "specversion": "1.0",
        "id": delivery.message_id,
        "source": settings.LEASTWISE_URL,
        "type": f"io.leastwise.{event.kind}.{event.reason}".lower(),
        "subject": _attribute("/".join(filter(None, (event.cluster, event.kind, event.name)))),
        "time": delivery.created_at.isoformat(),
        "datacontenttype": "application/json",
        "data": {
            "kind": event.kind,
            "name": event.name,
            "cluster": event.cluster,
            "extension": event.extension,
            "reason": event.reason,
            "type": event.type,
            "message": event.message,
            "actor": event.actor,
            "changes": event.changes,
            "count": delivery.occurrence,
            "evidence": event.evidence,
        },
    }


def _attribute(text: str) -> str:
    """CloudEvents allows no control character or noncharacter in an attribute."""
    return "".join(character if character.isprintable() else quote(character) for character in text)


def slack_message(delivery: Delivery) -> dict[str, Any]:
    event = delivery.event
    heading = [
        "Warning:" if event.type == EventType.WARNING else "",
        f"{event.reason}: {event.kind} {event.name}",
        f"on {event.cluster}" if event.cluster and event.kind != "Cluster" else "",
        f"by {event.actor}" if event.actor else "",
        f"({delivery.occurrence} times)" if delivery.occurrence > 1 else "",
    ]
    text = f"{' '.join(filter(None, heading))}\n{event.message}"[:LONGEST_SLACK_MESSAGE]
    # Slack reads mentions and links between angle brackets, and knows only these three entities.
    return {"text": html.escape(text, quote=False), "mrkdwn": False, "unfurl_links": False}
