"""Makes other people's text safe for a terminal."""


def plain(text: str) -> str:
    """Spells out every control character but the line break, so that none can move the cursor or hide text."""
    return "\n".join(_spelled(line) for line in text.split("\n"))


def one_line(text: str) -> str:
    return _spelled(text.replace("\n", " "))


def _spelled(line: str) -> str:
    if line.isprintable():
        return line
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in line)
