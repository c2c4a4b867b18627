import json
import logging
import re

import pytest
import urllib3
from django.core.exceptions import ImproperlyConfigured
from structlog.contextvars import bound_contextvars, get_contextvars

from controlplane.logs import logging_config
from tests.api.support import Api
from tests.support import until


@pytest.fixture
def lines(caplog):
    """What has been logged so far, as LEASTWISE_LOG_FORMAT=json writes it."""
    options = logging_config("json", "INFO")["formatters"]["line"]
    before = caplog.handler.formatter
    caplog.handler.setFormatter(options.pop("()")(**options))
    yield lambda: [json.loads(line) for line in caplog.text.splitlines()]
    caplog.handler.setFormatter(before)


def test_a_change_is_one_line_with_its_id_and_without_its_query_or_token(administrator, client, lines):
    client.force_login(administrator)
    client.get("/")
    response = client.post("/freeze/?password=planted", {"note": "planted"}, headers={"X-Request-ID": "mine-1"})

    assert response["X-Request-ID"] == "mine-1"
    [line] = lines()
    assert (line["request_id"], line["path"], line["user"]) == ("mine-1", "/freeze/", "administrator")
    assert "planted" not in str(line)
    assert "request_id" not in get_contextvars()


def test_a_change_by_token_names_the_person(administrator, lines):
    Api.of(administrator).call(201, "POST", "teams/", {"name": "new"})

    assert [(line["user"], line["status"]) for line in lines()] == [("administrator", 201)]


@pytest.mark.parametrize("offered", ["", "two words", 'x" level=error', "x" * 129])
def test_an_ill_formed_id_is_replaced_and_djangos_own_line_has_it(db, client, lines, offered):
    response = client.get("/api/v1/clusters/?token=planted", headers={"X-Request-ID": offered})

    assert re.fullmatch("[0-9a-f]{32}", response["X-Request-ID"])
    assert {line["request_id"] for line in lines()} == {response["X-Request-ID"]}
    assert "planted" not in str(lines())


def test_a_url_in_an_error_loses_its_login_and_query(lines):
    url = "".join(["redis://:plan", "ted@cache:6379/0?password=plan", "ted"])
    with bound_contextvars(cluster="lab", request_id=""):
        logging.getLogger("kombu").error("Cannot reach %s", url, exc_info=OSError(url))

    [line] = lines()
    assert line["event"] == "Cannot reach redis://cache:6379/0"
    assert line["exception"] == "OSError: redis://cache:6379/0"
    assert line["cluster"] == "lab"
    assert "request_id" not in line


def test_only_a_pass_with_news_is_logged(operator, lines):
    operator.install().run_pass()
    operator.run_pass()
    operator.remove()
    operator.await_removal()

    states = [line["state"] for line in lines() if line.get("extension") == operator.name]
    assert (states[0], states.count("Ready"), states[-1]) == ("NeedsPermissions", 1, "Removed")


def test_an_unknown_format_is_refused():
    with pytest.raises(ImproperlyConfigured, match="LEASTWISE_LOG_FORMAT"):
        logging_config("xml", "INFO")


def test_the_id_follows_into_real_workers(product):
    def post(path, request_id):
        headers = {"Authorization": f"Bearer {product.token}", "X-Request-ID": request_id, "Connection": "close"}
        assert urllib3.request("POST", f"{product.url}/api/v1/{path}", headers=headers).status < 300

    def logged(role, request_id):
        log = product.data_dir / "logs" / f"{role}.log"
        return until(lambda: re.findall(f".*request_id={request_id}.*", log.read_text()), f"{request_id} in {log}")[0]

    post("clusters/sandbox/extensions/greeter/pause/", "pausing")
    try:
        assert "extension=greeter" in (line := logged("worker", "pausing"))
        assert "state=Paused" in line
    finally:
        post("clusters/sandbox/extensions/greeter/resume/", "resuming")
    assert "was=Paused" in logged("worker", "resuming")
    assert "method=POST" in logged("web", "pausing")

    post("catalogs/examples/refresh/", "refreshing")
    assert "task=leastwise.refresh" in logged("puller", "refreshing")
