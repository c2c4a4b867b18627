"""The errors whose message is safe to show, and making other people's text safe for a terminal."""


class InputError(Exception):
    """Input that Leastwise refuses. Each problem names its place and its cause, and is safe to show."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class UndeliveredError(Exception):
    """This delivery waits, and others to the same destination go ahead."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class DestinationDownError(UndeliveredError):
    """Everything for this destination waits, for at least `rest` seconds."""

    def __init__(self, message: str, status: int | None = None, rest: float = 0) -> None:
        super().__init__(message, status)
        self.rest = rest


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
