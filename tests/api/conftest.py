import pytest

from tests.support.bundles import as_tar, bundle_files, manifest


@pytest.fixture
def api_of(db):
    from tests.api.support import Api  # it imports models, and pytest may read this file before Django is set up

    return Api.of_new_user


@pytest.fixture
def admin_api(api_of):
    return api_of("owner", is_superuser=True)


@pytest.fixture
def teammate_api(api_of):
    return api_of("teammate", "widget-team")


@pytest.fixture
def outsider_api(api_of):
    return api_of("outsider", "other-team")


@pytest.fixture
def lab(admin_api, teammate_api, kube):
    """The real API server as the cluster `lab`, with a namespace, and an account that the teammate may use."""
    admin_api.call(201, "POST", "clusters/", {"name": "lab", "kubeconfig": kube.kubeconfig()})
    admin_api.call(201, "POST", "clusters/lab/namespaces/", {"name": "widgets"})
    account = {"namespace": "widgets", "name": "installer", "teams": ["widget-team"]}
    admin_api.call(201, "POST", "clusters/lab/service-accounts/", account)


@pytest.fixture
def declaration(lab, teammate_api):
    files = bundle_files(manifest("v1", "Secret", "key", stringData={"password": "hunter2"}))
    source = {"bundle": teammate_api.upload(201, as_tar(files))["digest"]}
    return {"namespace": "widgets", "service_account": "installer", "source": source}


@pytest.fixture
def declared(declaration, teammate_api):
    return teammate_api.call(201, "PUT", "clusters/lab/extensions/widgets/", declaration)
