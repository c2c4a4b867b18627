"""A stranger's Markdown as HTML that can run nothing and load nothing."""

import re

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

LONGEST = 100_000
HEADINGS = ("h3", "h4", "h5", "h6")  # the page has the first two levels
TAGS = {*HEADINGS, "p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "a", "ul", "ol", "li"}
TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}
# Not relative links, which would lead to this dashboard's own pages.
OUTWARD = re.compile(r"https?://|mailto:", re.IGNORECASE)

_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def as_html(text: str) -> SafeString:
    """Raw HTML stays text, and an image becomes its description."""
    tokens = _parser.parse(text[:LONGEST])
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
