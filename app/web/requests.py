"""A request's checked fields, how it reaches its handler, and how the answer comes back."""

import json
import reprlib
from collections.abc import Callable, Collection
from typing import TypeGuard

from anyio import move_on_after, sleep, to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from easthaven_app.arguments import LARGEST_NUMBER, parse_number
from easthaven_app.web.messages import Message
from easthaven_app.web.table import StaleError
from easthaven_app.web.tasks import LEASE, Pending
from easthaven_env import InputError, Rules, View
from easthaven_env.checks import one_of
from easthaven_env.kernels import CARDS
from easthaven_env.text import named_rules, plain_text

MOST_SECONDS = 10**9
POLL_SECONDS = 0.1  # a browser opens few connections, and a move must always find one free


class Fields:
    """Each reader raises an InputError that names the field."""

    def __init__(self, body: bytes) -> None:
        try:
            self._values = json.loads(body)
        except (ValueError, RecursionError):
            raise InputError("the request is not valid JSON") from None
        if not isinstance(self._values, dict):
            raise InputError("the request must be a JSON object")

    def has(self, name: str) -> bool:
        return self._values.get(name) is not None

    def number(self, name: str, most: int = LARGEST_NUMBER) -> int:
        value = self._values.get(name)
        if type(value) is not int or not 0 <= value <= most:
            limit = f" from 0 to {most}" if most < LARGEST_NUMBER else ""
            raise self._wrong(name, f"a whole number{limit}")
        return value

    def numbers(self, name: str) -> list[int]:
        value = self._values.get(name)
        if not _is_small_numbers(value):
            raise self._wrong(name, f"a list of numbers from 0 to {CARDS - 1}")
        return value

    def optional_number(self, name: str) -> int | None:
        return self.number(name) if self.has(name) else None

    def typed_number(self, name: str) -> int:
        text = self.text(name).strip().removeprefix("#")
        try:
            return parse_number(text)
        except ValueError as error:
            raise InputError(str(error)) from None

    def seconds(self) -> float:
        value = self._values.get("seconds", 0)
        if type(value) not in (int, float) or not 0 <= value <= MOST_SECONDS:
            raise self._wrong("seconds", f"a number from 0 to {MOST_SECONDS:,}")
        return float(value)

    def switch(self, name: str) -> bool:
        value = self._values.get(name, False)
        if not isinstance(value, bool):
            raise self._wrong(name, "true or false")
        return value

    def text(self, name: str) -> str:
        value = self._values.get(name)
        if not isinstance(value, str):
            raise self._wrong(name, "text")
        return value.encode(errors="replace").decode()  # JSON allows half a character

    def choice(self, name: str, choices: Collection[str]) -> str:
        return one_of(self._values.get(name), name, choices)

    def rules(self) -> Rules:
        return Rules.parse(self.text("rules"))

    def view(self) -> View:
        """A position in its three parts, or as text, whose own rules come before the field's."""
        if self.has("position"):
            text, rules = plain_text(self.text("position")), self.rules()
            names_rules = named_rules(text) != Rules() or "standard" in text.lower()
            return View.parse(text, None if names_rules else rules)
        columns = self._values.get("columns")
        if not isinstance(columns, list) or not all(map(_is_small_numbers, columns)):
            raise self._wrong("columns", "lists of cards")
        parts = columns, self.numbers("face_down"), self.numbers("foundations")
        return View.from_cards(*parts, self.rules())

    def _wrong(self, name: str, expected: str) -> InputError:
        return InputError(f"{name} must be {expected}, not {reprlib.repr(self._values.get(name))}")


def _is_small_numbers(value: object) -> TypeGuard[list[int]]:
    return isinstance(value, list) and all(type(n) is int and 0 <= n < CARDS for n in value)


Handler = Callable[[Fields], Message]


def route(handler: Handler) -> Route:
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

    return Route(f"/api/{handler.__name__.replace('_', '-')}", answer, methods=["POST"])


async def _respond(request: Request, handler: Handler, fields: Fields) -> Response:
    """Slow work holds no thread. With `poll`, it holds no connection either: 202 is "ask again"."""
    polls = fields.switch("poll")
    while not await request.is_disconnected():
        try:
            return JSONResponse(await to_thread.run_sync(handler, fields))
        except Pending as pending:
            with move_on_after(POLL_SECONDS if polls else LEASE / 2):
                while not pending.task.done():
                    await sleep(0.01)
            if polls and not pending.task.done():
                return JSONResponse(pending.task.progress._asdict(), 202)
    raise ClientDisconnect
