"""Putting a text's cards into a deal's order. A shape that could mean two deals is refused."""

from collections import Counter
from itertools import accumulate, pairwise

from easthaven_env.cards import CARD_NAMES
from easthaven_env.core.cardsets import CARDS
from easthaven_env.core.position import COLUMN_CARDS, COLUMNS, STOCK_START
from easthaven_env.deal_text.decoding import plain_text
from easthaven_env.deal_text.scanning import Card, Group, Scanner, unknown_card

_STOCK_CARDS = CARDS - STOCK_START
_ROWS = [COLUMNS] * COLUMN_CARDS
_LONGEST_MISTYPED_CARD = 3
_CLEAR_FORM = "write a column a line, deepest card first, and then 'Stock:' with 31 cards"


def parse_cards(content: str | bytes) -> list[int]:
    scanner = Scanner(plain_text(content))
    _check_whole_pack(scanner)
    groups = _cut_at_bars(scanner.groups)
    tableau, stock = _split_off_stock(groups)
    if stock:
        _check_numbers_ascend(stock)
        cards = _in_column_order(tableau) + _cards(stock)
    else:
        _check_is_a_plain_list(groups)
        cards = _cards(groups)
    _check_marks(cards[:STOCK_START])
    return [card.card for card in cards]


def _check_whole_pack(scanner: Scanner) -> None:
    if not scanner.groups:
        raise ValueError("found no cards; a deal has 52, written like AS, 10h or Q♦")
    cards = _cards(scanner.groups)
    found = {card.card for card in cards}
    missing = [name for card, name in enumerate(CARD_NAMES) if card not in found]
    lack = f"{', '.join(missing)} {'is' if len(missing) == 1 else 'are'} missing"
    first_lines: dict[int, int] = {}
    for card, line, _ in cards:
        if card in first_lines:
            doubled = f"line {line}: {CARD_NAMES[card]} appears twice, first on line "
            raise ValueError(f"{doubled}{first_lines[card]}" + (f", and {lack}" if missing else ""))
        first_lines[card] = line
    if missing:
        _check_skipped_lines(scanner)
        raise ValueError(f"{_short_place(scanner.groups)}: {lack} ({len(cards)} cards of 52)")


def _check_skipped_lines(scanner: Scanner) -> None:
    """With cards missing, a line that passed for a title may be a mistyped line of cards."""
    for line, tokens in scanner.skipped.items():
        words = [token for token in tokens if token.lastgroup == "word"]
        among_cards = scanner.groups[0].line < line < scanner.groups[-1].line
        if among_cards and not words and len(tokens) == 1:
            words = [token for token in tokens if token.lastgroup == "number"]
        has_cards = any(token.lastgroup == "card" for token in tokens)
        short = all(len(word[0]) <= _LONGEST_MISTYPED_CARD for word in words)
        if words and (short or (has_cards and line > scanner.groups[0].line)):
            raise unknown_card(line, words[0])


def _short_place(groups: list[Group]) -> str:
    """The lines on which a card is missing, as far as the shape tells."""
    sizes = _sizes(groups)
    usual = Counter(sizes).most_common(1)[0][0]
    starts = accumulate(sizes, initial=0)
    for group, size, start in zip(groups, sizes, starts, strict=False):
        if usual in (COLUMN_CARDS, COLUMNS) and size < usual and start < STOCK_START:
            return f"line {group.line}"
        if start == STOCK_START and usual > 1:
            groups = groups[groups.index(group) :]
            break
    else:
        short = [group for group in groups[:-1] if len(group.cards) < max(sizes[:-1])]
        groups = short[:1] or groups
    first, last = groups[0].line, groups[-1].line
    return f"line {first}" if first == last else f"lines {first} to {last}"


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
    ends = list(accumulate(_sizes(groups)))
    if STOCK_START in ends:
        count = ends.index(STOCK_START) + 1
        tableau, stock = groups[:count], groups[count:]
        labelled = any(group.place for group in tableau) and not any(g.place for g in stock)
        only_gap = stock[0].after_gap and not any(group.after_gap for group in tableau[1:])
        if labelled or only_gap or len(stock) == 1 or _sizes(tableau) == [COLUMN_CARDS] * COLUMNS:
            return tableau, stock
    return groups, []


def _split_at_label(groups: list[Group]) -> tuple[list[Group], list[Group]]:
    tableau: list[Group] = []
    stock: list[Group] = []
    in_stock = False
    for group in groups:
        room_left = len(_cards(stock)) < _STOCK_CARDS
        in_stock = group.place == "stock" if group.place else in_stock and room_left
        (stock if in_stock else tableau).append(group)
    if len(_cards(stock)) != _STOCK_CARDS:
        raise ValueError(f"line {stock[0].line}: the stock has {len(_cards(stock))} cards, not 31")
    return tableau, stock


def _in_column_order(tableau: list[Group]) -> list[Card]:
    numbers = {group.number for group in tableau} - {None}
    if len(numbers) == COLUMNS or any(group.place == "column" for group in tableau):
        return _numbered_columns(tableau)
    _check_numbers_ascend(tableau)
    cards, sizes = _cards(tableau), _sizes(tableau)
    if sizes == _ROWS:
        return [card for column in range(COLUMNS) for card in cards[column::COLUMNS]]
    for group, size in zip(tableau, sizes, strict=True):
        if group.place == "row":
            raise ValueError(f"line {group.line}: the table needs three rows of seven cards")
        if size % COLUMN_CARDS and max(sizes) > 1:
            raise ValueError(
                f"line {group.line}: {size} cards are not a column of 3, or one of three rows of 7"
            )
    return cards


def _numbered_columns(tableau: list[Group]) -> list[Card]:
    """Counted from 1, or from 0. A group without a number goes on with the one before it."""
    columns: dict[int, list[Card]] = {}
    number = None
    for group in tableau:
        number = number if group.number is None else group.number
        if number is None:
            raise ValueError(f"line {group.line}: this column has no number, though others do")
        columns.setdefault(number, []).extend(group.cards)
    first = 0 if 0 in columns else 1
    for number, cards in columns.items():
        if len(cards) != COLUMN_CARDS:
            raise ValueError(
                f"line {cards[-1].line}: column {number} has {len(cards)} cards, not 3"
            )
        if number >= first + COLUMNS:
            raise ValueError(f"line {cards[0].line}: there is no column {number}")
    return [card for number in sorted(columns) for card in columns[number]]


def _check_is_a_plain_list(groups: list[Group]) -> None:
    """52 cards may be broken into lines anyhow, but for shapes that people mean otherwise."""
    sizes = _sizes(groups)
    _check_numbers_ascend(groups)
    if sizes[:COLUMN_CARDS] == _ROWS:
        raise ValueError(
            f"line {groups[0].line}: lines of seven may be the table's rows or a list of 52 cards; "
            "put 'Stock:' after three rows, or put the list on one line"
        )
    stock_first = sizes[0] == _STOCK_CARDS and sizes[1] in (COLUMN_CARDS, COLUMNS, STOCK_START)
    stock_aside = sizes[:4] == [COLUMNS + 1] * COLUMN_CARDS + [1]
    if stock_first or stock_aside or any(group.place in ("column", "row") for group in groups):
        raise ValueError(f"line {groups[0].line}: cannot tell where the stock is; {_CLEAR_FORM}")


def _check_numbers_ascend(groups: list[Group]) -> None:
    numbered = [(group.number, group.line) for group in groups if group.number is not None]
    for (before, _), (number, line) in pairwise(numbered):
        if number < before:
            raise ValueError(f"line {line}: number {number} follows {before}; put lines in order")


def _check_marks(tableau: list[Card]) -> None:
    """If some cards are marked, the marks must tell the face-up cards from the others."""
    face_up = tableau[COLUMN_CARDS - 1 :: COLUMN_CARDS]
    for alike in (face_up, [card for card in tableau if card not in face_up]):
        for card in alike:
            if card.marked != alike[0].marked:
                raise ValueError(
                    f"line {card.line}: the marks for face up and face down do not fit "
                    f"{CARD_NAMES[card.card]}; a column's last card is its face-up one"
                )


def _cards(groups: list[Group]) -> list[Card]:
    return [card for group in groups for card in group.cards]


def _sizes(groups: list[Group]) -> list[int]:
    return [len(group.cards) for group in groups]
