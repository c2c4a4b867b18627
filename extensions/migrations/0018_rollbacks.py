import datetime

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("extensions", "0017_labels"),
    ]

    operations = [
        migrations.AddField(
            model_name="extension",
            name="depends_on",
            field=models.JSONField(blank=True, db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="extension",
            name="excused_time",
            field=models.DurationField(
                db_default=datetime.timedelta(0),
                default=datetime.timedelta,
                help_text="What the progress deadline leaves out, since then.",
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="hold_all_changes",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="extension",
            name="planned_kinds",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="A digest of the kinds that its dependencies shipped then.",
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="rollback_on_failure",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="revision",
            name="fallback",
            field=models.ForeignKey(
                blank=True,
                help_text="What took its place once it failed.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="extensions.revision",
            ),
        ),
        migrations.AlterField(
            model_name="extension",
            name="reason",
            field=models.TextField(
                choices=[
                    ("Queued", "Queued"),
                    ("SourcePending", "Source Pending"),
                    ("SourceUnavailable", "Source Unavailable"),
                    ("NoVersion", "No Version"),
                    ("DependencyMissing", "Dependency Missing"),
                    ("NeededByOthers", "Needed By Others"),
                    ("UnsafeCRDChange", "Unsafe Crd Change"),
                    ("InvalidBundle", "Invalid Bundle"),
                    ("ImageUnresolved", "Image Unresolved"),
                    ("SignatureUnverified", "Signature Unverified"),
                    ("OutOfBounds", "Out Of Bounds"),
                    ("AwaitingApproval", "Awaiting Approval"),
                    ("RevisionRejected", "Revision Rejected"),
                    ("Pinned", "Pinned"),
                    ("RolledBack", "Rolled Back"),
                    ("AwaitingDependencies", "Awaiting Dependencies"),
                    ("AwaitingWindow", "Awaiting Window"),
                    ("AwaitingTurn", "Awaiting Turn"),
                    ("KindNotServed", "Kind Not Served"),
                    ("ClusterUnsuitable", "Cluster Unsuitable"),
                    ("ClusterUnreachable", "Cluster Unreachable"),
                    ("CredentialRejected", "Credential Rejected"),
                    ("ImpersonationDenied", "Impersonation Denied"),
                    ("PermissionsMissing", "Permissions Missing"),
                    ("NamespaceMissing", "Namespace Missing"),
                    ("AccountMissing", "Account Missing"),
                    ("GrantOutdated", "Grant Outdated"),
                    ("LockMissing", "Lock Missing"),
                    ("LockImpossible", "Lock Impossible"),
                    ("LockRefused", "Lock Refused"),
                    ("AccountDeleted", "Account Deleted"),
                    ("AccountReplaced", "Account Replaced"),
                    ("OwnershipConflict", "Ownership Conflict"),
                    ("ApplyRejected", "Apply Rejected"),
                    ("WriteIgnored", "Write Ignored"),
                    ("HookRunning", "Hook Running"),
                    ("HookFailed", "Hook Failed"),
                    ("RollingOut", "Rolling Out"),
                    ("RolloutStuck", "Rollout Stuck"),
                    ("PruneBlocked", "Prune Blocked"),
                    ("Healthy", "Healthy"),
                    ("Unhealthy", "Unhealthy"),
                    ("Drifted", "Drifted"),
                    ("Contested", "Contested"),
                    ("RepairRefused", "Repair Refused"),
                    ("Paused", "Paused"),
                    ("Frozen", "Frozen"),
                    ("Removing", "Removing"),
                    ("UninstallBlocked", "Uninstall Blocked"),
                    ("InternalError", "Internal Error"),
                ],
                default="Queued",
            ),
        ),
    ]
