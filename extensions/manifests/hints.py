"""Names the usual causes of a syntax error, which the parser's own words leave to guesswork."""

import re

_CAUSES = [
    (re.compile(r"^\s*```"), "Remove the Markdown code fence."),
    (re.compile(r"^ *\t"), "Indent with spaces, not tabs."),
    (re.compile(r"^(<{7}|={7}|>{7})"), "Resolve the merge conflict."),
    (re.compile(r"^\s*(//|/\*)"), "JSON has no comments, and YAML's start with '#'."),
    (re.compile(r"(^|:|^ *-) *[\xa0\u2000-\u200b\u202f\u3000]"), "Replace the no-break or other special space."),
    (re.compile(r"^\s*\{\{"), "Fill in the template first."),
]


def hint(text: str, *line_indexes: int) -> str:
    """Advice about one of these lines or the one before it, where the parser often has yet to notice. Or nothing."""
    lines = text.split("\n", max(line_indexes, default=0) + 1)
    for index in line_indexes:
        for number in (index, index - 1):
            for pattern, advice in _CAUSES if 0 <= number < len(lines) else ():
                if pattern.search(lines[number][:200]):
                    return f" Line {number + 1}: {advice}"
    return ""
