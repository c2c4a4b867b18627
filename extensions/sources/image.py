"""A bundle image, pulled with the registry credentials of the installer's teams."""

from collections.abc import Mapping
from typing import Any

from extensions.models import Bundle, Extension, RegistryCredential
from extensions.models.declaration import Property
from extensions.registry.references import parse_reference
from extensions.sources.base import TEXT, Choice, Source
from extensions.sources.pulls import pulled


class ImageSource(Source):
    title = "A bundle image"
    properties = (
        Property(
            "image",
            TEXT | {"maxLength": 1000, "description": "A bundle image, by tag or digest."},
            check=parse_reference,
            help="A registry+v1 bundle, by tag or digest.",
        ),
    )
    rereads_on_edit = True

    def choose(self, extension: Extension) -> Choice:
        if extension.bundle:  # each edit clears it, so a tag is read once for each, and judged as that person's change
            return Choice(extension.bundle, extension.image)
        return Choice(*bundle_of_image(extension.source["image"], extension))

    def is_exact(self, declared: Mapping[str, Any]) -> bool:
        return bool(parse_reference(declared["image"]).digest)

    def exact(self, declared: Mapping[str, Any], choice: Choice) -> dict[str, Any]:
        return {"image": choice.image}


def bundle_of_image(reference: str, extension: Extension) -> tuple[Bundle, str]:
    """The bundle, and its image by digest."""
    return pulled(reference, RegistryCredential.objects.for_account(extension.service_account), extension)
