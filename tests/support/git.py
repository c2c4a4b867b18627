"""A real Git server on loopback: `git http-backend`, with one repository."""

import os
import subprocess
from email.parser import BytesHeaderParser
from pathlib import PurePath

from extensions.programs import GIT
from tests.support.chart_repositories import Server


class GitServer(Server):
    @property
    def url(self):
        return f"{self.origin}/addons.git"

    @property
    def packs_sent(self):
        return sum(b"command=fetch" in request.body for request in self.requests)

    def git(self, *arguments, stdin=b"", **environment):
        who = {f"GIT_{role}_{part}": "tests" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        isolated = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_DIR": "addons.git"}
        options = {"cwd": self.folder, "env": who | isolated | environment, "input": stdin, "timeout": 60}
        return subprocess.run([GIT.path(), *arguments], stdout=subprocess.PIPE, check=False, **options).stdout

    def commit(self, files, branch="main", *, author="tests <tests>", rewrite=False):
        """Makes these the branch's only files, and returns the commit. A `PurePath` is a link, and None a submodule."""
        self.git("init", "--quiet", "--bare", "--initial-branch=main")
        script = f"commit refs/heads/{branch}\ncommitter {author} now\ndata 6\nChange\n".encode()
        if rewrite:
            self.git("update-ref", "-d", f"refs/heads/{branch}")
        if parent := self.git("rev-parse", "--quiet", "--verify", branch):
            script += b"from " + parent + b"deleteall\n"
        for path, content in files.items():
            if content is None:
                script += f"M 160000 {'1' * 40} {path}\n".encode()
                continue
            mode, data = (120000, bytes(content)) if isinstance(content, PurePath) else (644, content)
            script += f"M {mode} inline {path}\ndata {len(data)}\n".encode() + data + b"\n"
        self.git("fast-import", "--quiet", "--date-format=now", stdin=script)
        return self.git("rev-parse", "--verify", branch).decode().strip()

    def tag(self, name, commit):
        self.git("tag", "--force", "--annotate", "--message", name, name, commit)

    def serve(self, request):
        path, _, query = request.path.partition("?")
        cgi = {"REQUEST_METHOD": request.command, "PATH_INFO": path, "QUERY_STRING": query}
        cgi |= {"GIT_PROJECT_ROOT": str(self.folder), "GIT_HTTP_EXPORT_ALL": "1", "GIT_DIR": "."}
        passed = {"CONTENT_TYPE": "Content-Type", "HTTP_CONTENT_ENCODING": "Content-Encoding"}
        cgi |= {name: request.headers.get(header, "") for name, header in passed.items()}
        cgi["GIT_PROTOCOL"] = request.headers.get("Git-Protocol", "")
        head, _, body = self.git("http-backend", stdin=request.body, **cgi).partition(b"\r\n\r\n")
        headers = dict(BytesHeaderParser().parsebytes(head))
        request.answer(int(headers.pop("Status", "200")[:3]), headers, body)


def git_server(*, login=None, tls=False):
    """A context manager that gives a `GitServer`, whose repository exists from its first commit on."""
    return GitServer.running(login, tls)
