import pytest


@pytest.fixture(autouse=True)
def no_login(monkeypatch, tmp_path):
    """No test may find the login, or the running Leastwise, of whoever runs it."""
    for name in ("LEASTWISE_SERVER", "LEASTWISE_TOKEN", "LEASTWISE_CLUSTER"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr("controlplane.cli.logins.default_data_dir", lambda: tmp_path / "default")
