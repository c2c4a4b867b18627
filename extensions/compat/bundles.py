"""Released names from the time when every bundle had a CSV, and each step told the formats apart for itself."""

from abc import ABC
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import update_wrapper, wraps
from typing import Any, TypeVar, cast

from extensions.bundles import plain, render, validators
from extensions.bundles.files import Files
from extensions.bundles.model import Api, LoadedBundle, RenderOptions, Shipped, WatchScope
from extensions.bundles.registry_v1 import generators, serving
from extensions.bundles.registry_v1 import validators as olm
from extensions.bundles.registry_v1.csv import ClusterServiceVersion, OperatorBundle
from extensions.bundles.render import RENDERERS
from extensions.manifests.objects import Manifest

Result = TypeVar("Result")
Advisory = Callable[[LoadedBundle, RenderOptions], Iterator[str]]


@dataclass(frozen=True)
class Bundle(ABC):
    """Calling it gives what loading gives, so that the two compare equal. A subclass gets instances of its own."""

    format: str
    package: str
    version: str
    display_name: str
    description: str
    install_modes: tuple[str, ...]
    warnings: tuple[str, ...]
    csv: ClusterServiceVersion = field(repr=False)
    shipped: tuple[Shipped, ...] = field(repr=False)
    min_kube_version: str = ""
    native_apis: tuple[Api, ...] = ()
    provided_apis: tuple[Api, ...] = ()
    requirements: tuple[dict[str, Any], ...] = ()

    def __new__(cls, *arguments: Any, **named: Any) -> Any:
        made = super().__new__(cls)
        if cls is not Bundle:
            return made
        name = named.pop("name", "")  # which `Bundle(**vars(loaded))` passes
        cls.__init__(made, *arguments, **named)
        return OperatorBundle(**vars(made), name=name or made.name)

    @property
    def name(self) -> str:
        return self.csv.name


Bundle.register(LoadedBundle)
update_wrapper(Bundle.__new__, Bundle.__init__)  # so that `inspect` shows the parameters that it takes


def load_bundle(files: Files, stored_as: str = "") -> OperatorBundle:
    return _with_csv(render.load_bundle(files, stored_as))


def load_plain(files: Files) -> OperatorBundle:
    return load_bundle(files, plain.PLAIN)


def choose_scope(bundle: LoadedBundle, options: RenderOptions) -> WatchScope:
    return RENDERERS[bundle.format].watch_scope(bundle, options)


def placed(bundle: LoadedBundle, options: RenderOptions) -> list[Shipped]:
    return (plain if bundle.format == plain.PLAIN else generators).placed(bundle, options)  # type: ignore[no-any-return]


def shipped_objects(bundle: LoadedBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    if bundle.format == plain.PLAIN:
        yield from RENDERERS[bundle.format].generate(bundle, options, [])
    else:
        yield from generators.shipped_objects(_with_csv(bundle), options, scope)


def shipped_kinds_are_allowed(bundle: LoadedBundle) -> Iterator[str]:
    if bundle.format != plain.PLAIN:
        yield from olm.shipped_kinds_are_allowed(_with_csv(bundle))


def shipped_namespaces_are_valid(bundle: LoadedBundle) -> Iterator[str]:
    if bundle.format == plain.PLAIN:
        yield from validators.chosen_namespaces_are_valid(bundle)


def ships_an_object_twice(bundle: LoadedBundle, options: RenderOptions) -> Iterator[str]:
    return olm.ships_an_object_twice(placed(bundle, options))


def asks_for_operator_conditions(bundle: LoadedBundle, options: RenderOptions) -> Iterator[str]:
    return olm.asks_for_operator_conditions(_with_csv(bundle))


def runs_as_an_unknown_account(bundle: LoadedBundle, options: RenderOptions) -> Iterator[str]:
    return olm.runs_as_an_unknown_account(_with_csv(bundle))


def converts_with_an_undeclared_webhook(bundle: LoadedBundle, options: RenderOptions) -> Iterator[str]:
    if bundle.format != plain.PLAIN:
        yield from olm.converts_with_an_undeclared_webhook(_with_csv(bundle))


def binds_a_role_that_is_not_shipped(bundle: LoadedBundle, options: RenderOptions) -> Iterator[str]:
    return validators.binds_a_role_that_is_not_shipped(placed(bundle, options))


def binds_an_account_elsewhere(bundle: LoadedBundle, options: RenderOptions) -> Iterator[str]:
    return validators.binds_an_account_elsewhere(placed(bundle, options), options.namespace)


def _with_csv(bundle: LoadedBundle) -> OperatorBundle:
    if hasattr(bundle, "csv"):
        return cast(OperatorBundle, bundle)
    return OperatorBundle(**vars(bundle), csv=ClusterServiceVersion())


def _for_any_format(function: Callable[..., Result]) -> Callable[..., Result]:
    @wraps(function)
    def adapted(bundle: LoadedBundle, *arguments: Any, **named: Any) -> Result:
        return function(_with_csv(bundle), *arguments, **named)

    return adapted


service_accounts = _for_any_format(generators.service_accounts)
roles = _for_any_format(generators.roles)
cluster_roles = _for_any_format(generators.cluster_roles)
aggregated_roles = _for_any_format(generators.aggregated_roles)
deployments = _for_any_format(generators.deployments)
api_services = _for_any_format(generators.api_services)
delegated_authentication = _for_any_format(generators.delegated_authentication)
services = _for_any_format(serving.services)
certificates = _for_any_format(serving.certificates)
conversions = _for_any_format(serving.conversions)
admission_webhooks = _for_any_format(serving.admission_webhooks)
converted_crds = _for_any_format(serving.converted_crds)
deployment_names_are_unique = _for_any_format(olm.deployment_names_are_unique)
generated_names_are_valid = _for_any_format(olm.generated_names_are_valid)
owned_crds_are_shipped = _for_any_format(olm.owned_crds_are_shipped)
owned_versions_are_valid = _for_any_format(olm.owned_versions_are_valid)
webhooks_are_complete = _for_any_format(olm.webhooks_are_complete)
webhook_names_are_valid = _for_any_format(olm.webhook_names_are_valid)
webhook_names_are_unique = _for_any_format(olm.webhook_names_are_unique)
webhooks_leave_the_cluster_repairable = _for_any_format(olm.webhooks_leave_the_cluster_repairable)
conversion_serves_all_namespaces = _for_any_format(olm.conversion_serves_all_namespaces)
converted_crds_are_the_bundles_own = _for_any_format(olm.converted_crds_are_the_bundles_own)
api_services_are_valid = _for_any_format(olm.api_services_are_valid)
endpoints_can_be_reached = _for_any_format(olm.endpoints_can_be_reached)
services_can_be_made = _for_any_format(olm.services_can_be_made)

ADVISORIES: list[Advisory] = [
    ships_an_object_twice,
    asks_for_operator_conditions,
    runs_as_an_unknown_account,
    converts_with_an_undeclared_webhook,
    binds_a_role_that_is_not_shipped,
    binds_an_account_elsewhere,
]
GENERATORS = [globals()[generate.__name__] for generate in generators.GENERATORS]
VALIDATORS = [globals().get(check.__name__, check) for check in olm.VALIDATORS]
SERVING_VALIDATORS = [_for_any_format(check) for check in olm.SERVING_VALIDATORS]
VALIDATORS.insert(VALIDATORS.index(shipped_kinds_are_allowed) + 1, shipped_namespaces_are_valid)
