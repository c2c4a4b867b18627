from django.contrib.postgres.indexes import GinIndex, OpClass
from django.contrib.postgres.operations import AddIndexConcurrently, TrigramExtension
from django.db import migrations
from django.db.models.functions import Upper


class Migration(migrations.Migration):
    atomic = False  # a long history takes minutes, in which events must still be written

    dependencies = [("extensions", "0018_speed")]

    operations = [
        TrigramExtension(),
        # What an interrupted attempt has left.
        migrations.RunSQL("DROP INDEX CONCURRENTLY IF EXISTS event_search", migrations.RunSQL.noop),
        AddIndexConcurrently(
            model_name="event",
            index=GinIndex(
                *(OpClass(Upper(field), "gin_trgm_ops") for field in ("name", "cluster", "reason", "message", "actor")),
                name="event_search",
                gin_pending_list_limit=256,
            ),
        ),
    ]
