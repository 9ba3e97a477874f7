"""The checked fields of a request's JSON object."""

import json
import reprlib
from collections.abc import Collection

from easthaven_app.arguments import LARGEST_NUMBER
from easthaven_env import Rules
from easthaven_env.internal import one_of

MOST_SECONDS = 10**9


class Fields:
    """Each reader raises a ValueError that names the field."""

    def __init__(self, body: bytes) -> None:
        try:
            self._values = json.loads(body)
        except (ValueError, RecursionError):
            raise ValueError("the request is not valid JSON") from None
        if not isinstance(self._values, dict):
            raise ValueError("the request must be a JSON object")

    def has(self, name: str) -> bool:
        return self._values.get(name) is not None

    def number(self, name: str) -> int:
        value = self._values.get(name)
        if type(value) is not int or not 0 <= value <= LARGEST_NUMBER:
            raise self._wrong(name, "a whole number")
        return value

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
        return value

    def choice(self, name: str, choices: Collection[str]) -> str:
        return one_of(self._values.get(name), name, choices)

    def rules(self) -> Rules:
        return Rules.parse(self.text("rules"))

    def _wrong(self, name: str, expected: str) -> ValueError:
        return ValueError(f"{name} must be {expected}, not {reprlib.repr(self._values.get(name))}")
