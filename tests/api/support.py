"""A client that signs in with a real token, and checks the shape of every error that it meets."""

import json

from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from extensions.actions.tokens import create_token
from extensions.api.errors import CODES
from extensions.kube.control_plane import ControlPlaneClient
from extensions.models import Delivery, Event, Extension
from extensions.planning.drafts import draft_revision
from extensions.planning.revisions import store_revision
from extensions.sources import choose_bundle

ROOT = "/api/v1/"
ACCOUNT = "clusters/lab/service-accounts/widgets/installer/"
EXTENSION = "clusters/lab/extensions/widgets/"


class Api:
    def __init__(self, secret):
        self.client = Client(headers={"Authorization": f"Bearer {secret}"} if secret else {}, enforce_csrf_checks=True)

    @classmethod
    def of(cls, user):
        return cls(create_token(user, name="tests")[1])

    def send(self, method, path, body=None, content_type="application/json", **headers):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"accept": "application/json", **headers}
        return checked(self.client.generic(method, ROOT + path, data, content_type, headers=headers))

    def call(self, status, method, path, body=None, **options):
        response = self.send(method, path, body, **options)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def get(self, path):
        return self.call(200, "GET", path)

    def rows(self, path):
        return self.get(path)["results"]

    def upload(self, status, archive, **fields):
        file = SimpleUploadedFile("widgets.tar.gz", archive)
        response = checked(self.client.post(f"{ROOT}bundles/", {"file": file, **fields}))
        assert response.status_code == status, response.content
        return response.json()


def checked(response):
    assert response.status_code < 500
    if response.status_code >= 400:
        error = response.json()
        assert error.keys() == {"code", "message", "fields"}
        assert error["code"] == CODES[response.status_code]
        assert error["message"]
        assert all(isinstance(problems, list) for problems in error["fields"].values())
    return response


def plan(name="widgets"):
    """Render an extension's next revision, as a pass would."""
    extension = Extension.objects.get(name=name)
    discovery = ControlPlaneClient(extension.cluster.endpoint()).discovery()
    extension.target_revision = store_revision(
        extension, draft_revision(extension, choose_bundle(extension), discovery)
    )
    extension.save()
    return extension


def stored():
    """Every row of Leastwise's tables, less the tokens, whose time of last use moves, and the evidence of denials."""
    models = apps.get_app_config("extensions").get_models(include_auto_created=True)
    tables = {model.__name__: model.objects.all() for model in models if model.__name__ != "Token"}
    tables["Event"] = Event.objects.exclude(reason="Denied")
    tables["Delivery"] = Delivery.objects.exclude(event__reason="Denied")
    return {name: list(rows.order_by("pk").values()) for name, rows in tables.items()}
