"""Seals the stored files and manifests. It commits as it goes, and a run that was cut short is simply repeated."""

# ruff: noqa: S608  # the names in its statements are those of `KEYS`

from django.db import migrations, models, transaction

from extensions.models.fields import seal_bytes

# Each model, and the column of its primary key.
KEYS = {
    "bundlearchive": "bundle_id",
    "catalogupload": "catalog_id",
    "inlinebundle": "id",
    "revisioncontent": "revision_id",
}
BATCH_ROWS = 100


def seal_all(apps, schema_editor):
    connection = schema_editor.connection
    with connection.cursor() as cursor:
        for model, key in KEYS.items():
            table = f"extensions_{model}"
            if "data" in {column.name for column in connection.introspection.get_table_description(cursor, table)}:
                seal_table(cursor, table, key)
            cursor.execute(f"VACUUM FULL {table}")  # a dropped column stays in the table's files until then


def seal_table(cursor, table, key):
    cursor.execute(f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS sealed_data text NOT NULL DEFAULT ''")
    seal_rows(cursor, table, key)
    with transaction.atomic(cursor.db.alias):
        cursor.execute(f"LOCK TABLE {table}")
        seal_rows(cursor, table, key)  # what a process of the former release has written meanwhile
        cursor.execute(f"ALTER TABLE {table} DROP COLUMN data, ALTER COLUMN sealed_data DROP DEFAULT")


def seal_rows(cursor, table, key):
    """A batch to a transaction, but one row in memory at a time, since a row may hold 256 MiB."""
    last = 0
    while True:
        with transaction.atomic(cursor.db.alias):
            unsealed = f"SELECT {key} FROM {table} WHERE sealed_data = '' AND {key} > %s ORDER BY 1 LIMIT %s FOR UPDATE"
            cursor.execute(unsealed, [last, BATCH_ROWS])
            if not (batch := cursor.fetchall()):
                return
            for (last,) in batch:
                cursor.execute(f"SELECT data FROM {table} WHERE {key} = %s", [last])
                sealed = seal_bytes(bytes(cursor.fetchone()[0]))
                cursor.execute(f"UPDATE {table} SET sealed_data = %s WHERE {key} = %s", [sealed, last])


class Migration(migrations.Migration):
    atomic = False

    dependencies = [
        ("extensions", "0009_charts"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.RunPython(seal_all)],
            state_operations=[
                migrations.RemoveField("bundlearchive", "data"),
                migrations.RemoveField("catalogupload", "data"),
                migrations.RemoveField("inlinebundle", "data"),
                migrations.RemoveField("revisioncontent", "unsealed"),
                migrations.RemoveField("revisioncontent", "sealed_data"),
                *(migrations.AddField(model, "sealed_data", models.TextField()) for model in KEYS),
            ],
        )
    ]
