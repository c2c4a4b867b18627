"""The error that every reader of users' input raises."""


class InputError(Exception):
    """Input that Leastwise refuses. Each problem names its place and its cause, and is safe to show."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)
