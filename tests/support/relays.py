"""A port on loopback that leads to a server there, as a network would that is long, or that swallows everything."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class Link(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as far:
            for end in (self.request, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.server.ends.append(end)
            threading.Thread(target=self.carry, args=[far, self.request], daemon=True).start()
            self.carry(self.request, far)

    def carry(self, source, sink):
        """It goes on reading while bytes travel, so distance costs no bandwidth."""
        travelling = SimpleQueue()
        arrivals = threading.Thread(target=self.deliver, args=[travelling, sink], daemon=True)
        arrivals.start()
        with suppress(OSError):
            while data := source.recv(1 << 18):
                travelling.put((time.monotonic() + self.server.round_trip / 2, data))
        travelling.put(None)
        arrivals.join()

    def deliver(self, travelling, sink):
        with suppress(OSError):
            for arrives_at, data in iter(travelling.get, None):
                time.sleep(max(arrives_at - time.monotonic(), 0))
                if not self.server.is_silent:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


class Relay(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, server, round_trip):
        super().__init__(("127.0.0.1", 0), Link)
        self.target, self.url = urlsplit(server).port, f"https://127.0.0.1:{self.server_address[1]}"
        self.round_trip, self.is_silent, self.ends = round_trip, False, []

    def cut(self):
        """End every connection. One that has lost bytes is of no more use."""
        while self.ends:
            with suppress(OSError):
                self.ends.pop().shutdown(socket.SHUT_RDWR)


@contextmanager
def relay_to(server, round_trip=0.0):
    with Relay(server, round_trip) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
            relay.cut()
