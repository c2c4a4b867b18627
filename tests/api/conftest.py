import pytest

from tests.support.bundles import as_tar, bundle_files, manifest


@pytest.fixture
def api_of(db):
    from tests.api.support import Api  # it imports models, and pytest may read this file before Django is set up

    return Api.of


@pytest.fixture
def admin_api(api_of, administrator):
    return api_of(administrator)


@pytest.fixture
def teammate_api(api_of, teammate):
    return api_of(teammate)


@pytest.fixture
def outsider_api(api_of, outsider):
    return api_of(outsider)


@pytest.fixture
def lab(admin_api, team, cluster):
    """The cluster `lab` with a namespace, and an account that the teammate may use."""
    admin_api.call(201, "POST", "clusters/lab/namespaces/", {"name": "widgets"})
    account = {"namespace": "widgets", "name": "installer", "teams": ["platform"]}
    admin_api.call(201, "POST", "clusters/lab/service-accounts/", account)


@pytest.fixture
def declaration(lab, teammate_api):
    files = bundle_files(manifest("v1", "Secret", "key", stringData={"password": "hunter2"}))
    source = {"bundle": teammate_api.upload(201, as_tar(files))["digest"]}
    return {"namespace": "widgets", "service_account": "installer", "source": source}


@pytest.fixture
def declared(declaration, teammate_api):
    return teammate_api.call(201, "PUT", "clusters/lab/extensions/widgets/", declaration)


@pytest.fixture
def world(db, kube):
    """One record of each kind."""
    from tests.access.world import World

    return World(kube)
