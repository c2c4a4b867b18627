"""The dashboard and the API, under Gunicorn."""

import gc
from wsgiref.types import WSGIApplication

from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import ThreadWorker

from controlplane.interpreter import with_roomy_stack
from controlplane.wsgi import application


class Worker(ThreadWorker):  # type: ignore[misc]
    def murder_pending(self) -> None:
        """Browsers open connections that they never use, and Gunicorn would wait for those when it stops."""
        if not self.alive:
            for connection in self.pending_conns:
                connection.timeout = 0
        super().murder_pending()


OPTIONS = {
    "worker_class": Worker,
    "workers": 1,
    "threads": 8,
    "keepalive": 620,  # a load balancer must close first, or it answers 502 now and then; Google's waits 600 s
    "graceful_timeout": 30,
    "preload_app": True,
    "control_socket_disable": True,
    "secure_scheme_headers": {},  # Django's settings alone say which proxy to believe
    "loglevel": "warning",
}


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, bind: str) -> None:
        self._bind = bind
        super().__init__()

    def load_config(self) -> None:
        for name, value in {**OPTIONS, "bind": self._bind}.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        get_resolver().check()  # imports every view, which the first request would otherwise wait for
        gc.freeze()  # a collection would copy the pages that a fork shares
        return with_roomy_stack(application)  # each thread has a stack of its own


def serve(address: tuple[str, int]) -> None:
    host, port = address
    Server(f"[{host}]:{port}" if ":" in host else f"{host}:{port}").run()
