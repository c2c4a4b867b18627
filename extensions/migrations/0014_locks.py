from django.db import migrations, models

import extensions.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("extensions", "0013_chart_inputs"),
    ]

    operations = [
        migrations.AddField(
            model_name="extension",
            name="free_paths",
            field=models.JSONField(blank=True, db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="extension",
            name="lock_report",
            field=extensions.models.fields.ForeignJSONField(
                blank=True, db_default={}, default=dict, help_text="What was last seen of its lock."
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="locked",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="serviceaccount",
            name="requires_lock",
            field=models.BooleanField(db_default=False, default=False, help_text="Its extensions must be locked."),
        ),
        migrations.AddField(
            model_name="survey",
            name="theft",
            field=extensions.models.fields.ForeignJSONField(
                blank=True,
                db_default={},
                default=dict,
                help_text="What a thief could do: `now`, `unlocked` and `locked`.",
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
                    ("OutOfBounds", "Out Of Bounds"),
                    ("AwaitingApproval", "Awaiting Approval"),
                    ("RevisionRejected", "Revision Rejected"),
                    ("Pinned", "Pinned"),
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
