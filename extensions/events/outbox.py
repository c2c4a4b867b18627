"""Queueing deliveries."""

from django.db.models import Q

from extensions.models import Cluster, Delivery, Destination, Event, EventPlacement, EventProblem, Extension, Sink

OF_PEOPLE = ("User", "Team")


def enqueue(event: Event) -> None:
    """Decide now who gets the event, while what it is about still exists."""
    sinks = Sink.objects.filter(destination__isnull=False).select_related("destination").wanting(event)
    deliveries = [Delivery(event=event, destination=sink.destination, occurrence=event.count) for sink in sinks]
    if cluster_id := _cluster_for(event):
        destination, _ = Destination.objects.get_or_create(cluster_id=cluster_id)
        namespace = _namespace_of(cluster_id, event.extension) if event.extension else ""
        deliveries.append(Delivery(event=event, destination=destination, occurrence=event.count, namespace=namespace))
    if event.kind == "Cluster" and event.changes.keys() & {"event_placement", "identity"}:
        EventProblem.objects.filter(cluster__name=event.cluster).delete()  # they are about writes no longer tried
    if event.count > 1:  # the new count says all that an unsent one would have
        destinations = [delivery.destination for delivery in deliveries]
        event.deliveries.pending().filter(attempts=0, destination__in=destinations).delete()
    Delivery.objects.bulk_create(deliveries)


def _cluster_for(event: Event) -> int | None:
    """A record that belongs to no cluster, such as a bundle, is reported where Leastwise runs."""
    if event.kind in OF_PEOPLE or event.reason == "TokenRefused":  # who signs in is no business of a cluster's readers
        return None
    clusters = Cluster.objects.exclude(event_placement=EventPlacement.OFF)
    wanted = Q(name=event.cluster) if event.cluster else Q(in_cluster=True)
    return clusters.filter(wanted).values_list("pk", flat=True).first()


def _namespace_of(cluster_id: int, extension: str) -> str:
    extensions = Extension.objects.filter(cluster=cluster_id, name=extension)
    return extensions.values_list("namespace", flat=True).first() or ""
