"""What commands take: a DEAL (a number, `pysol:N` or a file), a file of deals, and a POSITION."""

import csv
import os
import re
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import TypeVar

from easthaven_env.cards import card_name
from easthaven_env.checks import InputError
from easthaven_env.core.cardsets import CARDS
from easthaven_env.deals import MOST_DEALS, Deal, as_deal, deal_label, is_numbered, opening_cards
from easthaven_env.game import Game, View
from easthaven_env.rules import Rules
from easthaven_env.text import SIZE_LIMIT, NotADealError, named_rules, plain_text

Parsed = TypeVar("Parsed")
Source = int | str | os.PathLike[str]

DEALS_LIMIT = 32 * 1024 * 1024  # bytes of a file of deals
_LONGEST_LINE = 10_000
# Not the # of "pysol:#7", nor that of a spreadsheet's "#N/A" or "#REF!".
_COMMENT = re.compile(r"(?<!:)(?<!: )#(?!N/A|[A-Z/0]+[!?])|//|^sep=")
_DEAL_COLUMN = re.compile(r"deals?([ _]?(numbers?|no\.?|id))?", re.IGNORECASE)
_OTHER_HEADER = re.compile(r"(game|seed|number|card)s?|[^0-9:]*\bdeals\b[^0-9]*", re.IGNORECASE)


def read_deal(spec: Source) -> Deal:
    """Numbers win over file names: `./17` or `Path("17")` is the file."""
    return read_game(spec, "standard").deal


def read_game(spec: Source | Deal, rules: Rules | str | None = None) -> Game:
    """A DEAL's opening. Without `rules`, those that its file names count, or else standard."""
    if path := _file_in(spec):
        return _parse_file(path, lambda content: _parse_game(content, rules))
    return Game(as_deal(spec), rules or "standard")  # type: ignore[arg-type]


def _parse_game(content: bytes, rules: Rules | str | None) -> Game:
    return Game(Deal.parse(content), rules or named_rules(plain_text(content)))


def read_view(spec: Source, rules: Rules | str | None = None) -> View:
    """A position in a file or, for "-", on standard input. Any DEAL gives its opening."""

    def parse(content: bytes) -> View:
        try:
            return _parse_game(content, rules).view()
        except NotADealError:
            return View.parse(content, rules)

    if spec == "-":
        return parse(sys.stdin.buffer.read(SIZE_LIMIT + 1))
    path = _file_in(spec)
    return _parse_file(path, parse) if path else read_game(spec, rules).view()


def read_deals(path: str | os.PathLike[str]) -> list[int | str]:
    """A file with one deal a line. Numbered deals come as numbers, and others as their labels.

    Raises:
        ValueError: naming the line of a bad or a repeated deal, or past 1,000,000 deals or 32 MiB.
    """
    return _parse_file(Path(os.path.expanduser(path)), _deals_in, DEALS_LIMIT)  # noqa: PTH111


def _file_in(spec: Source | Deal) -> Path | None:
    if isinstance(spec, str) and not spec.strip():
        raise InputError("the deal is empty; give a number, pysol:N or a file")
    is_label = isinstance(spec, str) and (is_numbered(spec) or len(spec.split()) == CARDS)
    if is_label or not isinstance(spec, str | os.PathLike):
        return None
    return Path(os.path.expanduser(spec))  # noqa: PTH111 (Path's own raises on "~nobody")


def _parse_file(path: Path, parse: Callable[[bytes], Parsed], limit: int = SIZE_LIMIT) -> Parsed:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)  # never more, as a device may have no end
    except OSError as error:
        hint = "; a deal is a number, pysol:N or a file" if limit == SIZE_LIMIT else ""
        raise type(error)(f"cannot read {str(path)[:200]!r}: {error.strerror}{hint}") from None
    try:
        return parse(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _deals_in(content: bytes) -> list[int | str]:
    deals: list[int | str] = []
    first_lines: dict[bytes, int] = {}
    for line, cells in _deal_cells(plain_text(content, DEALS_LIMIT)):
        try:
            if len(cells) > 1 and is_numbered(cells[0]):
                raise InputError(
                    f"{len(cells)} values stand here; give one deal a line, in plain digits, "
                    "or put the header 'deal' above their column"
                )
            label = deal_label(" ".join(cells))
            first = first_lines.setdefault(opening_cards(label), line)
            if first != line:
                raise InputError(f"deal {label} appears twice, first on line {first}")
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        deals.append(int(label) if label.isdigit() else label)
    if not deals:
        raise InputError("found no deals; give one a line: a number, pysol:N or 52 cards")
    return deals


def _deal_cells(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each deal's line and cells. Under a header, they are those of the column "deal"."""
    lines = text.splitlines()
    too_many = InputError(f"too many lines: the limit is {MOST_DEALS:,} deals")
    if len(lines) - lines.count("") > MOST_DEALS + 100:  # with room for a header and comments
        raise too_many
    rows, columns = list(_rows(lines)), slice(None)
    for index, (_, row) in enumerate(rows):
        if named := [place for place, cell in enumerate(row) if _DEAL_COLUMN.fullmatch(cell)]:
            is_last = not any(row[named[0] + 1 :])  # then 52 cards may spill into further cells
            rows, columns = rows[index + 1 :], slice(named[0], None if is_last else named[0] + 1)
            break
        if is_numbered("".join(_values(row))) or len(" ".join(row).split()) >= CARDS:
            rows = rows[1:] if _OTHER_HEADER.fullmatch("".join(rows[0][1])) else rows
            break
    if len(rows) > MOST_DEALS:
        raise too_many
    return ((line, _values(row[columns])) for line, row in rows)


def _rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """With their numbers. A quoted cell may run on over several lines."""
    numbered, usual = enumerate(lines, 1), ""
    for number, line in numbered:
        if len(line) > _LONGEST_LINE:
            raise InputError(f"line {number}: too long for a deal; give one deal a line")
        if _COMMENT.match(line.lstrip(' \t"')):
            continue
        unquoted = "".join(line.split('"')[::2])
        marks = [mark for mark in "\t;," if mark in unquoted]
        usual = usual if usual in marks else "".join(marks[:1])  # a note may hold the others
        delimiter = usual or ","
        onward = chain([line], (f" {later}" for _, later in numbered))
        try:
            row = next(csv.reader(onward, delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            raise InputError(f"line {number}: a quotation mark is out of place") from None
        if any(cells := [cell.strip().removeprefix("'") for cell in row]):
            yield number, cells


def _values(cells: list[str]) -> list[str]:
    """Up to a comment, and without the ".0" that a data frame gives to whole numbers."""
    values = _COMMENT.split("\n".join(cells), maxsplit=1)[0].split("\n")
    return [re.sub(r"^([0-9]{1,15})\.00?$", r"\1", value.strip()) for value in values if value]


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
