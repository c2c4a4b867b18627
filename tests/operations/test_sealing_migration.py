"""Bundles, catalogs and revisions that the first release stored in the clear are sealed by a migration."""

import os
import subprocess
import sys

import psycopg
import pytest

from extensions.models.fields import unseal_bytes
from tests.support import until

ROWS = 230  # more than two batches
TABLES = [f"extensions_{model}" for model in ("bundlearchive", "catalogupload", "inlinebundle", "revisioncontent")]
MIGRATE = [sys.executable, "-m", "django", "migrate", "--skip-checks"]
# The rows that these belong to play no part, so the references are not checked.
OLD_ROWS = f"""
    SET session_replication_role = replica;
    CREATE TEMPORARY VIEW planted AS SELECT n, ('planted-' || n)::bytea || '\\x00ff' FROM generate_series(1, {ROWS}) n;
    INSERT INTO extensions_bundlearchive (bundle_id, data) TABLE planted;
    INSERT INTO extensions_catalogupload (catalog_id, data) TABLE planted;
    INSERT INTO extensions_revisioncontent (revision_id, data) TABLE planted;
    INSERT INTO extensions_inlinebundle (id, data, catalog_id, generation, package, entry)
        SELECT *, 1, 1, '', '' FROM planted;
"""
WAITING = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
FILES = "SELECT pg_read_binary_file(pg_relation_filepath(%s))"


@pytest.fixture
def released(stores):
    """The address of a database as the first release left it."""
    server = os.environ["DATABASE_URL"]
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("CREATE DATABASE released")
        url = server.rpartition("/")[0] + "/released"
        subprocess.run([*MIGRATE, "extensions", "0001"], env=os.environ | {"DATABASE_URL": url}, check=True)
        yield url
        connection.execute("DROP DATABASE released WITH (FORCE)")


def test_a_migration_that_is_cut_short_goes_on_and_leaves_nothing_in_the_clear(released):
    env = os.environ | {"DATABASE_URL": released}
    with psycopg.connect(released, autocommit=True) as database:
        database.execute(OLD_ROWS)
        # It is held up, and then killed, in the second batch of the second table.
        database.execute("""
            CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
            CREATE TRIGGER hold BEFORE UPDATE ON extensions_catalogupload
                FOR EACH ROW WHEN (NEW.catalog_id = 150) EXECUTE FUNCTION hold();
            SELECT pg_advisory_lock(1)
        """)
        with subprocess.Popen([*MIGRATE, "extensions"], env=env) as migration:
            try:
                until(lambda: database.execute(WAITING).fetchone(), "the migration to reach that row", 120)
            finally:
                migration.kill()
        database.execute("SELECT pg_advisory_unlock(1)")
        assert database.execute("SELECT count(*) FROM extensions_catalogupload WHERE sealed_data > ''").fetchone()[0]

        subprocess.run([*MIGRATE, "extensions"], env=env, check=True)
        database.execute("CHECKPOINT")
        for table in TABLES:
            found = {unseal_bytes(sealed) for (sealed,) in database.execute(f"SELECT sealed_data FROM {table}")}
            assert found == {b"planted-%d\x00\xff" % number for number in range(1, ROWS + 1)}
            on_disk = database.execute(FILES, [table]).fetchone()[0]
            assert b"gAAAAA" in on_disk
            assert b"planted" not in on_disk
