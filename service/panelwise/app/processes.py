"""Start the web server and the worker, and keep them together."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.supervisors import Multiprocess

from panelwise.app.work import CHORES, all_kinds
from panelwise.core.jobs.places import PROCESSES, end_with_parent
from panelwise.core.settings import Settings, load_settings
from panelwise_design import InputError

if TYPE_CHECKING:
    from fastapi import FastAPI

_RESTART_SECONDS = 1.0


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything is printed, so that links hold the real port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on {host}:{port}: {error}. Choose another with `host` or `port`."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, settings: Settings) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return settings.public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(listener: socket.socket, settings: Settings, workers: int) -> None:
    """Returns when the server is told to stop."""
    # Web processes read their settings from the environment.
    os.environ["PANELWISE_DATABASE_URL"] = settings.database_url
    config = uvicorn.Config(
        "panelwise.app.processes:web_app",
        factory=True,
        workers=workers,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_graceful_shutdown=5,
        timeout_keep_alive=75,
        timeout_worker_healthcheck=60,
    )
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=listener.close)
    # Or else a collection would copy all that this process shares with the worker.
    gc.freeze()
    # Links in mail start with this, and never with what a request says.
    with keep_worker(settings.model_copy(update={"public_url": address_of(listener, settings)})):
        if workers > 1:
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run([listener])


def web_app() -> "FastAPI":
    from panelwise.app.application import create_app

    end_with_parent()
    app = create_app(load_settings())
    # Or else each full collection walks all that was imported, while a request waits.
    gc.freeze()
    # An answer gives up the interpreter at each query, and waits this long to get it back from a
    # heavy request.
    sys.setswitchinterval(0.001)
    return app


@contextmanager
def keep_worker(settings: Settings) -> Iterator[None]:
    """A worker process runs for as long as this block does, and is replaced if it dies."""
    stop = threading.Event()

    def keep(worker: BaseProcess) -> None:
        while True:
            while worker.is_alive() and not stop.wait(0.2):
                pass
            worker.kill()
            worker.join()
            if stop.wait(_RESTART_SECONDS):
                return
            worker = _start_worker(settings)

    keeper = threading.Thread(target=keep, args=(_start_worker(settings),), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()


def _start_worker(settings: Settings) -> BaseProcess:
    """The first is forked before the server has threads, so the two import and hold things once."""
    processes = PROCESSES if threading.active_count() == 1 else multiprocessing.get_context("spawn")
    worker: BaseProcess = processes.Process(target=_worker, args=(settings,))
    worker.start()
    return worker


def _worker(settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Experts who are answering go before a fit.
    if hasattr(os, "nice"):
        os.nice(5)
    from panelwise.core.jobs.worker import work

    work(settings.database_url, all_kinds(settings), CHORES)
