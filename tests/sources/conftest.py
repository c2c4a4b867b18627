import pytest

from tests.support.chart_repositories import chart_repository
from tests.support.git import git_server


@pytest.fixture
def charts(servers):
    with chart_repository() as repository:
        yield repository


@pytest.fixture
def private_charts(servers):
    with chart_repository(login=("reader", "s3cret-of-charts"), tls=True) as repository:
        yield repository


@pytest.fixture
def git(servers):
    with git_server() as server:
        yield server


@pytest.fixture
def private_git(servers):
    with git_server(login=("reader", "s3cret-of-git"), tls=True) as server:
        yield server
