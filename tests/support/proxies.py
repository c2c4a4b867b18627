"""A proxy on loopback that takes CONNECT, and leads only to the servers that a test gives it."""

import base64
import selectors
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append(self.path)
        given = base64.b64decode(self.headers.get("Proxy-Authorization", "").removeprefix("Basic ")).decode()
        if given != self.server.login:
            self.send_error(407, f"No entry for {given.encode('ascii', 'replace').decode()}")
        elif self.path not in self.server.routes:
            self.send_error(502)
        else:
            with socket.create_connection(("127.0.0.1", urlsplit(self.server.routes[self.path]).port)) as far:
                self.send_response(200)
                self.end_headers()
                self.relay({self.connection: far, far: self.connection})

    def relay(self, peers):
        waiting = selectors.PollSelector()  # select() stops at 1,024 descriptors, which a fleet exceeds
        for peer in peers:
            waiting.register(peer, selectors.EVENT_READ)
        with suppress(OSError):
            while data := (ready := waiting.select()[0][0].fileobj).recv(65536):
                peers[ready].sendall(data)

    def log_message(self, *_):
        pass


@contextmanager
def connect_proxy(routes, *, login="", tls=None):
    """`routes` maps each `host:port` that may be asked for to the URL of a server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.routes, proxy.login, proxy.asked = routes, login, []
        proxy.socket.listen(128)
        proxy.url = f"{'https' if tls else 'http'}://127.0.0.1:{proxy.server_port}"
        if tls:
            proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
