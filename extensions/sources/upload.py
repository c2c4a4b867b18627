"""A bundle that someone has uploaded. A chart that lacks its dependencies is completed by a pull."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, cast

from django.contrib.auth.models import User

from extensions.bundles.helm import HELM
from extensions.bundles.helm.chart import Chart
from extensions.charts.dependencies import missing_dependencies
from extensions.errors import InputError
from extensions.models import Bundle, Extension, Reason, RegistryCredential
from extensions.models.declaration import Property
from extensions.models.status import Halt, listing
from extensions.sources.base import TEXT, Choice, Source
from extensions.sources.pulls import finished_pull


class UploadSource(Source):
    title = "An uploaded bundle"
    properties = (Property("bundle", TEXT | {"description": "The digest of an uploaded bundle."}),)

    def bundle_at_hand(self, user: User, extension: Extension, declared: Mapping[str, Any]) -> Bundle:
        if extension.bundle and declared == extension.source:
            return extension.bundle  # with any dependencies that were fetched for it
        if not (bundle := Bundle.objects.visible_to(user).filter(digest=declared["bundle"]).first()):
            raise InputError("No bundle of yours has this digest. Upload it first.")
        return bundle

    def choose(self, extension: Extension) -> Choice:
        digest, at_hand = extension.source["bundle"], extension.bundle
        upload = at_hand if at_hand and at_hand.digest == digest else Bundle.objects.filter(digest=digest).first()
        if upload and not _is_incomplete(upload):
            return Choice(upload)
        if at_hand and at_hand != upload:
            return Choice(at_hand)  # the completed chart, which needs nothing more of the upload
        if not upload:
            raise Halt(Reason.SOURCE_UNAVAILABLE, f"No bundle has the digest {digest}. Upload it again.")
        Bundle.objects.keep(upload)  # a plan's may be only in memory, where no worker finds it
        credentials = RegistryCredential.objects.for_account(extension.service_account)
        reference = f"What {upload} ({digest}) depends on"
        pull = finished_pull(reference, extension.source, credentials, extension, extension.updated_at, is_pinned=True)
        return Choice(cast(Bundle, pull.bundle))


def _is_incomplete(upload: Bundle) -> bool:
    if upload.format != HELM:
        return False
    try:
        return _stored_lacks_dependencies(upload.digest) if upload.pk else _lacks_dependencies(upload)
    except InputError as error:
        raise Halt(Reason.INVALID_BUNDLE, listing(error.problems)) from None


@lru_cache(maxsize=4096)
def _stored_lacks_dependencies(digest: str) -> bool:
    """Remembered, or every idle pass would unpack the bundle."""
    return _lacks_dependencies(Bundle.objects.get(digest=digest))


def _lacks_dependencies(chart: Bundle) -> bool:
    return bool(missing_dependencies(cast(Chart, chart.load()).files))
