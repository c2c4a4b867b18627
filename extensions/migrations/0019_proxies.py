from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("extensions", "0018_rollbacks"),
    ]

    operations = []
