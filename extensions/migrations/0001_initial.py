import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import extensions.models.base
import extensions.models.fields
import extensions.models.sinks


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
        migrations.swappable_dependency(settings.KNOX_TOKEN_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Bundle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("digest", models.CharField(max_length=71, unique=True)),
                ("uploaded", models.BooleanField(default=False, editable=False)),
                ("format", models.TextField()),
                ("package", extensions.models.fields.ForeignTextField()),
                ("version", extensions.models.fields.ForeignTextField(blank=True)),
                ("display_name", extensions.models.fields.ForeignTextField(blank=True)),
                ("description", extensions.models.fields.ForeignTextField(blank=True)),
                ("install_modes", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                ("warnings", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                ("teams", models.ManyToManyField(blank=True, related_name="bundles", to="auth.group")),
            ],
            options={
                "ordering": ("package", "-created_at"),
            },
        ),
        migrations.CreateModel(
            name="Catalog",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("due_at", models.DateTimeField(blank=True, db_index=True, editable=False, null=True)),
                ("sent_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("lease", models.UUIDField(blank=True, editable=False, null=True)),
                ("leased_until", models.DateTimeField(blank=True, db_index=True, editable=False, null=True)),
                (
                    "stalled_at",
                    models.DateTimeField(
                        blank=True,
                        db_index=True,
                        editable=False,
                        help_text="Set if the last attempt was slow to fail.",
                        null=True,
                    ),
                ),
                ("failures", models.PositiveIntegerField(default=0, editable=False, help_text="In a row.")),
                (
                    "name",
                    models.CharField(max_length=63, unique=True, validators=[extensions.models.base.validate_label]),
                ),
                ("image", models.TextField(blank=True)),
                ("url", models.TextField(blank=True, help_text="Where catalogd serves it.")),
                ("filename", extensions.models.fields.ForeignTextField(blank=True, help_text="Of the upload.")),
                (
                    "priority",
                    models.IntegerField(
                        default=0, help_text="Of two catalogs that have a package, the higher one is used."
                    ),
                ),
                (
                    "poll_minutes",
                    models.PositiveIntegerField(
                        default=60,
                        help_text="With 0, it is read on request only.",
                        validators=[django.core.validators.MaxValueValidator(525600)],
                    ),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[("Pending", "Pending"), ("Ready", "Ready"), ("Stale", "Stale"), ("Failed", "Failed")],
                        default="Pending",
                    ),
                ),
                ("message", extensions.models.fields.ForeignTextField(blank=True)),
                (
                    "problems",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="What was left out, as `place` and `message`."
                    ),
                ),
                ("generation", models.PositiveIntegerField(default=0, help_text="Of the content in service.")),
                ("package_count", models.PositiveIntegerField(default=0)),
                (
                    "digest",
                    models.TextField(blank=True, help_text="Of the image, the download or the upload that was read."),
                ),
                (
                    "last_modified",
                    extensions.models.fields.ForeignTextField(blank=True, help_text="As catalogd gave it."),
                ),
                (
                    "refreshed_at",
                    models.DateTimeField(blank=True, help_text="When the content was last found current.", null=True),
                ),
            ],
            options={
                "ordering": ("-priority", "name"),
            },
        ),
        migrations.CreateModel(
            name="Cluster",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "name",
                    models.CharField(max_length=63, unique=True, validators=[extensions.models.base.validate_label]),
                ),
                (
                    "event_placement",
                    models.TextField(
                        choices=[
                            ("install-namespace", "In each extension's namespace, as its installer"),
                            ("controller", "In Leastwise's own namespace"),
                            ("default-namespace", "In the namespace default"),
                            ("off", "Nowhere"),
                        ],
                        default="install-namespace",
                        help_text="Where Kubernetes Events go.",
                    ),
                ),
                (
                    "watch_budget",
                    models.PositiveIntegerField(
                        default=3000, help_text="The most watches to hold open. Extensions beyond it are polled."
                    ),
                ),
                ("in_cluster", models.BooleanField(default=False)),
                ("server", models.TextField(blank=True)),
                ("authority", models.TextField(blank=True)),
                ("tls_server_name", models.TextField(blank=True)),
                ("sealed_credential", models.TextField(blank=True, editable=False)),
                (
                    "credential_expires_at",
                    models.DateTimeField(
                        blank=True,
                        editable=False,
                        help_text="When the credential runs out. Null if it does not say.",
                        null=True,
                    ),
                ),
                (
                    "credential_renews_at",
                    models.DateTimeField(
                        blank=True,
                        editable=False,
                        help_text="When it is next to be renewed. Null if it does not renew.",
                        null=True,
                    ),
                ),
                (
                    "credential_problem",
                    extensions.models.fields.ForeignTextField(
                        blank=True, editable=False, help_text="Why the last renewal failed."
                    ),
                ),
                ("credential_warned_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "identity",
                    extensions.models.fields.ForeignTextField(
                        blank=True, help_text="Who the API server takes Leastwise to be."
                    ),
                ),
                ("kubernetes_version", extensions.models.fields.ForeignTextField(blank=True)),
                (
                    "retry_at",
                    models.DateTimeField(
                        blank=True,
                        editable=False,
                        help_text="Set while it is slow or silent. No pass is sent before.",
                        null=True,
                    ),
                ),
                (
                    "administrators",
                    models.ManyToManyField(blank=True, related_name="administered_clusters", to="auth.group"),
                ),
            ],
            options={
                "ordering": ("name",),
                "permissions": (("read_everything", "Can read everything, as an auditor"),),
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("watcher", models.UUIDField(primary_key=True, serialize=False)),
                ("alive_until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("created_by", models.TextField(blank=True)),
                ("digest", models.CharField(max_length=71)),
                ("bundle_digest", models.CharField(max_length=71)),
                ("package", extensions.models.fields.ForeignTextField()),
                ("version", extensions.models.fields.ForeignTextField(blank=True)),
                ("install_mode", models.TextField(blank=True)),
                ("warnings", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                (
                    "resources",
                    extensions.models.fields.ForeignJSONField(
                        default=list, help_text="The plural and scope of each kind, as they were rendered."
                    ),
                ),
                ("image", models.TextField(blank=True, help_text="The bundle image, by digest.")),
                ("catalog", models.TextField(blank=True)),
                (
                    "requirements",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="Its dependencies, as OLM properties."
                    ),
                ),
                ("provided_apis", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                ("service_account", models.TextField()),
                ("rollback_of", models.PositiveIntegerField(blank=True, null=True)),
                ("permissions_added", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                ("permissions_removed", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                ("authors", models.JSONField(blank=True, default=list)),
                (
                    "waits_because",
                    models.JSONField(blank=True, default=list, help_text="Empty where it needed no approval."),
                ),
                (
                    "decision",
                    models.TextField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("superseded", "Superseded"),
                        ],
                        default="pending",
                    ),
                ),
                ("decided_by", models.TextField(blank=True)),
                ("decided_at", models.DateTimeField(blank=True, null=True)),
                ("note", extensions.models.fields.ForeignTextField(blank=True)),
                ("findings", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                (
                    "waivers",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=dict, help_text="By a finding's id: who waived it, when and why."
                    ),
                ),
                ("installed_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ("-number",),
            },
        ),
        migrations.CreateModel(
            name="BundleArchive",
            fields=[
                (
                    "bundle",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="archive",
                        serialize=False,
                        to="extensions.bundle",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="CatalogUpload",
            fields=[
                (
                    "catalog",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="upload",
                        serialize=False,
                        to="extensions.catalog",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="ClusterLease",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="watch_lease",
                        serialize=False,
                        to="extensions.cluster",
                    ),
                ),
                ("watcher", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="ServiceAccount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("namespace", models.CharField(max_length=63, validators=[extensions.models.base.validate_label])),
                ("name", models.CharField(max_length=253, validators=[extensions.models.base.validate_subdomain])),
                (
                    "cluster_wide",
                    models.BooleanField(default=True, help_text="Whether its extensions may get cluster-wide rights."),
                ),
                (
                    "packages",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=253),
                        blank=True,
                        default=list,
                        help_text="What it may install. With none, anything.",
                        size=None,
                    ),
                ),
                (
                    "approval_floor",
                    models.TextField(
                        choices=[
                            ("never", "Never"),
                            ("new-permissions", "When it gains a right"),
                            ("always", "Always"),
                        ],
                        default="new-permissions",
                        help_text="The laxest policy that a member may choose.",
                    ),
                ),
                (
                    "requires_second_person",
                    models.BooleanField(default=False, help_text="Nobody may approve their own change."),
                ),
                (
                    "trusts_teams",
                    models.BooleanField(
                        default=False,
                        help_text="Members' new code and configuration need no approval, unless they gain a right.",
                    ),
                ),
                ("uid", models.TextField(blank=True, editable=False)),
                ("replacement_uid", models.TextField(blank=True, editable=False)),
                (
                    "approvers",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Who may approve, besides administrators.",
                        related_name="approved_accounts",
                        to="auth.group",
                    ),
                ),
                (
                    "teams",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Who may use it, besides administrators.",
                        related_name="service_accounts",
                        to="auth.group",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="service_accounts",
                        to="extensions.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ("namespace", "name"),
            },
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "failures",
                    models.PositiveIntegerField(default=0, help_text="How many attempts in a row have failed."),
                ),
                ("retry_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("lease", models.UUIDField(blank=True, null=True)),
                ("leased_until", models.DateTimeField(blank=True, null=True)),
                (
                    "cluster",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="extensions.cluster",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cluster", models.TextField(blank=True)),
                ("extension", models.TextField(blank=True)),
                ("uid", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("kind", models.TextField()),
                ("name", extensions.models.fields.ForeignTextField()),
                ("reason", models.TextField()),
                ("type", models.TextField(choices=[("Normal", "Normal"), ("Warning", "Warning")], default="Normal")),
                ("message", extensions.models.fields.ForeignTextField()),
                ("actor", models.TextField(blank=True, help_text="The person who acted. Empty where Leastwise did.")),
                (
                    "changes",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=dict, help_text="Each changed field, with `from` and `to`."
                    ),
                ),
                (
                    "count",
                    models.PositiveIntegerField(
                        default=1, help_text="How often it happened. Only Leastwise's own repeat."
                    ),
                ),
                ("last_seen_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "evidence",
                    models.BooleanField(
                        default=False, help_text="Kept for auditors: never folded, and retained longer."
                    ),
                ),
                (
                    "team_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.IntegerField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="extensions.serviceaccount",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ("-id",),
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "occurrence",
                    models.PositiveIntegerField(default=1, help_text="The event's count when this was queued."),
                ),
                (
                    "namespace",
                    models.TextField(blank=True, help_text="The extension's, kept since the extension may be deleted."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.TextField(
                        choices=[("Pending", "Pending"), ("Delivered", "Delivered"), ("Failed", "Failed")],
                        default="Pending",
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("last_attempt_at", models.DateTimeField(blank=True, null=True)),
                (
                    "last_status",
                    models.PositiveSmallIntegerField(blank=True, help_text="The HTTP status of the reply.", null=True),
                ),
                ("last_error", extensions.models.fields.ForeignTextField(blank=True)),
                ("next_attempt_at", models.DateTimeField(blank=True, default=django.utils.timezone.now, null=True)),
                (
                    "destination",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="extensions.destination",
                    ),
                ),
                (
                    "event",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="extensions.event"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "ordering": ("-id",),
            },
        ),
        migrations.CreateModel(
            name="EventProblem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("namespace", models.TextField(blank=True)),
                ("username", extensions.models.fields.ForeignTextField(help_text="Who tried to write.")),
                ("message", extensions.models.fields.ForeignTextField()),
                ("lacks_permission", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("last_seen_at", models.DateTimeField(auto_now=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="event_problems",
                        to="extensions.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ("namespace", "username"),
            },
        ),
        migrations.CreateModel(
            name="Extension",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("name", models.CharField(max_length=63, validators=[extensions.models.base.validate_label])),
                ("namespace", models.CharField(max_length=63)),
                ("source", models.JSONField(default=dict)),
                ("watch_namespaces", models.JSONField(blank=True, default=list)),
                ("config", models.JSONField(blank=True, default=dict)),
                ("drift", models.JSONField()),
                (
                    "approval",
                    models.TextField(
                        choices=[
                            ("never", "Never"),
                            ("new-permissions", "When it gains a right"),
                            ("always", "Always"),
                        ],
                        default="new-permissions",
                    ),
                ),
                ("maintenance_windows", models.JSONField(blank=True, default=list)),
                ("progress_deadline_minutes", models.PositiveIntegerField(default=10)),
                (
                    "uninstall",
                    models.TextField(
                        choices=[
                            ("keep-data", "Remove the operator; keep its CRDs and data"),
                            ("remove-all", "Remove the operator, its CRDs and all their resources"),
                            ("orphan", "Leave everything on the cluster"),
                        ],
                        default="keep-data",
                    ),
                ),
                ("generation", models.PositiveIntegerField(default=1)),
                ("changed_by", models.TextField(blank=True)),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
                (
                    "scrutiny",
                    models.JSONField(blank=True, default=dict, help_text="Who changed what since the last approval."),
                ),
                ("pinned_to_previous", models.BooleanField(default=False)),
                (
                    "adopted_uids",
                    models.JSONField(blank=True, default=list, help_text="Live objects that it may take over."),
                ),
                ("paused_by", models.TextField(blank=True)),
                ("repair_requested", models.BooleanField(default=False)),
                ("image", models.TextField(blank=True, help_text="Where the bundle was pulled from, by digest.")),
                ("catalog", models.TextField(blank=True)),
                (
                    "resolution",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=dict, help_text="The version it is heading for, and why."
                    ),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("Pending", "Pending"),
                            ("NeedsApproval", "Needs approval"),
                            ("NeedsPermissions", "Needs permissions"),
                            ("Installing", "Installing"),
                            ("Ready", "Ready"),
                            ("Degraded", "Degraded"),
                            ("Blocked", "Blocked"),
                            ("Paused", "Paused"),
                            ("Uninstalling", "Uninstalling"),
                        ],
                        default="Pending",
                    ),
                ),
                (
                    "reason",
                    models.TextField(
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
                            ("KindNotServed", "Kind Not Served"),
                            ("ClusterUnsuitable", "Cluster Unsuitable"),
                            ("ClusterUnreachable", "Cluster Unreachable"),
                            ("CredentialRejected", "Credential Rejected"),
                            ("ImpersonationDenied", "Impersonation Denied"),
                            ("PermissionsMissing", "Permissions Missing"),
                            ("NamespaceMissing", "Namespace Missing"),
                            ("AccountMissing", "Account Missing"),
                            ("AccountDeleted", "Account Deleted"),
                            ("AccountReplaced", "Account Replaced"),
                            ("OwnershipConflict", "Ownership Conflict"),
                            ("ApplyRejected", "Apply Rejected"),
                            ("RollingOut", "Rolling Out"),
                            ("RolloutStuck", "Rollout Stuck"),
                            ("PruneBlocked", "Prune Blocked"),
                            ("Healthy", "Healthy"),
                            ("Unhealthy", "Unhealthy"),
                            ("Drifted", "Drifted"),
                            ("Contested", "Contested"),
                            ("Paused", "Paused"),
                            ("Frozen", "Frozen"),
                            ("Removing", "Removing"),
                            ("UninstallBlocked", "Uninstall Blocked"),
                            ("InternalError", "Internal Error"),
                        ],
                        default="Queued",
                    ),
                ),
                ("message", extensions.models.fields.ForeignTextField(blank=True)),
                ("conditions", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                ("reason_since", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("reconciled_at", models.DateTimeField(blank=True, null=True)),
                ("observed_generation", models.PositiveIntegerField(default=0)),
                ("planned_generation", models.PositiveIntegerField(default=0)),
                ("applied_at", models.DateTimeField(blank=True, null=True)),
                (
                    "inventory_version",
                    models.PositiveIntegerField(default=0, help_text="Tells the watcher that objects came or went."),
                ),
                ("due_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("sent_at", models.DateTimeField(blank=True, db_index=True, null=True)),
                ("sighted_at", models.DateTimeField(blank=True, help_text="When a watch last woke it.", null=True)),
                (
                    "request_id",
                    models.TextField(blank=True, help_text="The request that made it due, for the logs of its pass."),
                ),
                ("lease", models.UUIDField(blank=True, null=True)),
                ("leased_until", models.DateTimeField(blank=True, db_index=True, null=True)),
                (
                    "bundle",
                    models.ForeignKey(
                        blank=True,
                        help_text="What the source stands for.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="extensions",
                        to="extensions.bundle",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="extensions", to="extensions.cluster"
                    ),
                ),
                (
                    "service_account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="extensions",
                        to="extensions.serviceaccount",
                    ),
                ),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.CreateModel(
            name="Drift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", models.TextField(blank=True)),
                ("kind", models.TextField()),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("deleted", models.BooleanField(default=False)),
                (
                    "changes",
                    extensions.models.fields.ForeignJSONField(
                        default=list, help_text="Each `path`, as declared (`from`) and as found (`to`)."
                    ),
                ),
                (
                    "managers",
                    extensions.models.fields.ForeignJSONField(
                        default=list, help_text="The tools that made the changes, where Kubernetes tells."
                    ),
                ),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
                (
                    "repaired",
                    models.BooleanField(
                        default=False, help_text="False where it lasts, or where someone else ended it."
                    ),
                ),
                (
                    "extension",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drifts", to="extensions.extension"
                    ),
                ),
            ],
            options={
                "ordering": ("-id",),
            },
        ),
        migrations.CreateModel(
            name="Freeze",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "note",
                    extensions.models.fields.ForeignTextField(
                        blank=True, validators=[django.core.validators.MaxLengthValidator(500)]
                    ),
                ),
                ("created_by", models.TextField()),
                (
                    "cluster",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="freezes",
                        to="extensions.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ("-id",),
            },
        ),
        migrations.CreateModel(
            name="InlineBundle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveIntegerField()),
                ("package", extensions.models.fields.ForeignTextField()),
                ("entry", extensions.models.fields.ForeignTextField()),
                ("data", models.BinaryField()),
                (
                    "catalog",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="inline_bundles",
                        to="extensions.catalog",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="InventoryItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", models.TextField(blank=True)),
                ("kind", models.TextField()),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("api_version", models.TextField()),
                ("plural", models.TextField()),
                ("applied_digest", models.TextField(blank=True)),
                ("uid", models.TextField(blank=True)),
                ("resource_version", models.TextField(blank=True)),
                ("fields_digest", models.TextField(blank=True)),
                (
                    "verified_version",
                    models.TextField(blank=True, help_text="The last version that was found to have no drift."),
                ),
                (
                    "health",
                    models.TextField(
                        choices=[
                            ("Pending", "Pending"),
                            ("Progressing", "Progressing"),
                            ("Healthy", "Healthy"),
                            ("Failing", "Failing"),
                        ],
                        default="Pending",
                    ),
                ),
                ("health_message", extensions.models.fields.ForeignTextField(blank=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="extensions.cluster"
                    ),
                ),
                (
                    "extension",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="inventory", to="extensions.extension"
                    ),
                ),
            ],
            options={
                "ordering": ("kind", "namespace", "name"),
            },
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", models.TextField(blank=True)),
                ("kind", models.TextField()),
                ("namespace", models.TextField(blank=True)),
                (
                    "method",
                    models.TextField(
                        choices=[
                            ("watch", "One watch for the kind"),
                            ("named", "A watch per object"),
                            ("poll", "Polling"),
                        ]
                    ),
                ),
                ("why", models.TextField(blank=True)),
                (
                    "extension",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="observations",
                        to="extensions.extension",
                    ),
                ),
            ],
            options={
                "ordering": ("kind", "namespace"),
            },
        ),
        migrations.CreateModel(
            name="Pull",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("due_at", models.DateTimeField(blank=True, db_index=True, editable=False, null=True)),
                ("sent_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("lease", models.UUIDField(blank=True, editable=False, null=True)),
                ("leased_until", models.DateTimeField(blank=True, db_index=True, editable=False, null=True)),
                (
                    "stalled_at",
                    models.DateTimeField(
                        blank=True,
                        db_index=True,
                        editable=False,
                        help_text="Set if the last attempt was slow to fail.",
                        null=True,
                    ),
                ),
                ("failures", models.PositiveIntegerField(default=0, editable=False, help_text="In a row.")),
                ("reference", models.TextField()),
                (
                    "credential_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), blank=True, size=None
                    ),
                ),
                ("pinned", models.TextField(blank=True, help_text="The reference by digest.")),
                (
                    "pulled_at",
                    models.DateTimeField(blank=True, help_text="When the last successful attempt began.", null=True),
                ),
                ("failed_at", models.DateTimeField(blank=True, null=True)),
                ("problem", extensions.models.fields.ForeignTextField(blank=True)),
                (
                    "bundle",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="extensions.bundle",
                    ),
                ),
                ("waiting", models.ManyToManyField(blank=True, related_name="+", to="extensions.extension")),
            ],
        ),
        migrations.CreateModel(
            name="RegistryCredential",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "name",
                    models.CharField(max_length=63, unique=True, validators=[extensions.models.base.validate_label]),
                ),
                (
                    "hosts",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, editable=False, help_text="All that is shown of the logins."
                    ),
                ),
                ("sealed_config", models.TextField(blank=True, editable=False)),
                (
                    "authority",
                    extensions.models.fields.ForeignTextField(
                        blank=True, help_text="A private certificate authority, in PEM."
                    ),
                ),
                (
                    "mirrors",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=dict, help_text="For each registry, where to look first."
                    ),
                ),
                (
                    "plain_http",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="Hosts that are reached without TLS."
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        help_text="It serves this team's accounts. With no team, it serves catalogs, and accounts that have none.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="registry_credentials",
                        to="auth.group",
                    ),
                ),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.CreateModel(
            name="RevisionContent",
            fields=[
                (
                    "revision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="extensions.revision",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="revision",
            name="extension",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="extensions.extension"
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="applied_revision",
            field=models.ForeignKey(
                blank=True,
                help_text="The last that was begun.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="extensions.revision",
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="installed_revision",
            field=models.ForeignKey(
                blank=True,
                help_text="The last that was ready.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="extensions.revision",
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="pinned_revision",
            field=models.ForeignKey(
                blank=True,
                help_text="Set by a rollback.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="extensions.revision",
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="proposed_revision",
            field=models.ForeignKey(
                blank=True,
                help_text="What the declaration gives.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="extensions.revision",
            ),
        ),
        migrations.AddField(
            model_name="extension",
            name="target_revision",
            field=models.ForeignKey(
                blank=True,
                help_text="The newest that may be applied.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="extensions.revision",
            ),
        ),
        migrations.CreateModel(
            name="PendingApproval",
            fields=[],
            options={
                "ordering": ("created_at",),
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("extensions.revision",),
        ),
        migrations.CreateModel(
            name="Sink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "name",
                    models.CharField(max_length=63, unique=True, validators=[extensions.models.base.validate_label]),
                ),
                (
                    "format",
                    models.TextField(
                        choices=[("cloudevents", "CloudEvents 1.0, signed"), ("slack", "Slack-compatible webhook")],
                        default="cloudevents",
                    ),
                ),
                (
                    "host",
                    models.TextField(
                        editable=False, help_text="All that is shown of the URL, which is often a credential."
                    ),
                ),
                ("sealed_address", models.TextField(editable=False)),
                (
                    "kinds",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, validators=[extensions.models.sinks.validate_names]
                    ),
                ),
                (
                    "reasons",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, validators=[extensions.models.sinks.validate_names]
                    ),
                ),
                (
                    "types",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, validators=[extensions.models.sinks.validate_types]
                    ),
                ),
                (
                    "clusters",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, validators=[extensions.models.sinks.validate_names]
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        help_text="It gets only what this team may see. With no team, it gets everything.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sinks",
                        to="auth.group",
                    ),
                ),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.AddField(
            model_name="destination",
            name="sink",
            field=models.OneToOneField(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="destination",
                to="extensions.sink",
            ),
        ),
        migrations.CreateModel(
            name="Survey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cluster", models.TextField(blank=True)),
                ("extension", models.TextField(blank=True)),
                ("service_account", models.TextField()),
                ("rights_digest", models.CharField(help_text="Of what the account held.", max_length=71)),
                ("digest", models.CharField(max_length=71)),
                (
                    "held",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="Without what every account has."
                    ),
                ),
                (
                    "needed",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="By all of its extensions together."
                    ),
                ),
                ("missing", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                (
                    "spare",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="Held, and needed by none of its extensions."
                    ),
                ),
                (
                    "operators",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=dict, help_text="What each extension's roles and bindings give."
                    ),
                ),
                ("risks", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                ("risk_rank", models.PositiveIntegerField(default=0, help_text="Higher is worse.")),
                ("amounts_to_admin", models.BooleanField(default=False)),
                (
                    "namespaces",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="Those that were read."
                    ),
                ),
                (
                    "caveats",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="Why the account may hold more than is shown."
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="extensions.serviceaccount",
                    ),
                ),
            ],
            options={
                "ordering": ("-id",),
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SignOff",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cluster", models.TextField(blank=True)),
                ("extension", models.TextField(blank=True)),
                ("service_account", models.TextField()),
                ("rights_digest", models.CharField(help_text="Of what the account held.", max_length=71)),
                ("verdict", models.TextField(choices=[("accepted", "Accepted"), ("flagged", "Flagged")])),
                ("note", extensions.models.fields.ForeignTextField(blank=True)),
                ("due_on", models.DateField(help_text="When the account is to be reviewed again.")),
                ("signed_by", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="extensions.serviceaccount",
                    ),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sign_offs", to="extensions.survey"
                    ),
                ),
            ],
            options={
                "verbose_name": "sign-off",
                "ordering": ("-id",),
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TargetNamespace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("name", models.CharField(max_length=63, validators=[extensions.models.base.validate_label])),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="namespaces", to="extensions.cluster"
                    ),
                ),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.AddField(
            model_name="serviceaccount",
            name="namespaces",
            field=models.ManyToManyField(
                blank=True,
                help_text="Where it may install. With none chosen, in every registered namespace.",
                related_name="service_accounts",
                to="extensions.targetnamespace",
            ),
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                ("name", models.CharField(max_length=100)),
                ("read_only", models.BooleanField(default=False)),
                ("last_used_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "key",
                    models.OneToOneField(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="token",
                        to=settings.KNOX_TOKEN_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ("-id",),
            },
        ),
        migrations.CreateModel(
            name="AccountReview",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="review",
                        serialize=False,
                        to="extensions.serviceaccount",
                    ),
                ),
                (
                    "surveyed_at",
                    models.DateTimeField(blank=True, help_text="When the survey was last found to hold.", null=True),
                ),
                (
                    "problem",
                    extensions.models.fields.ForeignTextField(
                        blank=True, help_text="Why the last attempt at a survey failed."
                    ),
                ),
                (
                    "spare_grants",
                    extensions.models.fields.ForeignJSONField(
                        blank=True,
                        default=list,
                        help_text="Each uninstalled `extension`, its grant's `objects`, and a `command`.",
                    ),
                ),
                ("due_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                ("leased_until", models.DateTimeField(blank=True, db_index=True, null=True)),
                (
                    "sign_off",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="extensions.signoff",
                    ),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="extensions.survey",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cluster", models.TextField(blank=True)),
                ("extension", models.TextField(blank=True)),
                ("service_account", models.TextField()),
                ("revision", models.PositiveIntegerField(blank=True, null=True)),
                ("digest", models.CharField(max_length=71)),
                ("required", extensions.models.fields.ForeignJSONField(default=list)),
                ("missing", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="extensions.serviceaccount",
                    ),
                ),
            ],
            options={
                "ordering": ("-id",),
                "abstract": False,
                "indexes": [
                    models.Index(fields=["extension", "-id"], name="audit_by_extension"),
                    models.Index(fields=["cluster", "-id"], name="audit_by_cluster"),
                    models.Index(fields=["created_at"], name="audit_by_time"),
                ],
            },
        ),
        migrations.CreateModel(
            name="CatalogPackage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveIntegerField()),
                ("name", extensions.models.fields.ForeignTextField(db_index=True)),
                ("content", extensions.models.fields.ForeignJSONField()),
                ("display_name", extensions.models.fields.ForeignTextField(blank=True)),
                ("summary", extensions.models.fields.ForeignTextField(blank=True)),
                ("provider", extensions.models.fields.ForeignTextField(blank=True)),
                ("categories", extensions.models.fields.ForeignJSONField(blank=True, default=list)),
                (
                    "latest_version",
                    extensions.models.fields.ForeignTextField(
                        blank=True, help_text="The highest in the default channel."
                    ),
                ),
                ("has_icon", models.BooleanField(default=False)),
                (
                    "provided_apis",
                    extensions.models.fields.ForeignJSONField(
                        blank=True, default=list, help_text="By any version, as group/version/kind."
                    ),
                ),
                (
                    "catalog",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="packages", to="extensions.catalog"
                    ),
                ),
            ],
            options={
                "ordering": ("name", "-catalog__priority", "catalog__name"),
                "indexes": [django.contrib.postgres.indexes.GinIndex(fields=["provided_apis"], name="packages_by_api")],
                "constraints": [
                    models.UniqueConstraint(fields=("catalog", "generation", "name"), name="one_package_per_name")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["extension", "-id"], name="event_by_extension"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["cluster", "-id"], name="event_by_cluster"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["created_at"], name="event_by_time"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["reason", "id"], name="event_by_reason"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["actor", "id"], name="event_by_actor"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(django.db.models.functions.text.Left("name", 100), models.F("id"), name="event_by_name"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(
                condition=models.Q(("team_ids", []), _negated=True), fields=["-id"], name="event_shared_with_teams"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state", "Pending")), fields=["destination", "next_attempt_at"], name="outbox"
            ),
        ),
        migrations.AddConstraint(
            model_name="eventproblem",
            constraint=models.UniqueConstraint(
                fields=("cluster", "namespace", "username"), name="one_event_problem_each"
            ),
        ),
        migrations.AddIndex(
            model_name="drift",
            index=models.Index(condition=models.Q(("ended_at", None)), fields=["extension"], name="lasting_drift"),
        ),
        migrations.AddConstraint(
            model_name="freeze",
            constraint=models.UniqueConstraint(fields=("cluster",), name="one_freeze_each", nulls_distinct=False),
        ),
        migrations.AddIndex(
            model_name="inlinebundle",
            index=models.Index(fields=["catalog", "generation", "package"], name="inline_bundles_by_package"),
        ),
        migrations.AddConstraint(
            model_name="inventoryitem",
            constraint=models.UniqueConstraint(
                fields=("cluster", "group", "kind", "namespace", "name"), name="one_owner_per_object"
            ),
        ),
        migrations.AddConstraint(
            model_name="observation",
            constraint=models.UniqueConstraint(
                fields=("extension", "group", "kind", "namespace"), name="one_observation_per_kind"
            ),
        ),
        migrations.AddConstraint(
            model_name="pull",
            constraint=models.UniqueConstraint(fields=("reference", "credential_ids"), name="one_pull_per_access"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("extension", "number"), name="one_revision_per_number"),
        ),
        migrations.AddIndex(
            model_name="extension",
            index=models.Index(fields=["name"], name="extension_by_name"),
        ),
        migrations.AddIndex(
            model_name="extension",
            index=models.Index(fields=["namespace"], name="extension_by_namespace"),
        ),
        migrations.AddIndex(
            model_name="extension",
            index=models.Index(fields=["state"], name="extension_by_state"),
        ),
        migrations.AddConstraint(
            model_name="extension",
            constraint=models.UniqueConstraint(fields=("cluster", "name"), name="one_extension_per_name"),
        ),
        migrations.AddConstraint(
            model_name="destination",
            constraint=models.CheckConstraint(
                condition=models.Q(("sink", None), ("cluster", None), _connector="XOR"), name="a_sink_or_a_cluster"
            ),
        ),
        migrations.AddIndex(
            model_name="targetnamespace",
            index=models.Index(fields=["name"], name="namespace_by_name"),
        ),
        migrations.AddConstraint(
            model_name="targetnamespace",
            constraint=models.UniqueConstraint(
                fields=("cluster", "name"),
                name="one_namespace_per_name",
                violation_error_message="This namespace is registered already.",
            ),
        ),
        migrations.AddIndex(
            model_name="serviceaccount",
            index=models.Index(fields=["namespace", "name"], name="account_by_name"),
        ),
        migrations.AddConstraint(
            model_name="serviceaccount",
            constraint=models.UniqueConstraint(
                fields=("cluster", "namespace", "name"),
                name="one_account_per_name",
                violation_error_message="This service account is registered already.",
            ),
        ),
    ]
