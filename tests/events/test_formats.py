from django.utils import timezone

from extensions.events.webhooks import cloud_event
from extensions.models import Delivery, Event


def test_a_cloud_events_subject_holds_no_character_that_the_specification_forbids():
    event = Event(kind="User", name="zoë\n\x85\uffff")
    sent = cloud_event(Delivery(event=event, occurrence=1, created_at=timezone.now()))
    assert sent["subject"] == "User/zoë%0A%C2%85%EF%BF%BF"
    assert sent["data"]["name"] == event.name
