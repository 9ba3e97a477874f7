"""How a request reaches its handler, and how slow answers and errors come back."""

import time
from collections.abc import Callable

from anyio import sleep, to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from easthaven_app.web.fields import Fields
from easthaven_app.web.jobs import LEASE, Job, Pending
from easthaven_app.web.messages import Message
from easthaven_app.web.table import StaleError
from easthaven_env.internal import InputError

Handler = Callable[[Fields], Message]

POLL_SECONDS = 0.1  # a browser opens few connections, and a move must always find one free


def route(name: str, handler: Handler) -> Route:
    """Any error that is not caught here is a fault of ours, which the server logs."""

    async def answer(request: Request) -> Response:
        try:
            return await _respond(request, handler, Fields(await request.body()))
        except ClientDisconnect:
            return Response(status_code=400)
        except StaleError as error:
            return JSONResponse({"error": str(error)}, 409)
        except InputError as error:
            return JSONResponse({"error": str(error)}, 400)
        except OSError as error:
            return JSONResponse({"error": str(error)}, 500)

    return Route(f"/api/{name}", answer, methods=["POST"])


async def _respond(request: Request, handler: Handler, fields: Fields) -> Response:
    """Slow work holds no thread. With `poll`, it holds no connection either: 202 is "ask again"."""
    polls = fields.switch("poll")
    while not await request.is_disconnected():
        try:
            return JSONResponse(await to_thread.run_sync(handler, fields))
        except Pending as pending:
            await _wait_for(pending.job, POLL_SECONDS if polls else LEASE / 2)
            if polls and not pending.job.finished:
                return JSONResponse(pending.job.progress._asdict(), 202)
    raise ClientDisconnect


async def _wait_for(job: Job, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not job.finished and time.monotonic() < deadline:
        await sleep(0.01)
