"""Finding the cards, marks and labels in a typed deal or position. The layouts order them."""

import json
import re
import reprlib
import unicodedata
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from easthaven_env.cards import RANK_LETTERS, SUIT_LETTERS
from easthaven_env.checks import InputError
from easthaven_env.core.cardsets import KING

SIZE_LIMIT = 64 * 1024  # bytes, or characters of a str

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
RANKS = {"10": 10} | {
    name: rank
    for names in (RANK_LETTERS.lower(), _RANK_WORDS.split())
    for rank, name in enumerate(names, 1)
}
SUITS = {"❤": SUIT_LETTERS.index("H")} | {
    name: suit
    for names in (SUIT_LETTERS.lower(), "♣♦♥♠", "♧♢♡♤", ("clubs", "diamonds", "hearts", "spades"))
    for suit, name in enumerate(names)
}
RANK, SUIT, SYMBOL = "|".join(RANKS), "|".join(SUITS), "[♣♦♥♠♧♢♡♤❤]"

_PUNCTUATION = r"""\s,;:=|/\\.'"`“”‘’*•()<>\[\]{}+_\-–—\x1a"""  # noqa: RUF001
_END = rf"(?![^{_PUNCTUATION}])"
_TOKEN = re.compile(
    rf"""
      (?P<hidden> (?<![a-z0-9]) (?: \?\?? | \#\# | xx\b ) )
    | (?P<empty> (?<![\w–—-]) (?: --? | [–—] | \[\ ?\] | empty | none ) (?![\w–—-]) )
    | (?P<card> (?P<rank>{RANK}) (?:\ of\ |\ )? (?P<suit>{SUIT}) {_END}
              | (?P<first_suit>{SYMBOL}) (?P<last_rank>{RANK}) {_END} )
    | (?P<column> (?:column|col|pile|tableau) [ ._#]{{0,3}} [0-9] {_END} )
    | (?P<row> row [ ._#]{{0,3}} [0-9] {_END} )
    | (?P<round> round [ ._#]{{0,3}} [0-9] {_END} )
    | (?P<foundations> (?:fo?undations?|founds|home) \b )
    | (?P<known> known [ _-] (?:stock|talon) {_END} )
    | (?P<stock> (?:stock(?:\ ?pile)?|talon|draw\ pile) {_END} )
    | (?P<deck> deck {_END} )
    | (?P<tableau> (?:tableau|columns|piles) {_END} )
    | (?P<rules> rule(?:s|\ ?set)? {_END} )
    | (?P<up> (?:face[ -]?)?up {_END} )
    | (?P<down> (?:face[ -]?)?down {_END} )
    | (?P<number> \#?[0-9]{{1,30}} {_END} )
    | (?P<bar> [|;/] )
    | (?P<word> [^{_PUNCTUATION}]+ )
    """,  # noqa: RUF001
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
ASIDE = re.compile(r"\([^()]*\)")  # such as "(31 cards)" or "(face up)"
_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CARD_WORD = re.compile(rf"(?<![\w'’])(aces?|({SUIT})({RANK})?)\b|{SYMBOL}", re.IGNORECASE)  # noqa: RUF001


class Token(NamedTuple):
    kind: str  # a group's name in _TOKEN
    match: re.Match[str]
    line: int

    @property
    def text(self) -> str:
        return self.match[0]

    @property
    def rest(self) -> str:
        """What follows on its line."""
        return self.match.string[self.match.end() :]

    @property
    def card(self) -> int:
        rank = self.match["rank"] or self.match["last_rank"]
        suit = self.match["suit"] or self.match["first_suit"]
        return SUITS[suit.lower()] * KING + RANKS[rank.lower()] - 1

    @property
    def number(self) -> int | None:
        if self.kind in ("column", "row", "round"):
            return int(self.text[-1])
        return int(self.text.lstrip("#")) if self.kind == "number" else None

    @property
    def marked(self) -> bool:
        """Set off by brackets or a star, as people show which cards are face down."""
        (start, end), line = self.match.span(), self.match.string
        before, after = line[start - 1 : start], line[end : end + 1]
        return before + after in ("<>", "()", "[]") or after == "*"


@dataclass
class Group:
    """What stands on one line, from a label up to the next."""

    line: int
    place: str | None = None  # the kind of its label
    number: int | None = None  # as in "Column 3", or a bare "3"
    tokens: list[Token] = field(default_factory=list)
    text: str = ""
    after_gap: bool = False  # a line without cards comes before it


def plain_text(content: str | bytes, limit: int = SIZE_LIMIT) -> str:
    """Without byte-order marks and other invisible characters, and with ordinary spaces."""
    if not isinstance(content, str | bytes | bytearray):
        raise TypeError(f"the text must be str or bytes, not {type(content).__name__}")
    if len(content) > limit:
        size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
        raise InputError(f"too large: the limit is {size}")
    if not isinstance(content, str):  # what is not UTF, such as Windows' dashes, parts cards
        content = content.decode(json.detect_encoding(content), "replace").replace("\ufffd", " ")
    if "\0" in content:
        raise InputError("this is not text; save it as plain text or CSV")
    # Character by character, as normalising a run of accents takes square time.
    table = {ord(character): _plain(character) for character in set(content)}
    return _TERMINAL_COLOURS.sub("", content).translate(table)


def _plain(character: str) -> str:
    is_invisible = unicodedata.category(character) == "Cf" or character in "\ufe0e\ufe0f"
    return "" if is_invisible else unicodedata.normalize("NFKC", character)


def scan(text: str, line: int = 0) -> list[Token]:
    return [Token(str(match.lastgroup), match, line) for match in _TOKEN.finditer(text)]


def split_at_labels(tokens: list[Token], labels: Container[str]) -> list[Group]:
    """The first group has no label, and may be empty."""
    groups, start, line = [Group(tokens[0].line)], 0, tokens[0].match.string
    for token in tokens:
        if token.kind in labels:
            groups[-1].text, start = line[start : token.match.start()], token.match.end()
            groups.append(Group(token.line, token.kind, token.number))
        else:
            groups[-1].tokens.append(token)
    groups[-1].text = line[start:]
    return groups


def opens_a_remark(label: Token) -> bool:
    """As in "Home from work": plain words run on from the label, and name nothing of the game."""
    runs_on = r" +[a-z]" if label.text.lower() == "home" else r"( +[a-z]+){2}[^0-9:=]*$"
    return bool(re.match(runs_on, label.rest, re.IGNORECASE)) and not _CARD_WORD.search(label.rest)


def of_kind(tokens: Iterable[Token], *kinds: str) -> list[Token]:
    return [token for token in tokens if token.kind in kinds]


def name_lines(things: Sequence[Token] | Sequence[Group]) -> str:
    first, last = min(thing.line for thing in things), max(thing.line for thing in things)
    return f"line {first}" if first == last else f"lines {first} to {last}"


def fault(where: Token | Group, cause: str) -> InputError:
    return InputError(f"line {where.line}: {cause}")


def unknown_card(token: Token, also: str = "") -> InputError:
    advice = "write cards like AS, 10h or Q♦, and comments after a #"
    return fault(token, f"unknown card {reprlib.repr(token.text)}{also}; {advice}")
