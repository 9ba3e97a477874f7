"""The table's web server: its socket, its static files, and the guard before them."""

import asyncio
import errno
import mimetypes
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from easthaven_app.web.requests import route
from easthaven_app.web.routes import Api

STATIC = Path(__file__).parent / "static"
MOST_BYTES = 4096
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

_RESPONSE_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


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
        raise OSError(
            f"cannot listen on {host!r}, port {port}: {error.strerror or error}"
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    """Where a browser on this machine finds the table."""
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"


def make_server(api: Api, host: str) -> uvicorn.Server:
    # Windows' registry may call these plain text, which a browser then refuses.
    for suffix, kind in (".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml"):
        mimetypes.add_type(kind, suffix)
    # Some installers link each file to a store of their own.
    files = StaticFiles(directory=STATIC, html=True, follow_symlink=True)
    routes = [route(getattr(api, name)) for name in vars(Api) if not name.startswith("_")]
    app = Starlette(routes=[*routes, Mount("/", files)])
    config = uvicorn.Config(
        Guard(app, names_for(host)),
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        headers=[*_RESPONSE_HEADERS.items()],
        loop="asyncio",  # these two leave a notebook's event loop and logging as they are
        log_config=None,
        log_level="warning",
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


@contextmanager
def serving(server: uvicorn.Server, listener: socket.socket) -> Iterator[None]:
    """In a thread of its own, which does not keep a notebook's kernel from ending."""
    running = Future[None]()

    def run() -> None:
        try:
            server.run([listener])
            running.set_result(None)
        except BaseException as error:
            running.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        yield
    finally:
        server.should_exit = True
        running.result()


def serve(server: uvicorn.Server, listener: socket.socket) -> None:
    """Until Ctrl-C. In this thread uvicorn takes that signal, even where a shell has it ignored."""
    with suppress(KeyboardInterrupt):
        server.run([listener])


def in_event_loop() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False


def names_for(host: str) -> set[str]:
    """What a browser may call a server that listens on `host`, besides its addresses."""
    names = {*LOOPBACK_NAMES, host.lower()}
    if host in ("0.0.0.0", "::"):
        machine = socket.gethostname().lower()
        names |= {machine, f"{machine.partition('.')[0]}.local"}
    return names


class Guard:
    """A foreign `Host` is how DNS rebinding shows; a foreign `Origin` is another site's script."""

    def __init__(self, app: ASGIApp, names: set[str]) -> None:
        self._app, self._names = app, names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if refusal := self._refusal(scope):
            status, reason = refusal
            answer = JSONResponse({"error": reason}, status, {"connection": "close"})
        await answer(scope, receive, send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_ours(host, scope["server"][0]):
            return 403, "the Host header does not name this server"
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return 403, "requests from another Origin are refused"
        # The HTTP parser holds a body to its stated length, so the header is all there is to check.
        if "transfer-encoding" in headers:
            return 411, "a request must state its Content-Length"
        length = headers.get("content-length", "0")
        if not length.isdecimal() or len(length) > 20 or int(length) > MOST_BYTES:
            return 413, f"a request may have at most {MOST_BYTES} bytes"
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and media_type != "application/json":
            return 415, "a request must be application/json"
        return None

    def _is_ours(self, host: str, address_reached: str) -> bool:
        try:
            parts = urlsplit(f"//{host}")
            if parts.netloc != host or "@" in host or parts.hostname is None:
                return False
            name = parts.hostname
            return name in self._names or ip_address(name) == ip_address(address_reached)
        except ValueError:
            return False
