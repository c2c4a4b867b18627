"""The error that every reader of users' input raises, and making other people's text safe for a terminal."""


class InputError(Exception):
    """Input that Leastwise refuses. Each problem names its place and its cause, and is safe to show."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


def printable(text: str) -> str:
    """One line, in which line breaks, terminal escapes and direction marks are spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def plain(text: str) -> str:
    """Keeps the line breaks."""
    return "\n".join(printable(line) for line in text.split("\n"))


def one_line(text: str) -> str:
    """Turns line breaks into spaces."""
    return printable(text.replace("\n", " "))
