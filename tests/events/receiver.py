import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(ThreadingHTTPServer):
    """A sink on loopback. It answers with `status`, once `answering` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/planted-token"
        self.status, self.requests, self.answering = 204, [], threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.answering.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(({name.lower(): value for name, value in self.headers.items()}, body))
        self.server.answering.wait(30)
        self.send_response(self.server.status)
        self.send_header("Location", self.server.url)
        self.end_headers()
        if self.server.status != 204:
            self.wfile.write(b"planted-reply")

    def log_message(self, *_):
        pass
