"""Finding the labels, cards and marks in a typed position. `position_layout` orders them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from easthaven_env.checks import InputError
from easthaven_env.text.decoding import plain_text
from easthaven_env.text.scanning import TOKEN, Token, unknown_card

_MARKS = r"""
      (?P<hidden> (?<![a-z0-9]) (?: \?\?? | \#\# | xx\b ) )
    | (?P<empty> (?<![\w–—-]) (?: --? | [–—] | \[\ ?\] | empty | none ) (?![\w–—-]) )
    | (?P<foundations> (?:foundations?|home) \b )
"""  # noqa: RUF001
_TOKEN = re.compile(f"{_MARKS} | {TOKEN.pattern}", TOKEN.flags)
_COMMENT = re.compile(r"^[\s\"']*%|(?<!#)#(?![#0-9])|###|//")
_ASIDE = re.compile(r"\([^()]*\)")
_TOLD_MOVE = re.compile(r"\s*[0-9]+\. (deal from the stock|\w\w (from|to its) )")  # as `replay` has
RULES_LINE = re.compile(r"^[ \t]*rules[ \t]*:[ \t]*([\w=, ]*\w)", re.IGNORECASE | re.MULTILINE)

PLACES = ("card", "hidden", "empty")
_LABELS = ("label", "foundations", "stock")
_IGNORED = ("tableau", "facing", "deck")
_MOST_MISTYPED = 3


class NotADealError(InputError):
    """The text is a position."""


@dataclass
class Part:
    """What stands on one line, up to the next label."""

    line: int
    kind: str | None = None  # "column", "foundations", "stock", or "heading" above a board
    number: int | None = None  # of a column, or of the cards in the stock
    tokens: list[Token] = field(default_factory=list)

    @property
    def places(self) -> list[Token]:
        return [token for token in self.tokens if token.lastgroup in PLACES]


def scan_position(text: str) -> list[Part]:
    """Titles and comments are left out."""
    return [
        part
        for line, content in enumerate(text.splitlines(), 1)
        if not _TOLD_MOVE.match(content) and not RULES_LINE.match(content)
        for part in _parts(line, _tokens(content))
    ]


@contextmanager
def pointing_to_advise(content: str | bytes) -> Iterator[None]:
    """Where a text fails as a deal because it is a position, say that instead."""
    try:
        yield
    except InputError:
        if not _looks_like_position(plain_text(content)):
            raise
        raise NotADealError(
            "this is not a deal of 52 cards, but a position as a player sees it; "
            "`easthaven advise` takes such a position"
        ) from None


def _looks_like_position(text: str) -> bool:
    """A deal may have a few cards that could not be read, but it names those of its stock."""
    lines = [[token.lastgroup for token in _tokens(line)] for line in text.splitlines()]
    kinds = [kind for line in lines if 2 * line.count("word") < len(line) for kind in line]
    names_stock = any("stock" in line and "card" in line and "word" not in line for line in lines)
    is_marked = ("foundations" in kinds or "hidden" in kinds) and not names_stock
    return "card" in kinds and (is_marked or kinds.count("hidden") > _MOST_MISTYPED)


def _tokens(line: str) -> list[Token]:
    def blank_unless_cards(aside: Token) -> str:
        kinds = [token.lastgroup for token in _TOKEN.finditer(aside[0])]
        return " " * len(aside[0]) if "word" in kinds or "facing" in kinds else aside[0]

    code = _ASIDE.sub(blank_unless_cards, _COMMENT.split(line, maxsplit=1)[0])
    tokens = [token for token in _TOKEN.finditer(code) if token.lastgroup not in _IGNORED]
    # "##" also starts a comment: before words, where no face-down card could lie.
    card_met = False
    for index, token in enumerate(tokens[:-1]):
        before_words = tokens[index + 1].lastgroup in ("word", *_LABELS)
        if token[0] == "##" and before_words and (card_met or index == 0):
            return tokens[:index]
        card_met |= token.lastgroup == "card"
    return tokens


def _parts(line: int, tokens: list[Token]) -> Iterator[Part]:
    solid = [token for token in tokens if token.lastgroup not in ("bar", "empty")]
    if _is_heading(solid):
        yield Part(line, "heading", tokens=solid)
        return
    if _is_title(solid) or all(token.lastgroup == "bar" for token in tokens):
        return
    part = Part(line)
    for token in tokens:
        kind = token.lastgroup
        if kind == "label" and token["row"]:
            continue
        if kind in _LABELS and (kind != "label" or token["column"]):
            if part.kind or any(place.lastgroup != "empty" for place in part.places):
                yield part
            index = int(token["index"]) if token["index"] else None
            part = Part(line, "column" if kind == "label" else kind, index)
        elif kind in (*PLACES, "bar"):
            part.tokens.append(token)
        elif part.kind == "stock":  # as in "24 cards, 4 rounds left"
            if kind == "number" and part.number is None and not _counts_rounds(token):
                part.number = int(token[0].lstrip("#"))
        elif kind == "number" and token is solid[0]:
            part = Part(line, "column", int(token[0].lstrip("#")))
        else:
            raise unknown_card(line, token, "; ?? is a face-down card")
    yield part


def _is_heading(tokens: list[Token]) -> bool:
    numbers = [token["index"] or token["number"] for token in tokens]
    return "".join(number or "?" for number in numbers) in ("1234567", "0123456")


def _is_title(tokens: list[Token]) -> bool:
    """Mostly words. A line that starts with a label, or has a face-down card, must be read."""
    kinds = [token.lastgroup for token in tokens]
    if not kinds or kinds[0] == "stock":
        return False
    places, words = sum(kind in PLACES for kind in kinds), kinds.count("word")
    if kinds[0] in (*_LABELS, "hidden", "number") and places:
        return False
    if kinds[0] == "number" and not words:  # an empty column, or else a date or the like
        return len(tokens) > 1 or len(tokens[0][0]) > 1
    return words > 0 and places <= words


def _counts_rounds(number: Token) -> bool:
    return number.string[number.end() :].lstrip().lower().startswith(("round", "deal"))
