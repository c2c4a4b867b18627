"""Serving the icons that catalogs carry, which are strangers' files."""

import base64
import re

from django.http import HttpResponse
from django.shortcuts import redirect
from django.templatetags.static import static
from django.utils.cache import patch_cache_control

KEPT_SECONDS = 3600
XML_PROLOGUE = rb"(?:\s|<\?xml\s.*?\?>|<!--.*?-->|<!DOCTYPE\s+svg[^>\[]*(?:\[[^\]]*\]\s*)?>)*+"
# The content decides. The type that a catalog states is often wrong, and could be text/html.
SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/svg+xml": rb"(?:\xef\xbb\xbf)?" + XML_PROLOGUE + rb"<svg[\s>]",
}
SNIFFED_BYTES = 4096
# Opened by itself, an SVG is a document. This leaves it no script, request, form or origin.
INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; sandbox"


def icon_response(encoded: str) -> HttpResponse:
    """The image, or a stand-in for whatever is not one."""
    try:
        data = base64.b64decode(encoded + "==")
    except ValueError:
        data = b""
    if not (media_type := _media_type(data[:SNIFFED_BYTES])):
        return redirect(static("web/package.svg"))
    headers = {"Content-Security-Policy": INERT, "X-Content-Type-Options": "nosniff"}
    response = HttpResponse(data, content_type=media_type, headers=headers)
    patch_cache_control(response, private=True, max_age=KEPT_SECONDS)
    return response


def _media_type(start: bytes) -> str | None:
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)
