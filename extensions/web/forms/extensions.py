"""An extension's declaration as a form. A new field of the declaration needs only a field of the same name."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from extensions.actions.declarations import SCHEMA
from extensions.models import Approval, Bundle, Cluster, Detection, Extension, ServiceAccount, UninstallPolicy
from extensions.web.forms.bundles import ARCHIVE_HELP
from extensions.web.forms.fields import NamesField, YAMLField, name_input, offer_owning_team
from extensions.web.tags import short_digest

CONFIG_EXAMPLE = "deploymentConfig:\n  nodeSelector:\n    kubernetes.io/os: linux"
CONFIG_HELP = (
    "Changes to the rendered objects, as YAML. The keys are deploymentConfig, commonLabels, commonAnnotations, "
    "imagePullSecrets, patches, imageMirrors, omitKinds, omitUnservedKinds, aggregatedRoles and certificateProvider."
)
IGNORE_EXAMPLE = "- kind: Deployment\n  name: widgets-operator\n  paths: [/spec/replicas]"
DRIFT = SCHEMA["properties"]["drift"]["properties"]


def clusters_to_install_on(user: User) -> QuerySet[Cluster]:
    with_accounts = ServiceAccount.objects.usable_by(user).values("cluster")
    return Cluster.objects.filter(Q(pk__in=Cluster.objects.administered_by(user)) | Q(pk__in=with_accounts))


class BundleField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Bundle) -> str:
        return f"{obj} ({short_digest(obj.digest)})"


class DeclarationForm(forms.Form):
    seldom_needed = ("config", "approval", *DRIFT, "uninstall")

    bundle = forms.Field()
    file = forms.FileField(label="Or upload one", required=False, help_text=ARCHIVE_HELP)
    team = forms.Field()
    namespace = forms.CharField(widget=name_input("namespaces"), help_text="Where the operator runs. It cannot change.")
    service_account = forms.CharField(
        widget=name_input("accounts"),
        help_text="The installer that Leastwise acts as: a name in that namespace, or namespace/name.",
    )
    watch_namespaces = NamesField(
        required=False,
        widget=name_input("namespaces"),
        help_text="Where the operator works. With none: everywhere if it can, else in its own namespace. "
        "Plain manifests have no install modes, so leave it empty for those.",
    )
    config = YAMLField(dict, label="Config", example=CONFIG_EXAMPLE, help_text=CONFIG_HELP)
    approval = forms.ChoiceField(
        label="Wait for approval",
        choices=Approval.choices,
        initial=Approval.NEW_PERMISSIONS,
        required=False,
        help_text="When a new revision waits for an approver. A team member cannot go below the account's floor.",
    )
    detect = forms.ChoiceField(
        label="Drift detection",
        choices=Detection.choices,
        required=False,
        help_text="Drift is a change that someone else makes to the objects. Only watching adds rights to the grant.",
    )
    repair = forms.TypedChoiceField(
        label="On drift",
        choices=[(True, "Repair it"), (False, "Only report it")],
        coerce=lambda choice: choice == "True",
        required=False,
    )
    interval = forms.IntegerField(
        label="Poll interval",
        min_value=DRIFT["interval"]["minimum"],
        max_value=DRIFT["interval"]["maximum"],
        initial=DRIFT["interval"]["default"],
        required=False,
        help_text=DRIFT["interval"]["description"],
    )
    ignore = YAMLField(
        list,
        label="Ignore rules",
        example=IGNORE_EXAMPLE,
        help_text="A YAML list. Each rule has a kind, and optionally a group, namespace, name and paths as the Drift "
        "tab shows them. With no paths, the whole object is ignored.",
    )
    uninstall = forms.ChoiceField(label="On uninstall", choices=UninstallPolicy.choices)

    def __init__(self, *, user: User, **options: Any) -> None:
        super().__init__(**options)
        bundles = Bundle.objects.visible_to(user).only("package", "version", "digest")
        self.fields["bundle"] = BundleField(
            bundles, to_field_name="digest", required=False, empty_label="Choose a bundle"
        )
        offer_owning_team(self, user)

    def clean(self) -> None:
        if not (
            self.cleaned_data.get("bundle") or self.cleaned_data.get("file") or self.errors.keys() & {"bundle", "file"}
        ):
            raise ValidationError({"bundle": "Choose a bundle, or upload one."})

    def declaration(self, bundle: Bundle) -> dict[str, Any]:
        declared = {field: value for field, value in self.cleaned_data.items() if field in SCHEMA["properties"]}
        if not declared["approval"]:
            del declared["approval"]
        drift = {field: self.cleaned_data[field] for field in DRIFT if self.cleaned_data[field] not in ("", None)}
        return declared | {"source": {"bundle": bundle.digest}, "drift": drift}


class InstallForm(DeclarationForm):
    cluster = forms.Field()
    name = forms.CharField(required=False, widget=name_input(), help_text="Leave it empty to use the package's name.")

    field_order = ("cluster", "bundle", "file", "team", "name")

    def __init__(self, *, user: User, **options: Any) -> None:
        super().__init__(user=user, **options)
        refresh_suggestions = {"hx-get": "?", "hx-target": "#suggestions"}
        self.fields["cluster"] = forms.ModelChoiceField(
            clusters_to_install_on(user),
            to_field_name="name",
            empty_label=None,
            widget=forms.Select(refresh_suggestions),
        )


class EditForm(DeclarationForm):
    generation = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, *, extension: Extension, **options: Any) -> None:
        self.before = extension.declaration()
        initial = (
            self.before | extension.drift | {"bundle": extension.bundle.digest, "generation": extension.generation}
        )
        super().__init__(initial=initial, **options)
        self.fields["namespace"].disabled = True

    def patch(self, bundle: Bundle) -> dict[str, Any]:
        """What the form has no field for stays as it is."""
        after = self.declaration(bundle)
        return _difference({field: self.before[field] for field in after}, after)


class UninstallForm(forms.Form):
    policy = forms.ChoiceField(
        label="What happens on the cluster", choices=UninstallPolicy.choices, widget=forms.RadioSelect
    )


def _difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON merge patch that leads from one to the other. A removed key must be named, as null."""
    patch: dict[str, Any] = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        nested = isinstance(value, dict) and isinstance(before.get(key), dict)
        patch[key] = _difference(before[key], value) if nested else value
    return patch
