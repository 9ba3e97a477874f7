"""Putting a text's cards into a deal's order. A shape that could mean two deals is refused."""

import re
from itertools import accumulate, pairwise

from easthaven_env.cards import CARD_NAMES
from easthaven_env.checks import InputError
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.position import COLUMN_CARDS, COLUMNS, STOCK_START
from easthaven_env.text.decoding import plain_text
from easthaven_env.text.pack import check_whole_pack
from easthaven_env.text.position_scanning import pointing_to_advise
from easthaven_env.text.scanning import Group, Scanner, TypedCard, cards_of, sizes_of

_STOCK_CARDS = CARDS - STOCK_START
_COLUMNS, _ROWS = [COLUMN_CARDS] * COLUMNS, [COLUMNS] * COLUMN_CARDS  # the sizes of their lines
_CLEAR_FORM = "write a column a line, deepest card first, and then 'Stock:' with 31 cards"
# Solvitaire's JSON and its printed board list the stock from the bottom: the last card comes first.
_SOLVITAIRE = re.compile(r"""["']tableau piles["']\s*:|--- Tableau Piles -""")


def parse_cards(content: str | bytes) -> list[int]:
    with pointing_to_advise(content):
        return _deal_in(content)


def _deal_in(content: str | bytes) -> list[int]:
    text = plain_text(content)
    scanner = Scanner(text)
    check_whole_pack(scanner)
    _check_table_headings(scanner)
    groups = _cut_at_bars(scanner.groups)
    tableau, stock = _split_off_stock(groups)
    if stock:
        _check_numbers_ascend(stock)
        cards = (
            _in_column_order(tableau) + cards_of(stock)[:: -1 if _SOLVITAIRE.search(text) else 1]
        )
    else:
        _check_is_a_plain_list(groups)
        cards = cards_of(groups)
    _check_marks(cards[:STOCK_START])
    return [card.card for card in cards]


def _check_table_headings(scanner: Scanner) -> None:
    """A table's heading is skipped as a title, so it must not give another order than ours."""
    for line, tokens in scanner.skipped.items():
        numbers = [token["index"] or token["number"] for token in tokens]
        columns = [number for number in numbers if number and len(number) == 1]
        if len(set(columns)) == len(columns) == COLUMNS and columns != sorted(columns):
            raise InputError(f"line {line}: the columns are out of order; put them left to right")
        if [token["side"].lower() for token in tokens if token["side"]] == ["up", "down", "down"]:
            raise InputError(f"line {line}: the face-up card comes first; {_CLEAR_FORM}")


def _cut_at_bars(groups: list[Group]) -> list[Group]:
    """Bars part columns or rows as line ends do, unless they only part a column's cards."""
    parts = []
    for group in groups:
        spans = list(pairwise(sorted({0, *group.bars, len(group.cards)})))
        if all(end - start < COLUMN_CARDS for start, end in spans):
            spans = [(0, len(group.cards))]
        for start, end in spans:
            part = Group(group.line, cards=group.cards[start:end])
            if start == 0:
                part.place, part.number, part.after_gap = group.place, group.number, group.after_gap
            parts.append(part)
    return parts


def _split_off_stock(groups: list[Group]) -> tuple[list[Group], list[Group]]:
    """The stock is empty if nothing sets it apart."""
    if any(group.place == "stock" for group in groups):
        return _split_at_label(groups)
    ends = list(accumulate(sizes_of(groups)))
    if STOCK_START in ends:
        count = ends.index(STOCK_START) + 1
        tableau, stock = groups[:count], groups[count:]
        labelled = any(group.place for group in tableau) and not any(g.place for g in stock)
        only_gap = stock[0].after_gap and not any(group.after_gap for group in tableau[1:])
        if labelled or only_gap or len(stock) == 1 or sizes_of(tableau) == _COLUMNS:
            return tableau, stock
    return groups, []


def _split_at_label(groups: list[Group]) -> tuple[list[Group], list[Group]]:
    tableau: list[Group] = []
    stock: list[Group] = []
    in_stock = False
    for group in groups:
        room_left = len(cards_of(stock)) < _STOCK_CARDS
        in_stock = group.place == "stock" if group.place else in_stock and room_left
        (stock if in_stock else tableau).append(group)
    if len(cards_of(stock)) != _STOCK_CARDS:
        raise InputError(
            f"line {stock[0].line}: the stock has {len(cards_of(stock))} cards, not 31"
        )
    parts_the_table = tableau[0].line <= stock[0].line and stock[-1].line < tableau[-1].line
    if parts_the_table and any(group.number is None for group in tableau):
        raise InputError(f"line {stock[0].line}: the stock parts the table; {_CLEAR_FORM}")
    return tableau, stock


def _in_column_order(tableau: list[Group]) -> list[TypedCard]:
    numbers = {group.number for group in tableau} - {None}
    if len(numbers) == COLUMNS or any(group.place == "column" for group in tableau):
        return _numbered_columns(tableau)
    _check_numbers_ascend(tableau)
    cards, sizes = cards_of(tableau), sizes_of(tableau)
    if sizes == _ROWS:
        return [card for column in range(COLUMNS) for card in cards[column::COLUMNS]]
    for group, size in zip(tableau, sizes, strict=True):
        if group.place == "row":
            raise InputError(f"line {group.line}: the table needs three rows of seven cards")
        if size % COLUMN_CARDS and max(sizes) > 1:
            raise InputError(
                f"line {group.line}: {size} cards are not a column of 3, or one of three rows of 7"
            )
    return cards


def _numbered_columns(tableau: list[Group]) -> list[TypedCard]:
    """Counted from 1, or from 0. A group without a number goes on with the one before it."""
    columns: dict[int, list[TypedCard]] = {}
    number = None
    for group in tableau:
        number = number if group.number is None else group.number
        if number is None:
            raise InputError(f"line {group.line}: this column has no number, though others do")
        columns.setdefault(number, []).extend(group.cards)
    first = 0 if 0 in columns else 1
    for number, cards in columns.items():
        if len(cards) != COLUMN_CARDS:
            raise InputError(
                f"line {cards[-1].line}: column {number} has {len(cards)} cards, not 3"
            )
        if number >= first + COLUMNS:
            raise InputError(f"line {cards[0].line}: there is no column {number}")
    return [card for number in sorted(columns) for card in columns[number]]


def _check_is_a_plain_list(groups: list[Group]) -> None:
    """52 cards may be broken into lines anyhow, but for shapes that people mean otherwise."""
    sizes = sizes_of(groups)
    _check_numbers_ascend(groups)
    if sizes[:COLUMN_CARDS] == _ROWS:
        raise InputError(
            f"line {groups[0].line}: lines of seven may be the table's rows or a list of 52 cards; "
            "put 'Stock:' after three rows, or put the list on one line"
        )
    stock_first = any(sizes[-len(table) :] == table for table in (_COLUMNS, _ROWS, [STOCK_START]))
    stock_aside = sizes[:4] == [COLUMNS + 1] * COLUMN_CARDS + [1]
    if stock_first or stock_aside or any(group.place in ("column", "row") for group in groups):
        raise InputError(f"line {groups[0].line}: cannot tell where the stock is; {_CLEAR_FORM}")


def _check_numbers_ascend(groups: list[Group]) -> None:
    numbered = [(group.number, group.line) for group in groups if group.number is not None]
    for (before, _), (number, line) in pairwise(numbered):
        if number < before:
            raise InputError(f"line {line}: number {number} follows {before}; put lines in order")


def _check_marks(tableau: list[TypedCard]) -> None:
    """If some cards are marked, the marks must tell the face-up cards from the others."""
    face_up = tableau[COLUMN_CARDS - 1 :: COLUMN_CARDS]
    for alike in (face_up, [card for card in tableau if card not in face_up]):
        for card in alike:
            if card.marked != alike[0].marked:
                raise InputError(
                    f"line {card.line}: the marks for face up and face down do not fit "
                    f"{CARD_NAMES[card.card]}; a column's last card is its face-up one"
                )
