"""Keeping other teams' names out of what an extension's own people read.

A status, a finding or an event is written once and read by all of the account's teams and approvers, and by their
sinks. So it may name only what every one of those teams could see anyway.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from django.contrib.auth.models import Group, User
from django.db.models import Q, QuerySet

from extensions.events.recording import record
from extensions.manifests.objects import ObjectKey
from extensions.manifests.paths import value_at
from extensions.models import Extension, Revision, ServiceAccount, TargetNamespace
from extensions.models.accounts import of_other_teams
from extensions.planning.findings import Finding
from extensions.rbac.needs import ADMISSION_GROUP

OTHER_EXTENSION = "another team's extension"
OTHER_GUARD = "(another team's)"
OTHER_NAMESPACE = "(another team's namespace)"
WHO_KNOWS = "The cluster's administrators find the names in its events."

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_EXTENSION = re.compile(rf"\bthe extension ({_LABEL})")
# As Leastwise and Kubernetes write them: NAMESPACE/NAME, SERVICE.NAMESPACE.svc, and in prose.
_NAMESPACED = (
    re.compile(rf"(?<![-\w./])({_LABEL})/(?!v\d+(?:(?:alpha|beta)\d+)?\b(?![-.]\w))[-\w.]*\w"),
    re.compile(rf"(?<![-\w.])(?:[-\w]+\.)+({_LABEL})\.svc\b"),
    re.compile(rf'\bnamespace "({_LABEL})"'),
)
# As admission names a webhook, its Service, a policy or a binding.
_GUARD = re.compile(r"""(webhook|service|[pP]olicy|binding) ["']([-\w.:]+)["']""")


def known_to(extension: Extension) -> QuerySet[ServiceAccount]:
    """The accounts of its cluster that all who may see this extension may see too."""
    accounts = ServiceAccount.objects.filter(cluster=extension.cluster_id)
    if not (own := extension.service_account_id):  # planned under an account that no team has yet
        return accounts
    readers = Group.objects.filter(Q(service_accounts=own) | Q(approved_accounts=own))
    for team in readers.exclude(administered_clusters=extension.cluster_id).distinct():
        accounts = accounts.filter(Q(pk__in=team.service_accounts.all()) | Q(pk__in=team.approved_accounts.all()))
    return accounts


def concealed(extension: Extension, text: str) -> str:
    """The text without other teams' extensions, and without what lies in their namespaces."""
    return _concealed(extension, [text])[text]


def discreet_findings(extension: Extension, findings: Iterable[Finding]) -> list[Finding]:
    findings = list(findings)
    shown = _concealed(extension, [text for finding in findings for text in (finding.message, *finding.details)])
    return [
        finding._replace(message=shown[finding.message], details=tuple(shown[detail] for detail in finding.details))
        for finding in findings
    ]


def findings_to_store(extension: Extension, revision: Revision, findings: list[Finding]) -> list[Finding]:
    """Without other teams' names, which go to the administrators when a finding is new."""
    discreet, stored = discreet_findings(extension, findings), {finding["id"] for finding in revision.findings}
    for whole, shown in zip(findings, discreet, strict=True):
        if whole != shown and shown.id not in stored:
            tell_administrators(extension, whole.check, "\n".join([whole.message, *whole.details[:100]]))
    return discreet


def tell_administrators(extension: Extension, reason: str, message: str) -> None:
    """An event of the cluster, which no team sees, and which is not written in the extension's namespace."""
    record(extension.cluster.subject, reason, f"{extension}: {message}", warning=True)


def as_dependent(extension: Extension) -> str:
    """`depends_on` goes by names, and a bundle's requirements by packages."""
    return extension.name if extension.depends_on else extension.package


def packages_for(user: User, extensions: Collection[Extension]) -> list[str]:
    """Their packages or names, as far as this person may see them."""
    visible = Extension.objects.visible_to(user).filter(pk__in=[extension.pk for extension in extensions])
    seen = set(visible.values_list("pk", flat=True))
    packages = sorted({as_dependent(extension) for extension in extensions if extension.pk in seen})
    return packages if len(seen) == len(extensions) else [*packages, OTHER_EXTENSION]


def _concealed(extension: Extension, texts: Collection[str]) -> dict[str, str]:
    whole = "\n".join(texts)
    extensions = _others_extensions(extension, set(_EXTENSION.findall(whole)))
    namespaces = others_namespaces(extension, {name for pattern in _NAMESPACED for name in pattern.findall(whole)})
    guards = _others_guards(extension, {name for _, name in _GUARD.findall(whole)})
    own = _own_objects(extension) if namespaces else set()

    def conceal(text: str) -> str:
        text = _GUARD.sub(lambda found: f"{found[1]} {OTHER_GUARD}" if found[2] in guards else found[0], text)
        text = _EXTENSION.sub(lambda found: OTHER_EXTENSION if found[1] in extensions else found[0], text)
        for pattern in _NAMESPACED:
            text = pattern.sub(
                lambda found: OTHER_NAMESPACE if found[1] in namespaces and found[0] not in own else found[0], text
            )
        return text

    return {text: conceal(text) for text in texts}


def _others_extensions(extension: Extension, names: set[str]) -> set[str]:
    if not names:
        return set()
    named = Extension.objects.filter(cluster=extension.cluster_id, name__in=names)
    return set(named.exclude(service_account__in=known_to(extension)).values_list("name", flat=True))


def _others_guards(extension: Extension, names: set[str]) -> set[str]:
    """If admission names one of another team's objects: the names in all of that extension's admission objects."""
    if not names:
        return set()
    guarding = Extension.objects.filter(cluster=extension.cluster_id, inventory__group=ADMISSION_GROUP)
    others = guarding.exclude(service_account__in=known_to(extension)).values("applied_revision")
    guards = (set(_guard_names(revision)) for revision in Revision.objects.filter(pk__in=others))
    return {name for theirs in guards if not theirs.isdisjoint(names) for name in theirs}


def _guard_names(revision: Revision) -> Iterator[str]:
    for manifest in revision.manifests:
        if (key := ObjectKey.of(manifest)).group == ADMISSION_GROUP:
            yield key.name
            for webhook in manifest.get("webhooks") or ():
                yield from (webhook["name"], str(value_at(webhook, ("clientConfig", "service", "name"))))


def _own_objects(extension: Extension) -> set[str]:
    """As NAMESPACE/NAME."""
    revisions = filter(None, {extension.target_revision, extension.applied_revision})
    keys = (ObjectKey.of(manifest) for revision in revisions for manifest in revision.manifests)
    return {f"{key.namespace}/{key.name}" for key in keys}


def others_namespaces(extension: Extension, names: set[str]) -> set[str]:
    if not (names := names - {extension.namespace, *extension.watch_namespaces}):
        return set()
    foreign = of_other_teams(ServiceAccount.objects.filter(cluster=extension.cluster_id), known_to(extension))
    named = TargetNamespace.objects.filter(cluster=extension.cluster_id, name__in=names)
    return set(named.filter(foreign).values_list("name", flat=True))
