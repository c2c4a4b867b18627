"""Adds `config.commonLabels` and `config.commonAnnotations` to every object, and to its pods."""

from extensions.bundles.model import RenderOptions
from extensions.manifests.identity import Manifest
from extensions.manifests.workloads import pod_template

FIELDS = {"commonLabels": "labels", "commonAnnotations": "annotations"}


def add_common_metadata(objects: list[Manifest], options: RenderOptions, warnings: list[str]) -> list[Manifest]:
    """An object's own keys win, since selectors depend on them. A patch can change those."""
    holders = [*objects, *filter(None, map(pod_template, objects))]
    for setting, field in FIELDS.items():
        if common := options.config.get(setting):
            for holder in holders:
                metadata = holder.setdefault("metadata", {})
                metadata[field] = common | (metadata.get(field) or {})
    return objects
