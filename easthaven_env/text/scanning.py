"""Finding the cards in a text, with their lines and labels. Their order is `layout`'s job."""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from easthaven_env.cards import CARD_NAMES, RANK_LETTERS, SUIT_LETTERS
from easthaven_env.checks import InputError
from easthaven_env.core.position import COLUMN_CARDS

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = {
    "10": "T",
    **{letter.lower(): letter for letter in RANK_LETTERS},
    **dict(zip(_RANK_WORDS.split(), RANK_LETTERS, strict=True)),
}
_SYMBOLS = dict(zip("♣♦♥♠♧♢♡♤❤", "CDHSCDHSH", strict=True))
_SUITS = {
    **_SYMBOLS,
    **{letter.lower(): letter for letter in SUIT_LETTERS},
    **dict(zip(("clubs", "diamonds", "hearts", "spades"), SUIT_LETTERS, strict=True)),
}

_RANK, _SUIT, _SYMBOL = ("|".join(names) for names in (_RANKS, _SUITS, _SYMBOLS))
_PUNCTUATION = r"""\s,;:=|/\\.'"`“”‘’*•()<>\[\]{}+_\-–—\x1a"""  # noqa: RUF001
_END = rf"(?![^{_PUNCTUATION}])"
TOKEN = re.compile(
    rf"""
      (?P<card> (?P<rank>{_RANK}) (?:\ of\ |\ )? (?P<suit>{_SUIT}) {_END}
              | (?P<first_suit>{_SYMBOL}) (?P<last_rank>{_RANK}) {_END} )
    | (?P<label> (?: (?P<column>column|col|pile|tableau) | (?P<row>row) | round )
                 [ ._#]{{0,3}} (?P<index>[0-9]) {_END} )
    | (?P<stock> (?:stock(?:\ ?pile)?|talon|draw\ pile) {_END} )
    | (?P<deck> deck {_END} )
    | (?P<tableau> (?:tableau|columns|piles) {_END} )
    | (?P<facing> (?:face[ -]?)?(?P<side>up|down) {_END} )
    | (?P<number> \#?[0-9]{{1,30}} {_END} )
    | (?P<bar> [|;/] )
    | (?P<word> [^{_PUNCTUATION}]+ )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_COMMENT = re.compile(r"^[\s\"']*(?:#|%|-- )|#(?![0-9])|//")
_ASIDE = re.compile(r"\([^()]*\)")
_LABELS = ("label", "stock", "deck", "tableau", "facing")

Token = re.Match[str]


class TypedCard(NamedTuple):
    card: int
    line: int
    marked: bool  # set off by brackets or a "face up" label: people show what is face down so


@dataclass
class Group:
    """Cards that stand together: those of one line, up to the next label."""

    line: int
    place: str | None = None  # "column", "row", "tableau" or "stock", by its label or heading
    number: int | None = None  # as in "Column 3", or a bare "3"
    after_gap: bool = False  # a line without cards comes before it
    cards: list[TypedCard] = field(default_factory=list)
    bars: list[int] = field(default_factory=list)  # how many cards come before each | ; or /


class Scanner:
    """Reads a text into `groups`. Lines that are mostly words are titles, and are `skipped`."""

    def __init__(self, text: str) -> None:
        self.groups: list[Group] = []
        self.skipped: dict[int, list[Token]] = {}
        self._face_up = False
        self._group = Group(0)
        for line, content in enumerate(text.splitlines(), 1):
            self._read_line(line, list(_tokens(content)))

    def _read_line(self, line: int, tokens: list[Token]) -> None:
        if not self.groups:  # "Deck" names the stock only after other cards; here it is a title
            tokens = _without_title([t for t in tokens if t.lastgroup != "deck"])
        kinds = [token.lastgroup for token in tokens]
        labels = sum(kind in _LABELS for kind in kinds)
        words = [token[0].lower() for token in tokens if token.lastgroup == "word"]
        if kinds.count("card") > len(words):
            self._read_cards(line, tokens)
        elif labels == 1 and "card" not in kinds and set(words) <= {"the", "cards"}:
            self._read_cards(line, [token for token in tokens if token.lastgroup in _LABELS])
        else:
            self._start_group(line).after_gap = True
            self.skipped[line] = tokens

    def _read_cards(self, line: int, tokens: list[Token]) -> None:
        group = self._start_group(line)
        for token in tokens:
            if token.lastgroup == "card":
                if not group.cards:
                    self.groups.append(group)
                group.cards.append(
                    TypedCard(card_in(token), line, self._face_up or is_bracketed(token))
                )
            elif token.lastgroup == "bar":
                group.bars.append(len(group.cards))
            elif token.lastgroup == "facing":
                self._face_up = token["side"].lower() == "up"
            elif token.lastgroup in _LABELS:
                group = self._start_group(line)
                group.place = _place(token)
                group.number = int(token["index"]) if token["index"] else None
                self._face_up = False
            elif token.lastgroup == "number" and not group.cards:
                group.number = int(token[0].lstrip("#"))
            else:
                raise unknown_card(line, token)

    def _start_group(self, line: int) -> Group:
        """A label that has no cards yet is a heading, and passes on to the next line."""
        if self._group.cards:
            self._group = Group(line)
        self._group.line = line
        self._group.bars.clear()
        return self._group


def cards_of(groups: list[Group]) -> list[TypedCard]:
    return [card for group in groups for card in group.cards]


def sizes_of(groups: list[Group]) -> list[int]:
    return [len(group.cards) for group in groups]


def unknown_card(line: int, token: Token, also: str = "") -> InputError:
    return InputError(
        f"line {line}: unknown card {reprlib.repr(token[0])}{also}; "
        "write cards like AS, 10h or Q♦, and comments after a #"
    )


def _tokens(line: str) -> Iterator[Token]:
    def keep_if_cards(aside: Token) -> str:
        """Drops the likes of "(31 cards)" and "(as dealt)"."""
        kinds = [token.lastgroup for token in TOKEN.finditer(aside[0])]
        return aside[0] if kinds.count("card") > kinds.count("word") else " "

    code = _COMMENT.split(line, maxsplit=1)[0]
    return TOKEN.finditer(_ASIDE.sub(keep_if_cards, code))


def _without_title(tokens: list[Token]) -> list[Token]:
    """The first cards may follow a title on its line, as in "Monday's deal: JD 5H ..."."""
    colon = tokens[0].string.find(":") if tokens else -1
    title = [token.lastgroup for token in tokens if token.start() < colon]
    cards_after = sum(token.lastgroup == "card" for token in tokens[len(title) :])
    if title.count("word") <= title.count("card") or cards_after < COLUMN_CARDS:
        return tokens
    return [token for token in tokens if token.start() > colon or token.lastgroup == "stock"]


def card_in(token: Token) -> int:
    rank, suit = token["rank"] or token["last_rank"], token["suit"] or token["first_suit"]
    return CARD_NAMES.index(_RANKS[rank.lower()] + _SUITS[suit.lower()])


def _place(token: Token) -> str:
    places = [place for place in ("column", "row", "tableau") if token[place]]
    return places[0] if places else "stock"


def is_bracketed(token: Token) -> bool:
    start, end = token.span()
    before, after = token.string[start - 1 : start], token.string[end : end + 1]
    return before + after in ("<>", "()", "[]") or after == "*"
