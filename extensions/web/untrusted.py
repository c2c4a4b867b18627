"""Strangers' icons and Markdown, served so that they can run nothing and load nothing."""

import base64
import re

import nh3
from django.http import HttpResponse
from django.shortcuts import redirect
from django.templatetags.static import static
from django.utils.cache import patch_cache_control
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

ICON_KEPT_SECONDS = 3600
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

LONGEST_MARKDOWN = 100_000
HEADINGS = ("h3", "h4", "h5", "h6")  # the page has the first two levels
TAGS = {*HEADINGS, "p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "a", "ul", "ol", "li"}
TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
# Not relative links, which would lead to this dashboard's own pages.
OUTWARD = re.compile(r"https?://|mailto:", re.IGNORECASE)

_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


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
    patch_cache_control(response, private=True, max_age=ICON_KEPT_SECONDS)
    return response


def _media_type(start: bytes) -> str | None:
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, start, re.DOTALL)), None)


def as_html(text: str) -> SafeString:
    """Raw HTML stays text, and an image becomes its description."""
    tokens = _parser.parse(text[:LONGEST_MARKDOWN])
    _demote_headings(tokens)
    for token in tokens:
        token.children = token.children and [_without_image(child) for child in token.children]
    html = nh3.clean(
        _parser.renderer.render(tokens, _parser.options, {}),
        tags=TAGS | TABLE_TAGS,
        attributes={"a": {"href"}, "ol": {"start"}},
        attribute_filter=lambda _tag, name, value: value if name != "href" or OUTWARD.match(value) else None,
        link_rel="nofollow noopener noreferrer",
    )
    return SafeString(html)


def _demote_headings(tokens: list[Token]) -> None:
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    levels = sorted({token.tag for token in headings})
    for token in headings:
        token.tag = HEADINGS[min(levels.index(token.tag), len(HEADINGS) - 1)]


def _without_image(token: Token) -> Token:
    return Token("text", "", 0, content=token.content) if token.type == "image" else token
