"""The client against a scripted server, for what the real one cannot be made to do."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from urllib.parse import urlsplit

import pytest

from controlplane.cli import COMMANDS
from controlplane.cli.events import followed
from controlplane.cli.logins import Login, current_login, login_file, server_url
from controlplane.cli.remote import Client, connect, segment
from controlplane.cli.terminal import Failure, Unreachable
from controlplane.local.host import free_port
from tests.cli.running import completions, leastwise

HOSTILE = "red\x1b[31m\x9b2J\rover\u202e"
EXTENSION = "clusters/east/extensions/widgets/"


class Scripted(BaseHTTPRequestHandler):
    """Gives a route's answers in turn, and the last one from then on."""

    def do_GET(self):
        self.server.requests.append(f"{self.command} {self.path}")
        answers = self.server.routes[urlsplit(self.path).path.removeprefix("/api/v1/")]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        status, body = answer if isinstance(answer, tuple) else (200, answer)
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Scripted) as scripted:
        scripted.routes, scripted.requests, scripted.url = {}, [], f"http://127.0.0.1:{scripted.server_port}"
        monkeypatch.setenv("LEASTWISE_SERVER", scripted.url)
        monkeypatch.setenv("LEASTWISE_TOKEN", "sesame")
        threading.Thread(target=scripted.serve_forever, args=(0.01,)).start()
        yield scripted
        scripted.shutdown()


def page(*rows, link=None):
    return {"results": list(rows), "next": link}


def widgets(state, observed=2, at="then", cluster="east", reason="Because"):
    status = {"state": state, "reason": reason, "message": "", "next_step": "Act.", "installed_version": "1.0.0"}
    status |= {"observed_generation": observed, "reconciled_at": at}
    return {"name": "widgets", "cluster": cluster, "namespace": "ops", "generation": 2, "status": status}


def script(server, *readings):
    server.routes |= {"extensions/": [page(widgets("Ready"))], EXTENSION: list(readings)}
    server.routes[f"{EXTENSION}reconcile/"] = [(202, {})]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("leastwise.example", "https://leastwise.example"),
        (" https://leastwise.example/api/v1/\n", "https://leastwise.example"),
        ("https://example.com/leastwise/", "https://example.com/leastwise"),
        ("localhost:8000", "http://localhost:8000"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
    ],
)
def test_an_address_is_understood_however_it_is_typed(typed, url):
    assert server_url(typed) == url


@pytest.mark.parametrize(
    "typed",
    ["http://leastwise.example", "http://127.0.0.1.example", "https://a:b@example", "ftp://example", "", "https://a:b"],
)
def test_an_address_that_is_broken_or_would_expose_the_token_is_refused(typed):
    with pytest.raises(Failure):
        server_url(typed)


@pytest.mark.parametrize("name", ["", ".", "..", "a/../b"])
def test_a_name_cannot_lead_to_another_route(name):
    with pytest.raises(Failure, match="not a name"):
        segment(name)


def test_the_environment_comes_before_a_saved_login_and_that_before_a_local_up(tmp_path, monkeypatch):
    assert "not logged in" in leastwise("get", "clusters", code=1).stderr
    for path, token in ((tmp_path / "default/access.json", "local"), (login_file(), "saved")):
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({"url": "https://leastwise.example", "token": token}))
        assert current_login().token == token
    monkeypatch.setenv("LEASTWISE_SERVER", "https://other.example")
    with pytest.raises(Failure, match="LEASTWISE_TOKEN is not"):
        current_login()
    monkeypatch.setenv("LEASTWISE_TOKEN", "given\n")
    assert current_login() == Login("https://other.example", "given")


def test_a_redirect_is_not_followed(server):
    server.routes["clusters/"] = [(307, b"")]
    assert "redirects to" in leastwise("get", "clusters", code=6).stderr
    assert len(server.requests) == 1


def test_only_the_cursor_of_a_next_link_is_used(server):
    server.routes["teams/"] = [page({"name": "a"}, link=f"{server.url}/other/?cursor=x%3D"), page({"name": "b"})]
    assert leastwise("get", "teams", "-o", "name").stdout == "a\nb\n"
    assert server.requests[1] == "GET /api/v1/teams/?limit=500&cursor=x%3D"


@pytest.mark.parametrize("answer", [(200, b"<html>"), (502, b"<html>"), (404, {"detail": "Other software."})])
def test_what_is_not_leastwise_counts_as_unreachable(server, answer):
    server.routes["clusters/"] = [answer]
    assert server.url in leastwise("get", "clusters", code=6).stderr


def test_a_server_that_is_down_or_silent_is_unreachable():
    with pytest.raises(Unreachable, match="refused"):
        Client(Login(f"http://127.0.0.1:{free_port()}", "sesame")).call("GET", "clusters/")
    with HTTPServer(("127.0.0.1", 0), Scripted) as silent, pytest.raises(Unreachable, match="timed out"):
        Client(Login(f"http://127.0.0.1:{silent.server_port}", "sesame"), 0.1).call("GET", "clusters/")


def test_the_servers_text_cannot_steer_the_terminal(server):
    server.routes["teams/"] = [page({"name": HOSTILE, "members": ["two\nlines"]})]
    server.routes["clusters/"] = [(409, {"code": "conflict", "message": HOSTILE})]
    server.routes["events/csv/"] = [f'"{HOSTILE}"\r\n'.encode()]
    results = [leastwise("get", "teams", "-o", output) for output in ("text", "name", "json", "yaml")]
    for result in (*results, leastwise("get", "clusters", code=1), leastwise("events", "-o", "csv")):
        assert "red" in result.output
        assert not set(result.output) & set("\x1b\x9b\r")
    assert r"red\x1b[31m\x9b2J\rover\u202e" in results[0].stdout
    assert len(results[0].stdout.splitlines()) == 2
    assert json.loads(results[2].stdout)[0]["name"] == HOSTILE


def test_completion_offers_no_name_that_a_shell_would_run_and_hides_errors(server):
    server.routes["teams/"] = [page({"name": "ops"}, {"name": "o$(id)"}), (500, b"")]
    assert completions("leastwise delete team o") == ["ops"]
    assert completions("leastwise delete team o") == []


def test_a_name_on_two_clusters_needs_the_cluster(server):
    server.routes["extensions/"] = [page(widgets("Ready"), widgets("Ready", cluster="west"))]
    server.routes["clusters/"] = [page({"name": "east"}, {"name": "west"})]
    assert "widgets --cluster west" in leastwise("pause", "widgets", code=2).stderr
    assert "east, west" in leastwise("freeze", code=2).stderr
    assert not [request for request in server.requests if request.startswith("POST")]


def test_wait_ignores_the_status_of_an_earlier_change(server):
    script(server, widgets("Ready", observed=1))
    assert "latest change" in leastwise("wait", "widgets", "--timeout", "0", code=4).stderr


def test_wait_sits_out_a_restart_and_a_pass_that_began_before_the_grant(server):
    lacking = [widgets("NeedsPermissions", at=at) for at in ("first", "second")]
    script(server, (502, b""), *lacking, widgets("Ready"))
    result = leastwise("wait", "widgets")
    assert result.stdout == "east/widgets is Ready.\n"
    assert result.stderr.count("NeedsPermissions") == 1


def test_wait_with_a_token_that_cannot_ask_for_a_pass_still_ends_early(server, monkeypatch):
    monkeypatch.setattr("controlplane.cli.waiting.UNCONFIRMED_SECONDS", 0)
    script(server, widgets("Ready", reason="RevisionRejected"))
    server.routes[f"{EXTENSION}reconcile/"] = [(403, {"code": "forbidden", "message": "Read only."})]
    assert "Act." in leastwise("wait", "widgets", code=5).stderr


def test_following_shows_late_and_repeated_events_once_and_outlasts_an_outage(server, monkeypatch):
    monkeypatch.setattr("controlplane.cli.events.POLL_SECONDS", 0)

    def events(*counts):
        return page(*({"id": number, "count": count} for number, count in counts))

    first, later = events((3, 1), (1, 1)), events((4, 1), (3, 2), (2, 1), (1, 1))
    server.routes["events/"] = [first, first, (503, b""), later]
    shown = [(event["id"], event["count"]) for event in islice(followed(connect(), {}, 1), 4)]
    assert shown == [(3, 1), (2, 1), (3, 2), (4, 1)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("get extentions", "Did you mean extensions?"),
        ("get clusters --rbac-only", "--rbac-only does not apply to clusters"),
        ("get grant --missing-only", "Name the extension"),
        ("wait widgets --timeout soon", "not a duration"),
        ("events --since yesterday", "neither a duration"),
        ("events -o csv --follow", "neither --follow"),
        ("delete cluster east --force", "extensions only"),
        ("login", "either the server's URL or --data-dir"),
    ],
)
def test_a_mistaken_command_line_says_why(line, cause):
    assert cause in leastwise(*line.split(), code=2).stderr


def test_a_link_in_a_folder_is_not_uploaded(tmp_path):
    (tmp_path / "bundle").mkdir()
    (tmp_path / "private").write_text("secret")
    (tmp_path / "bundle/link.yaml").symlink_to(tmp_path / "private")
    assert "'link.yaml' is a link" in leastwise("upload", tmp_path / "bundle", code=1).stderr
    assert "link.yaml is a symbolic link" in leastwise("upload", tmp_path / "bundle", "--catalog", "a", code=1).stderr


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_each_shell_has_a_completion_script(shell):
    assert f"_LEASTWISE_COMPLETE={shell}_complete" in leastwise("completion", shell).stdout


def test_help_lists_every_command_and_none_imports_django():
    code = "import sys, controlplane.cli as cli; cli.main(['-h'], standalone_mode=False); exit('django' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert [name for name in COMMANDS if f"\n  {name} " not in shown] == []
