"""An extension's source, as it is declared: an uploaded bundle, an image, or a package of a catalog."""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from extensions.actions.errors import blaming
from extensions.catalogs.ranges import parse_user_range
from extensions.models import Bundle, Extension
from extensions.registry.references import parse_reference

KINDS = ("bundle", "image", "package")
TEXT = {"type": "string", "minLength": 1, "maxLength": 253}
SOURCE_SCHEMA: dict[str, Any] = {
    "type": "object",
    "description": "One of `bundle`, `image` and `package`. The other fields go with `package`.",
    "additionalProperties": False,
    "properties": {
        "bundle": TEXT | {"description": "The digest of an uploaded bundle."},
        "image": TEXT | {"maxLength": 1000, "description": "A bundle image, by tag or digest."},
        "package": TEXT,
        "version": TEXT | {"maxLength": 64, "description": "A version, or a range such as `1.2.x`."},
        "channels": {"type": "array", "items": TEXT, "maxItems": 256, "description": "With none, the default one."},
        "catalog": TEXT | {"description": "With none, the catalog of the highest priority that has the package."},
        "upgrade_policy": {
            "type": "string",
            "enum": ["CatalogProvided", "SelfCertified"],
            "description": "`SelfCertified` may move to any version, an older one included.",
        },
    },
}


def assign_source(user: User, extension: Extension, source: Mapping[str, Any]) -> None:
    kinds = [kind for kind in KINDS if kind in source]
    if len(kinds) != 1:
        raise ValidationError({"source": "Give exactly one of bundle, image and package."})
    if kinds != ["package"] and (extra := sorted(source.keys() - kinds)):
        raise ValidationError({"source": f"{extra[0]} goes only with a package."})
    with blaming("source"):
        if "image" in source:
            parse_reference(source["image"])
        if "version" in source:
            parse_user_range(source["version"])
    if "bundle" in source:
        extension.bundle = _uploaded(user, source["bundle"])
    elif source.get("package", "") != extension.source.get("package"):
        extension.bundle = None  # a pass finds it
    extension.source = dict(source)
    if (package := extension.package) and not extension.service_account.may_install(package):
        raise ValidationError({"source": f"{extension.service_account} may not install the package {package}."})


def patched_source(source: Mapping[str, Any], patch: Any) -> Any:
    """A patch that names a kind of source clears the fields of any other kind."""
    if not isinstance(patch, dict) or not any(patch.get(kind) and kind not in source for kind in KINDS):
        return patch
    return dict.fromkeys(source) | patch


def _uploaded(user: User, digest: str) -> Bundle:
    if not (bundle := Bundle.objects.visible_to(user).filter(digest=digest).first()):
        raise ValidationError({"source": "No bundle of yours has this digest. Upload it first."})
    return bundle
