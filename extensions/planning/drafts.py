"""From a declaration, or the revision that it is pinned to, to the content of a revision that suits the cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, cast

from django.utils import timezone

from extensions.bundles.helm import HELM
from extensions.bundles.model import LoadedBundle, LookupsNeededError, Rendered, Shipped, defined_apis
from extensions.bundles.render import RenderOptions, render
from extensions.bundles.review import risks_by_mode
from extensions.errors import InputError
from extensions.kube.discovery import Discovery, shortcomings
from extensions.kube.installer import InstallerClient
from extensions.manifests.kinds import Kinds, Resource
from extensions.manifests.masks import Mask
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.values import digest
from extensions.models import Extension, Reason, Revision
from extensions.models.declaration import FIELDS, Effect
from extensions.models.status import Halt, halt_if, listing
from extensions.planning.bounds import revision_transgressions
from extensions.planning.carryover import carried_over
from extensions.planning.lookups import InstallerReader
from extensions.planning.prerequisites import foreseen, foresees_other_kinds
from extensions.planning.provenance import verify_rollback, vouched_for
from extensions.rbac.bounds import check_size
from extensions.rbac.interceptions import check_shapes
from extensions.rbac.lookups import beyond_own_objects
from extensions.rbac.needs import parameters
from extensions.rbac.risks import Risk
from extensions.sources.base import Choice

UNRENDERED = "The chart fails while its lookups find nothing, so it is rendered again once they are granted. It says:"


@dataclass(frozen=True)
class Draft:
    """A revision that is within bounds, and not stored yet."""

    revision: Revision
    manifests: list[Manifest] = field(repr=False)
    renew_at: datetime | None = None
    salt: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        self.revision.hold(self.manifests)

    @cached_property
    def digest(self) -> str:
        revision = self.revision
        # Without the kinds that are only read, so that what the first release stored keeps its digest.
        shipped = {ObjectKey.of(manifest)[:2] for manifest in self.manifests}
        resources = [resource for resource in revision.resources if tuple(resource[:2]) in shipped]
        content: list[Any] = [revision.package, revision.version, revision.service_account, resources, self.manifests]
        if revision.format == HELM or revision.masks:
            places = sorted(repr([position, *steps, *lines]) for position, steps, lines in revision.masks)
            content += [beyond_own_objects(revision.reads, self.manifests), revision.provisional, places]
        if revision.inputs:  # the same objects today do not make a chart, or its values, the same code
            content.append(revision.inputs)
        return digest([*content, self.salt] if revision.masks else content)


def draft_revision(
    extension: Extension, choice: Choice | None, discovery: Discovery, installer: InstallerClient | None = None
) -> Draft:
    """With no choice of bundle, a copy of the revision that the extension is pinned to.

    The `installer` answers a chart's lookups. With none, one is made.
    """
    if not choice:
        return draft_rollback(extension, cast(Revision, extension.pinned_revision))
    draft = unverified_draft(extension, choice, discovery, installer)
    revision = draft.revision
    revision.image, revision.catalog = choice.image, choice.catalog  # the same files may now come from elsewhere
    # To have a chart rendered again is judged as a change of its code, so that may move its images too.
    reads_anew = revision.format == HELM and not extension.planned_generation
    manifests = vouched_for(extension, revision, _code(extension, choice), reads_anew=reads_anew)
    return replace(draft, manifests=manifests)


def draft_rollback(extension: Extension, earlier: Revision) -> Draft:
    draft = _bounded(extension, Draft(Revision(rollback_of=earlier.number, **_content(earlier)), earlier.manifests))
    verify_rollback(extension, draft.revision)
    return draft


def unverified_draft(
    extension: Extension, choice: Choice, discovery: Discovery, installer: InstallerClient | None = None
) -> Draft:
    """Before any registry is asked about its images."""
    if (last := extension.proposed_revision) and _is_up_to_date(extension, last, choice):
        return _bounded(extension, Draft(Revision(**_content(last)), last.manifests, extension.renew_at))
    return _bounded(extension, _rendered(extension, choice, foreseen(extension, discovery), installer))


def _bounded(extension: Extension, draft: Draft) -> Draft:
    draft.revision.service_account = str(extension.service_account)
    halt_if(revision_transgressions(extension, draft.revision), Reason.OUT_OF_BOUNDS)
    return replace(draft, salt=extension.salt.hex)


def is_released(extension: Extension) -> bool:
    """Whether a chart's next revision is an upgrade. As under Helm, the install need not have become ready."""
    if not (applied := extension.applied_revision):
        return False
    installing = applied.hook_runs.filter(event__endswith="-install")
    return bool(extension.installed_revision) or all(hook.is_done for hook in installing)


def needs_renewal(extension: Extension) -> bool:
    return extension.renew_at is not None and extension.renew_at <= timezone.now()


def is_outdated(extension: Extension) -> bool:
    """Whether the same declaration has to be rendered again."""
    return needs_renewal(extension) or foresees_other_kinds(extension)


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
        trim=declared["trim"],
        values=declared["values"],
        secret_values=extension.secret_values,
        release_name=declared["release_name"],
    )


def _is_up_to_date(extension: Extension, last: Revision, choice: Choice) -> bool:
    """A chart need not render the same twice, so a change of a mere setting must not render it, nor run its hooks."""
    is_asked_for = not extension.planned_generation or is_outdated(extension)
    is_whole = last.format == HELM and not last.provisional and not last.rollback_of
    return is_whole and not is_asked_for and last.inputs == _inputs(extension, choice)


def _inputs(extension: Extension, choice: Choice) -> str:
    rendered_from = (field.name for field in FIELDS if field.effect != Effect.SETTING and field.name != "source")
    later = {"resolve_digests": "resolve_digests", "trim": extension.trim}
    declared = [getattr(extension, name) for name in rendered_from if name not in ("service_account", *later)]
    # Only where they are set, so that what an earlier release stored keeps its digest.
    declared += [value for name, value in later.items() if getattr(extension, name)]
    return digest([extension.salt.hex, choice.bundle.digest, str(extension.service_account), declared])


def _code(extension: Extension, choice: Choice) -> str:
    """Tags are read again only when this changes, since only that is judged as new code."""
    names = (field.name for field in FIELDS if field.effect == Effect.CODE)
    declared = {name: getattr(extension, name) for name in names if name not in ("source", "service_account")}
    given = {
        name: value for name, value in declared.items() if value
    }  # so that a field of a later release is no change
    return digest([extension.salt.hex, choice.bundle.digest, str(extension.service_account), given])


def _content(revision: Revision) -> dict[str, Any]:
    return {name: getattr(revision, name) for name in Revision.CONTENT_FIELDS}


def _rendered(extension: Extension, choice: Choice, discovery: Discovery, installer: InstallerClient | None) -> Draft:
    bundle, kinds, reader = choice.bundle, discovery.kinds(), None
    try:
        loaded = bundle.load()
        options = replace(render_options(extension, kinds), served=discovery.served, kube_version=discovery.version)
        if bundle.format == HELM:
            installer = installer or InstallerClient(extension.cluster.endpoint(), extension.service_account.account)
            reader = InstallerReader(extension, installer)
            options = replace(options, cluster=reader, is_upgrade=is_released(extension))
        rendered = _render(loaded, options, extension.applied_revision)
        check_size(rendered.objects)
        check_shapes(rendered.objects)
    except InputError as error:
        raise Halt(Reason.INVALID_BUNDLE, listing([*_moved_on(extension, choice), *error.problems])) from None
    halt_if(shortcomings(loaded, discovery), Reason.CLUSTER_UNSUITABLE)
    resources: set[Resource] = set(map(kinds.with_crds(rendered.objects).resource, rendered.objects))
    resources.update(_irregular_parameters(rendered.objects, kinds.with_crds(rendered.objects)))
    revision = Revision(
        bundle_digest=bundle.digest,
        format=bundle.format,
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
        provided_apis=defined_apis(Shipped("", each) for each in rendered.objects) if reader else loaded.provided_apis,
        lookups=rendered.lookups,
        masks=rendered.masks,
        generated=rendered.generated,
        untrimmed=rendered.untrimmed,
        inputs=_inputs(extension, choice) if reader else "",
        provisional=bool(reader and reader.was_refused),
    )
    return Draft(revision, rendered.objects, rendered.renew_at)


def _moved_on(extension: Extension, choice: Choice) -> Iterator[str]:
    if choice.follows and (running := extension.applied_revision) and running.bundle_digest != choice.bundle.digest:
        yield f"The source has moved on to {choice.bundle}. To stay at {running.version}, name its version or commit."


def _render(loaded: LoadedBundle, options: RenderOptions, running: Revision | None) -> Rendered:
    """A chart that cannot do without its lookups still yields them, so that they can be approved and granted."""
    try:
        rendered = render(loaded, options)
    except LookupsNeededError as error:
        if not options.cluster.was_refused:
            raise
        warnings = [UNRENDERED, *error.problems]
        objects, masks = (running.manifests, tuple(Mask(*mask) for mask in running.masks)) if running else ([], ())
        return Rendered(objects, warnings, "", (), error.lookups, masks)
    return carried_over(rendered, running) if running and running.format == loaded.format == HELM else rendered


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
