"""A bundle that someone has uploaded."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User

from extensions.errors import InputError
from extensions.models import Bundle, Extension
from extensions.models.declaration import Property
from extensions.sources.base import TEXT, Choice, Source


class UploadSource(Source):
    title = "An uploaded bundle"
    properties = (Property("bundle", TEXT | {"description": "The digest of an uploaded bundle."}),)

    def bundle_at_hand(self, user: User, extension: Extension, declared: Mapping[str, Any]) -> Bundle:
        if not (bundle := Bundle.objects.visible_to(user).filter(digest=declared["bundle"]).first()):
            raise InputError("No bundle of yours has this digest. Upload it first.")
        return bundle

    def choose(self, extension: Extension) -> Choice:
        digest = extension.source["bundle"]
        at_hand = extension.bundle if extension.bundle and extension.bundle.digest == digest else None
        return Choice(at_hand or Bundle.objects.get(digest=digest))
