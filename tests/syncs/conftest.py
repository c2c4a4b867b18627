from tests.sources.conftest import git, private_git  # noqa: F401
from tests.support.commands import leastwise  # noqa: F401
