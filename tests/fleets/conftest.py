from tests.support.commands import leastwise  # noqa: F401
