from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("extensions", "0018_rollbacks"),
    ]

    operations = [
        migrations.AddField(
            model_name="cluster",
            name="proxy",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="The kubeconfig's `proxy-url`, without its login."
            ),
        ),
    ]
