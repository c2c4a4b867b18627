"""From a declaration, or the revision that it is pinned to, to the content of a revision that suits the cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from extensions.bundles.render import RenderOptions, render
from extensions.bundles.review import risks_by_mode
from extensions.errors import InputError
from extensions.kube.discovery import Discovery, shortcomings
from extensions.manifests.kinds import Kinds, Resource
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.values import digest
from extensions.models import Extension, Reason, Revision
from extensions.models.declaration import FIELDS, Effect
from extensions.models.status import Halt, halt_if, listing
from extensions.planning.bounds import transgressions
from extensions.rbac.bounds import check_size
from extensions.rbac.interceptions import check_shapes
from extensions.rbac.needs import parameters
from extensions.rbac.risks import Risk
from extensions.sources.base import Choice


@dataclass(frozen=True)
class Draft:
    """A revision that is within bounds, and not stored yet."""

    revision: Revision
    manifests: list[Manifest] = field(repr=False)

    @cached_property
    def digest(self) -> str:
        revision = self.revision
        # Without the kinds that are only read, so that what the first release stored keeps its digest.
        shipped = {ObjectKey.of(manifest)[:2] for manifest in self.manifests}
        resources = [resource for resource in revision.resources if tuple(resource[:2]) in shipped]
        return digest([revision.package, revision.version, revision.service_account, resources, self.manifests])


def draft_revision(extension: Extension, choice: Choice | None, discovery: Discovery) -> Draft:
    """With no choice of bundle, a copy of the revision that the extension is pinned to."""
    draft = _rendered(extension, choice, discovery) if choice else _copied(cast(Revision, extension.pinned_revision))
    draft.revision.service_account = str(extension.service_account)
    halt_if(transgressions(extension, draft.revision.package, draft.manifests), Reason.OUT_OF_BOUNDS)
    return draft


def render_options(extension: Extension, kinds: Kinds) -> RenderOptions:
    """All that a renderer learns of the declaration. A mere setting is out of its reach, since none is approved."""
    declared = {field.name: getattr(extension, field.name) for field in FIELDS if field.effect != Effect.SETTING}
    return RenderOptions(
        extension.name,
        declared["namespace"],
        tuple(declared["watch_namespaces"]),
        declared["config"],
        kinds,
        secret_config=extension.secret_config,
        values=declared["values"],
        secret_values=extension.secret_values,
        release_name=declared["release_name"],
    )


def _copied(earlier: Revision) -> Draft:
    content = {name: getattr(earlier, name) for name in Revision.CONTENT_FIELDS}
    return Draft(Revision(rollback_of=earlier.number, **content), earlier.manifests)


def _rendered(extension: Extension, choice: Choice, discovery: Discovery) -> Draft:
    bundle, kinds = choice.bundle, discovery.kinds()
    try:
        loaded = bundle.load()
        rendered = render(loaded, replace(render_options(extension, kinds), served=discovery.served))
        check_size(rendered.objects)
        check_shapes(rendered.objects)
    except InputError as error:
        raise Halt(Reason.INVALID_BUNDLE, listing(error.problems)) from None
    halt_if(shortcomings(loaded, discovery), Reason.CLUSTER_UNSUITABLE)
    resources: set[Resource] = set(map(kinds.with_crds(rendered.objects).resource, rendered.objects))
    resources.update(_irregular_parameters(rendered.objects, kinds.with_crds(rendered.objects)))
    revision = Revision(
        bundle_digest=bundle.digest,
        package=bundle.package,
        version=bundle.version,
        install_mode=rendered.install_mode,
        warnings=rendered.warnings,
        resources=sorted(resources),
        image=choice.image,
        catalog=choice.catalog,
        requirements=[
            *loaded.requirements,
            *(extra for extra in choice.requirements if extra not in loaded.requirements),
        ],
        provided_apis=loaded.provided_apis,
    )
    return Draft(revision, rendered.objects)


def _irregular_parameters(manifests: list[Manifest], kinds: Kinds) -> Iterator[Resource]:
    """The kinds that admission policies read, where the grant would guess a wrong plural."""
    for found in parameters(manifests):
        sample = {"apiVersion": found.api_version, "kind": found.kind}
        if (resource := kinds.resource(sample)).plural != Kinds.builtin().resource(sample).plural:
            yield resource


def declared_revision(extension: Extension) -> Revision | None:
    """The one that the declaration gives now. The settings behind an older one are not kept."""
    is_current = extension.planned_generation == extension.generation and not extension.pinned_revision_id
    return extension.proposed_revision if is_current else None


def mode_risks(extension: Extension, revision: Revision) -> dict[str, list[Risk]]:
    if not extension.bundle or not revision.install_mode:
        return {}
    return risks_by_mode(extension.bundle.load(), render_options(extension, revision.kinds))
