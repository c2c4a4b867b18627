from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("extensions", "0017_labels"),
    ]

    operations = []
