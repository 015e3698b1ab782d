"""Listening on this computer alone."""

import socket
from contextlib import suppress

import uvicorn

from curvewright.errors import InputError
from curvewright.web.app import Given, application
from curvewright.web.limits import Limits

HOST = "127.0.0.1"
# A browser keeps a page's work under its port, so the same few are tried every time.
USUAL_PORTS = range(8347, 8367)


def listen(port: int | None) -> socket.socket:
    """On `port`, on any free one for 0, or on the first usual one that is free."""
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((HOST, candidate))
        except OSError as error:
            cause = str(error.strerror).partition(" (while")[0]
        else:
            # Or a small answer waits 40 ms for the acknowledgement of its headers.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"Port {candidate} cannot be used: {cause}. Choose another with --port.")


def address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def serve(listener: socket.socket, given: Given | None, limits: Limits) -> None:
    """Until Ctrl-C."""
    config = uvicorn.Config(
        application(listener.getsockname()[1], given, limits),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
