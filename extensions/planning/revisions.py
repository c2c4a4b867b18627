"""From a declaration to a revision."""

from dataclasses import dataclass

from django.db.models import Max

from extensions.bundles.files import read_archive
from extensions.bundles.load import load_bundle
from extensions.bundles.render import Rendered, RenderOptions, render
from extensions.errors import InputError
from extensions.events.recording import record
from extensions.kube.discovery import Discovery
from extensions.manifests.digests import digest
from extensions.manifests.kinds import Resource
from extensions.models import Extension, Reason, Revision
from extensions.planning.bounds import transgressions
from extensions.planning.halts import Halt, halt_if, listing
from extensions.planning.suitability import shortcomings


@dataclass(frozen=True)
class Draft:
    """A rendered declaration that is within bounds, and not stored yet."""

    rendered: Rendered
    resources: list[Resource]
    digest: str


def draft_revision(extension: Extension, discovery: Discovery) -> Draft:
    bundle, kinds = extension.bundle, discovery.kinds()
    options = RenderOptions(
        name=extension.name,
        namespace=extension.namespace,
        watch_namespaces=tuple(extension.watch_namespaces),
        config=extension.config,
        kinds=kinds,
        served=discovery.served,
    )
    try:
        loaded = load_bundle(read_archive(bytes(bundle.archive.data), str(bundle)))
        rendered = render(loaded, options)
    except InputError as error:
        raise Halt(Reason.INVALID_BUNDLE, listing(error.problems)) from None
    halt_if(transgressions(extension, rendered.objects), Reason.OUT_OF_BOUNDS)
    halt_if(shortcomings(loaded, discovery), Reason.CLUSTER_UNSUITABLE)
    resources = sorted(set(map(kinds.with_crds(rendered.objects).resource, rendered.objects)))
    return Draft(rendered, resources, digest([bundle.package, bundle.version, rendered.objects, resources]))


def store_revision(extension: Extension, draft: Draft) -> Revision:
    """A new revision, unless the draft is what the extension is heading for or has already."""
    for current in (extension.target_revision, extension.applied_revision):
        if current and current.digest == draft.digest:
            return current
    bundle = extension.bundle
    revision = extension.revisions.create(
        number=extension.revisions.aggregate(last=Max("number", default=0))["last"] + 1,
        created_by=extension.changed_by,
        digest=draft.digest,
        bundle_digest=bundle.digest,
        package=bundle.package,
        version=bundle.version,
        install_mode=draft.rendered.install_mode,
        warnings=draft.rendered.warnings,
        resources=draft.resources,
    )
    revision.store(draft.rendered.objects)
    message = f"Revision {revision.number} holds {len(draft.rendered.objects)} objects of {bundle}."
    record(extension.subject, "RevisionCreated", message, actor=extension.changed_by)
    return revision
