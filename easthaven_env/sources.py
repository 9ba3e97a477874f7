"""The DEAL of the command line, which is a number, `pysol:N` or a file, and its POSITION."""

import os
import re
import reprlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from easthaven_env.cards import card_name
from easthaven_env.checks import InputError
from easthaven_env.deals import Deal
from easthaven_env.game import Game
from easthaven_env.rules import Rules
from easthaven_env.text import SIZE_LIMIT, NotADealError
from easthaven_env.view import View

Parsed = TypeVar("Parsed")

_NUMBER = re.compile(r"[-+]?([0-9]+(_[0-9]+)*|[1-9][0-9]{0,2}(,[0-9]{3})+)")
_MOST_DIGITS = 100


def read_deal(spec: int | str | os.PathLike[str]) -> Deal:
    """Numbers win over file names: `./17` or `Path("17")` is the file."""
    if isinstance(spec, os.PathLike):
        return _read_file(Path(spec))
    if not isinstance(spec, str):
        return Deal.numbered(spec)
    name = spec.strip()
    if not name:
        raise InputError("the deal is empty; give a number, pysol:N or a file")
    if _NUMBER.fullmatch(name):
        return Deal.numbered(_number(name))
    if name.lower().startswith("pysol:"):
        return _pysol_deal(name.partition(":")[2].strip())
    return _read_file(Path(os.path.expanduser(spec)))  # noqa: PTH111  Path's raises on "~nobody"


def _pysol_deal(text: str) -> Deal:
    """As PySolFC reads a number: without its separators and a last L, and "ms" for Microsoft's."""
    digits = re.sub(r"[\s#_.,-]", "", text.lower()).removesuffix("l")
    return Deal.pysol(_number(digits.removeprefix("ms")), microsoft=digits.startswith("ms"))


def _number(text: str) -> int:
    if len(text) > _MOST_DIGITS or not _NUMBER.fullmatch(text):
        raise InputError(
            f"{reprlib.repr(text)} is not a whole number of at most {_MOST_DIGITS} digits"
        )
    return int(text.replace(",", ""))


def _read_file(path: Path) -> Deal:
    return _parse_file(path, Deal.parse)


def _parse_file(path: Path, parse: Callable[[bytes], Parsed]) -> Parsed:
    try:
        with path.open("rb") as file:
            content = file.read(SIZE_LIMIT + 1)  # never more, as a device may have no end
    except OSError as error:
        raise type(error)(
            f"cannot read {str(path)[:200]!r}: {error.strerror}; "
            "a deal is a number, pysol:N or a file"
        ) from None
    try:
        return parse(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_view(spec: int | str | os.PathLike[str], rules: Rules | str | None = None) -> View:
    """A position in a file or, for "-", on standard input. Any DEAL gives its opening."""

    def parse(content: bytes) -> View:
        try:
            return Game(Deal.parse(content), rules or "standard").view()
        except NotADealError:
            return View.parse(content, rules)

    if spec == "-":
        return parse(sys.stdin.buffer.read(SIZE_LIMIT + 1))
    name = spec.strip() if isinstance(spec, str) else ""
    is_file = name and not _NUMBER.fullmatch(name) and not name.lower().startswith("pysol:")
    if isinstance(spec, os.PathLike) or is_file:
        return _parse_file(Path(os.path.expanduser(str(spec))), parse)  # noqa: PTH111
    return Game(read_deal(spec), rules or "standard").view()


def play_and_tell(game: Game, action: int) -> str:
    """Plays the action, and tells it with the cards that it shows."""
    before = game.view()
    game.play(action)
    move = next(move for move in before.moves() if move.action == action)
    new_cards = set(before.unseen) - set(game.view().unseen)
    tops = [column[-1] for column in game.view().columns if column]
    shown = " ".join(card_name(card) for card in tops if card in new_cards)
    if move.deals:
        return f"{move}: {shown}"
    return f"{move}, turning {shown}" if shown else str(move)
