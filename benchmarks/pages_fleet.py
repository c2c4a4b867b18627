"""Fills an empty database with a fleet that has run for 90 days: `python -m benchmarks.pages_fleet EXTENSIONS FILE`.

The file gets the headers with which an administrator and a member of one team sign in.
"""

# ruff: noqa: E402 (models need django.setup(), and the SQL is made of constants)

import hashlib
import io
import json
import sys
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import django

django.setup()

from django.contrib.auth.models import Group, User
from django.db import connection
from django.db.models import OuterRef
from django.test import Client
from django.utils import timezone

from controlplane.roles.schema import migrate
from extensions import models
from extensions.actions.catalogs import register_catalog
from extensions.actions.tokens import create_token
from extensions.events.counting import count_events
from extensions.ingest.refreshes import refresh
from extensions.models import Decision, Reason, State
from tests.support.catalogs import fbc, json_lines

CLUSTERS = 4
TEAMS = 5
EXTENSIONS_PER_PACKAGE = 10
EVENTS_EACH = 500
AUDITS_EACH = 10
VERSIONS = ("1.0.0", "1.1.0", "1.2.0")
KINDS = ("Deployment", "Service", "ConfigMap", "Role", "RoleBinding")
OBJECTS_PER_KIND = 3
STANDINGS = (
    *[(State.READY, Reason.HEALTHY)] * 13,
    (State.INSTALLING, Reason.ROLLING_OUT),
    (State.NEEDS_APPROVAL, Reason.AWAITING_APPROVAL),
    (State.NEEDS_PERMISSIONS, Reason.PERMISSIONS_MISSING),
    (State.DEGRADED, Reason.UNHEALTHY),
    (State.DEGRADED, Reason.DRIFTED),
    (State.BLOCKED, Reason.OWNERSHIP_CONFLICT),
)  # a prime number of them, so that each team and each cluster gets its share
RULES = [
    {"apiGroups": [""], "resources": [f"{kind.lower()}s"], "verbs": ["get", "patch"], "namespace": "", "purpose": "x"}
    for kind in KINDS * 2
]

# Extensions take turns, so the history of each is spread over the whole table.
HISTORY = """
    FROM generate_series(0, %(rows)s - 1) n
    JOIN (
        SELECT e.id - 1 AS turn, e.name, c.name AS cluster, e.service_account_id AS account
        FROM extensions_extension e JOIN extensions_cluster c ON c.id = e.cluster_id
    ) e ON e.turn = n %% %(extensions)s,
    LATERAL (SELECT now() - interval '90 days' * (1 - n::float / %(rows)s) AS moment, abs(hashint4(n) %% 10) AS sort) _
"""
EVENTS = """
    INSERT INTO extensions_event (
        created_at, last_seen_at, cluster, extension, account_id, uid, kind, name, reason, type, message, actor,
        evidence, changes, count, team_ids
    )
    SELECT moment, moment, cluster, name, account, md5(n::text)::uuid, 'Extension', name,
        (ARRAY['Updated', 'Unhealthy', 'Drifted', 'Repaired', 'Applied'])[least(sort, 4) + 1],
        CASE WHEN sort IN (1, 2) THEN 'Warning' ELSE 'Normal' END,
        'Deployment ' || name || '/controller-manager has ' || sort || ' of 9 replicas ready at revision ' || n %% 97,
        CASE WHEN sort = 0 THEN 'person-' || n %% 23 ELSE '' END, sort = 0, '{}', 1, '{}'
"""
AUDITS = """
    INSERT INTO extensions_audit (
        created_at, cluster, extension, account_id, service_account, revision, digest, required, missing
    )
    SELECT moment, cluster, name, account, name || '/installer', 1, md5(n::text), %(rules)s::jsonb,
        CASE WHEN sort < 3 THEN %(rules)s::jsonb ELSE '[]' END
"""


def fill(size: int) -> dict[str, dict[str, str]]:
    administrator, member = User.objects.create_superuser("administrator"), User.objects.create_user("member")
    teams = Group.objects.bulk_create(Group(name=f"team-{n}") for n in range(TEAMS))
    member.groups.add(teams[0])
    packages = [f"package-{n}" for n in range(max(size // EXTENSIONS_PER_PACKAGE, 10))]
    catalog = json_lines(document for package in packages for document in fbc(package, *VERSIONS))
    refresh(register_catalog(administrator, name="shop", file=io.BytesIO(catalog.encode()), filename="c.json").pk)
    extensions = _extensions(_accounts(size, teams), packages)
    _revisions(extensions)
    _objects(extensions)
    _history(size)
    return {person.username: _headers(person) for person in (administrator, member)}


def _create(rows: Any) -> list[Any]:
    rows = list(rows)
    created: list[Any] = type(rows[0]).objects.bulk_create(rows, batch_size=1000)
    return created


def _digest(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def _accounts(size: int, teams: list[Group]) -> list[models.ServiceAccount]:
    """Each extension has a namespace and an installer of its own, which is the most that there can be."""
    clusters = _create(models.Cluster(name=f"cluster-{n}", event_placement="off") for n in range(CLUSTERS))
    homes = _create(models.TargetNamespace(cluster=clusters[n % CLUSTERS], name=f"app-{n:04}") for n in range(size))
    accounts = _create(models.ServiceAccount(cluster=ns.cluster, namespace=ns.name, name="installer") for ns in homes)
    of_team, of_home = models.ServiceAccount.teams.through, models.ServiceAccount.namespaces.through
    _create(of_team(serviceaccount=account, group=teams[n % TEAMS]) for n, account in enumerate(accounts))
    _create(of_home(serviceaccount=account, targetnamespace=homes[n]) for n, account in enumerate(accounts))
    surveys = _create(
        models.Survey(account=one, cluster=one.cluster.name, service_account=str(one), held=RULES, needed=RULES)
        for one in accounts
    )
    _create(models.AccountReview(account=survey.account, survey=survey) for survey in surveys)
    return accounts


def _extensions(accounts: list[models.ServiceAccount], packages: list[str]) -> list[models.Extension]:
    bundles = _create(
        models.Bundle(digest=_digest(name), package=name, version=VERSIONS[-1], description="An operator. " * 100)
        for name in packages
    )
    extensions = []
    for n, account in enumerate(accounts):
        bundle, (state, reason) = bundles[n * len(bundles) // len(accounts)], STANDINGS[n % len(STANDINGS)]
        extensions.append(
            models.Extension(
                cluster=account.cluster,
                name=account.namespace,
                namespace=account.namespace,
                service_account=account,
                source={"package": bundle.package},
                drift={},
                bundle=bundle,
                catalog="shop",
                state=state,
                reason=reason,
                message=f"{bundle} is {state}.",
                conditions=[{"type": kind, "status": "True", "reason": reason} for kind in ("Installed", "Healthy")],
            )
        )
    return _create(extensions)


def _revisions(extensions: list[models.Extension]) -> None:
    revisions = _create(
        models.Revision(
            extension=extension,
            number=number,
            package=extension.package,
            version=version,
            catalog="shop",
            digest=_digest(f"{extension}{version}"),
            bundle_digest=_digest(f"{extension.package}{version}"),
            service_account=str(extension.service_account),
            permissions_added=RULES[:2],
            decision=Decision.APPROVED,
        )
        for extension in extensions
        for number, version in enumerate(VERSIONS, 1)
    )
    _create(models.RevisionContent(revision=revision, data=zlib.compress(b"[]")) for revision in revisions)
    newest = models.Revision.objects.filter(extension=OuterRef("pk")).values("pk")
    everyone = models.Extension.objects.all()
    waiting = everyone.filter(state=State.NEEDS_APPROVAL)
    running = ("target_revision", "applied_revision", "installed_revision")
    everyone.update(
        created_at=timezone.now() - timedelta(days=91), **dict.fromkeys(("proposed_revision", *running), newest[:1])
    )
    waiting.update(**dict.fromkeys(running, newest[1:2]))
    models.Revision.objects.filter(pk__in=waiting.values("proposed_revision")).update(decision=Decision.PENDING)


def _objects(extensions: list[models.Extension]) -> None:
    of_each_kind = "FROM extensions_extension, unnest(%s::text[]) kind"
    _execute(
        f"""INSERT INTO extensions_inventoryitem (
            extension_id, cluster_id, "group", kind, namespace, name, api_version, plural, applied_digest, uid,
            resource_version, fields_digest, verified_version, health, health_message, unstored_fields,
            sealed_predecessor, refusal
        ) SELECT id, cluster_id, '', kind, namespace, 'part-' || n, 'v1', lower(kind) || 's', md5(name), md5(kind),
            '1', md5(name), '1', 'Healthy', '', '[]', '', '{{}}' {of_each_kind}, generate_series(1, %s) n""",
        [list(KINDS), OBJECTS_PER_KIND],
    )
    _execute(
        f"""INSERT INTO extensions_observation (extension_id, "group", kind, namespace, method, why)
        SELECT id, '', kind, namespace, 'watch', '' {of_each_kind}""",
        [list(KINDS)],
    )
    _create(
        models.Drift(extension=one, kind=kind, name="part-1", deleted=True, ended_at=ended)
        for one in extensions
        for kind in KINDS[:2]
        for ended in [None if one.reason == Reason.DRIFTED else timezone.now()]
    )


def _history(size: int) -> None:
    with _indexed_afterwards("extensions_event"):
        _execute(f"{EVENTS}{HISTORY}", {"extensions": size, "rows": size * EVENTS_EACH})
    _execute(f"{AUDITS}{HISTORY}", {"extensions": size, "rows": size * AUDITS_EACH, "rules": json.dumps(RULES)})
    count_events()  # as the watcher does each hour
    _execute("VACUUM ANALYZE")  # as autovacuum would have


@contextmanager
def _indexed_afterwards(table: str) -> Iterator[None]:
    """Indexes and foreign keys take a fraction of the time when they are made at once."""
    indexes = _execute(
        "SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index "
        "WHERE indrelid = %s::regclass AND NOT indisprimary",
        [table],
    )
    keys = _execute(
        "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = %s::regclass AND contype = 'f'",
        [table],
    )
    for name, _ in indexes:
        _execute(f"DROP INDEX {name}")
    for name, _ in keys:
        _execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(_execute, (definition for _, definition in indexes)))
    for name, definition in keys:
        _execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _execute(statement: str, values: Any = None) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []


def _headers(person: User) -> dict[str, str]:
    browser = Client()
    browser.force_login(person)
    _, token = create_token(person, name="benchmark")
    return {"Cookie": f"sessionid={browser.cookies['sessionid'].value}", "Authorization": f"Bearer {token}"}


if __name__ == "__main__":
    migrate()
    Path(sys.argv[2]).write_text(json.dumps(fill(int(sys.argv[1]))))
