"""A set and a Git folder for the tests of every route."""

from extensions.actions.folders import register_folder
from extensions.actions.sets.declaring import declare_set


def add_set_and_folder(administrator, extension, team):
    """Both have the extension's name. It is a member whose cluster no longer matches, so it can be edited by hand."""
    template = {name: extension.declaration()[name] for name in ("namespace", "service_account", "source")}
    declaration = {"selector": "tier", "template": template, "team": team.name}
    extension_set, _ = declare_set(administrator, extension.name, declaration)
    extension_set.members.create(cluster=extension.cluster, extension=extension, wave=1, is_released=True)
    folder = register_folder(administrator, name=extension.name, url="https://127.0.0.1:1/addons.git", team=team)
    named = {"kind": "Extension", "metadata": {"name": extension.name}, "path": "fleet/all.yaml", "commit": "0" * 40}
    folder.records.create(model="extensions.extension", row_id=extension.pk, **named)
