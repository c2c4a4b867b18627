"""Whether new CRDs would harm what is on the cluster. Only real danger blocks."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from extensions.kube.concurrency import together
from extensions.kube.discovery import Locator
from extensions.kube.errors import BusyError, ForbiddenError, NotFoundError, RejectedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.kinds import is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import value_at
from extensions.manifests.schemas.compatibility import tightenings
from extensions.manifests.schemas.validation import Schema, new_faults
from extensions.models import Reason
from extensions.planning.findings import Finding

MOST_OBJECTS = 10_000  # read of one version
MOST_DETAILS = 2_000
MOST_FAULTS = 10  # shown of one object
IN_SUMMARY = 3


class CrdChange(NamedTuple):
    """One version of the new CRD, and the live version in which its objects can be read."""

    version: str
    read_as: str
    before: Schema
    after: Schema


def crd_findings(installer: InstallerClient, manifests: Iterable[Manifest]) -> list[Finding]:
    crds = (crd for crd in manifests if is_crd(ObjectKey.of(crd)))
    return list(chain.from_iterable(together(partial(_findings, installer), crds)))


def _findings(installer: InstallerClient, crd: Manifest) -> list[Finding]:
    live = installer.get(Locator(crd["apiVersion"], "customresourcedefinitions", name=crd["metadata"]["name"]))
    return _compare(installer, live, crd) if live else []


def _compare(installer: InstallerClient, live: Manifest, crd: Manifest) -> list[Finding]:
    if _is_plainly_compatible(live, crd):
        return []
    # A bundle's schema can be of any shape, and the API server is the judge of that.
    try:
        return [*_of_storage(live, crd), *_of_schemas(installer, live, crd)]
    except (AttributeError, KeyError, TypeError, ArithmeticError, RecursionError):
        return [_finding(crd, "is malformed, so it cannot be compared with the live one. A person must decide.")]


def _is_plainly_compatible(live: Manifest, crd: Manifest) -> bool:
    same = all(live["spec"][field] == crd["spec"].get(field) for field in ("scope", "versions"))
    return same and _converts(live) == _converts(crd)


def _of_storage(live: Manifest, crd: Manifest) -> Iterator[Finding]:
    if (was := live["spec"]["scope"]) != (now := crd["spec"]["scope"]):
        yield _finding(crd, f"changes its scope from {was} to {now}, which takes deleting it and all its objects.")
    names = {version["name"] for version in crd["spec"]["versions"]}
    for stored in live.get("status", {}).get("storedVersions") or ():
        if stored not in names:
            advice = "Migrate them, and take it out of status.storedVersions."
            yield _finding(crd, f"removes the version {stored}, in which objects may be stored. {advice}")


def _of_schemas(installer: InstallerClient, live: Manifest, crd: Manifest) -> Iterator[Finding]:
    changes, risky = list(_of_versions(live, crd)), []
    for step in _steps(live, crd):
        if found := [f"{step.version}: {change}" for change in tightenings(step.before, step.after)]:
            changes += found
            risky.append(step)
    if risky:
        yield from _of_objects(installer, live, risky)
    if changes:
        yield _finding(crd, f"has changes that may break its users: {_summary(changes)}", changes, blocks=False)


def _of_versions(live: Manifest, crd: Manifest) -> Iterator[str]:
    was, now = _served(live), _served(crd)
    yield from (f"{name} is no longer served" for name in was if name not in now)
    if _converts(crd):
        yield from (f"{name} is new, and rests on the conversion webhook" for name in now if name not in was)


def _steps(live: Manifest, crd: Manifest) -> Iterator[CrdChange]:
    was, now = _schemas(live), _schemas(crd)
    readable, stored = _served(live), _storage(live)
    for name, after in now.items():
        if _converts(crd):
            if name in was:
                yield CrdChange(name, name, was[name], after)
            continue
        # With no webhook, each version shows the stored fields, and a write keeps only the storage version's.
        shows_stored = name not in was or name == _storage(crd) or _converts(live)
        read_as = stored if stored in readable or not readable else readable[0]
        yield CrdChange(name, read_as, was[stored if shows_stored else name], after)


def _of_objects(installer: InstallerClient, live: Manifest, steps: list[CrdChange]) -> Iterator[Finding]:
    harmed: dict[str, list[str]] = {}
    obstacle = ""
    for version in sorted({step.read_as for step in steps}):
        resources = installer.every(Locator(f"{live['spec']['group']}/{version}", live["spec"]["names"]["plural"]))
        try:
            for resource in islice(resources, MOST_OBJECTS):
                if harms := _harms(resource, [step for step in steps if step.read_as == version]):
                    harmed.setdefault(str(ObjectKey.of(resource)), []).extend(harms)
            if next(resources, None):
                obstacle = f"only the first {MOST_OBJECTS:,} of its objects were checked"
        except ForbiddenError:
            obstacle = f"{installer.account} may not list its objects until the grant is applied again"
        except (BusyError, NotFoundError, RejectedError):  # the server's words could quote an object
            obstacle = f"the API server could not list its objects as {version}"
    if harmed:
        details = [f"{name}: {harm}" for name in sorted(harmed) for harm in harmed[name]]
        yield _finding(live, f"would invalidate, or drop fields of: {_summary(sorted(harmed))}", details)
    if obstacle:
        yield _finding(live, f"gets stricter, and {obstacle}. A person must decide whether that is safe.")


def _harms(resource: Manifest, steps: list[CrdChange]) -> list[str]:
    found = [f"in {step.version}, {fault}" for step in steps for fault in new_faults(resource, step.before, step.after)]
    return _cut(found, MOST_FAULTS)


def _schemas(crd: Manifest) -> dict[str, Schema]:
    """Of the versions that are in use."""
    in_use = (version for version in crd["spec"]["versions"] if version.get("served") or version.get("storage"))
    return {version["name"]: version["schema"]["openAPIV3Schema"] for version in in_use}


def _served(crd: Manifest) -> list[str]:
    return [version["name"] for version in crd["spec"]["versions"] if version.get("served")]


def _storage(crd: Manifest) -> str:
    return next((version["name"] for version in crd["spec"]["versions"] if version.get("storage")), "")


def _converts(crd: Manifest) -> bool:
    return bool(value_at(crd, ("spec", "conversion", "strategy")) == "Webhook")


def _summary(items: list[str]) -> str:
    return f"{'; '.join(_cut(items, IN_SUMMARY))}."


def _cut(items: list[str], most: int) -> list[str]:
    return [*items[:most], f"and {len(items) - most:,} more"] if len(items) > most else items


def _finding(crd: Manifest, message: str, details: Iterable[str] = (), *, blocks: bool = True) -> Finding:
    name, kept = crd["metadata"]["name"], tuple(_cut(list(details), MOST_DETAILS))
    return Finding(Reason.UNSAFE_CRD_CHANGE.value, name, f"The CRD {name} {message}", blocks, kept)
