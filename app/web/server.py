"""The table's web server: its socket, its static files and its API."""

import errno
import mimetypes
import os
import socket
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from easthaven_app.web.guard import Guard, names_for
from easthaven_app.web.routes import Api

STATIC = Path(__file__).parent / "static"


def listen(host: str, port: int) -> socket.socket:
    """Raises an OSError that says what to do about it."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except (socket.gaierror, UnicodeError):
        raise OSError(f"cannot listen on {host!r}: there is no such address") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OSError(
                f"port {port} is in use, perhaps by another easthaven play; "
                "choose another with --port, or any free one with --port 0"
            ) from None
        reason = os.strerror(error.errno) if error.errno else error
        raise OSError(f"cannot listen on {host!r}, port {port}: {reason}") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    """Where a browser on this machine finds the table."""
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"


def make_server(api: Api, host: str) -> uvicorn.Server:
    """Start it with `run([listener])`."""
    # Windows' registry may call scripts plain text, which a browser refuses as a module.
    mimetypes.add_type("text/javascript", ".js")
    # Some installers link each file to a store of their own.
    files = StaticFiles(directory=STATIC, html=True, follow_symlink=True)
    app = Starlette(routes=[*api.routes(), Mount("/", files)])
    config = uvicorn.Config(
        Guard(app, names_for(host)),
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        log_level="warning",
    )
    return uvicorn.Server(config)
