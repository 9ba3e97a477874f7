"""Reading a typed position: a column a line, or a board whose columns run downwards."""

import re
from itertools import pairwise

from easthaven_env.cards import CARD_NAMES, RANK_LETTERS, SUIT_LETTERS, rank, suit
from easthaven_env.checks import InputError
from easthaven_env.core.cardsets import SUITS
from easthaven_env.core.observing import FACE_DOWN_SLOTS, HIDDEN_SLOTS
from easthaven_env.core.position import COLUMNS, STOCK_CARDS, Array, Position
from easthaven_env.rules import Rules
from easthaven_env.seen_cards import (
    MOST_FACE_DOWN,
    ColumnError,
    SeenCards,
    check_known,
    position_from,
)
from easthaven_env.text.decoding import plain_text
from easthaven_env.text.position_scanning import RULES_LINE, Part, scan_position
from easthaven_env.text.scanning import Token, card_in, is_bracketed

Column = list[tuple[int, Token]]  # its places from the deepest on, each with its line

_CLEAR_FORM = "write a line for each column, such as 'Column 1: ?? ?? KH 5S' or 'Column 2:'"
_CELL_BORDER = re.compile(r"[\t,;|]")


def parse_position(
    content: str | bytes, rules: Rules | str | None
) -> tuple[Position, Rules, Array]:
    """Also the hidden cards that the text gives as known, as `check_known` returns them."""
    text = plain_text(content)
    if rules is None:
        rules = named[1] if (named := RULES_LINE.search(text)) else "standard"
    rules, parts = Rules.parse(rules), _join_continued(scan_position(text))
    stocks = [part for part in parts if part.kind == "stock"]
    table = [part for part in parts if part.kind not in ("stock", "foundations")]
    for part in stocks:
        if any(token.lastgroup == "card" for token in part.tokens):
            raise InputError(
                f"line {part.line}: a player cannot see the stock; leave its cards out"
            )
    foundations = _foundations([part for part in parts if part.kind == "foundations"])
    columns = _columns(table)
    piles = [_pile(number, column) for number, column in enumerate(columns, 1)]
    _check_brackets(columns)
    try:
        position = position_from([up for _, up in piles], [n for n, _ in piles], foundations, rules)
    except ColumnError as error:
        raise InputError(
            f"{_lines([line for line, _ in columns[error.column]])}: {error}"
        ) from None
    except InputError as error:
        raise InputError(f"{_lines([part.line for part in parts])}: {error}") from None
    for part in stocks:
        _check_stock(part, STOCK_CARDS - int(position["dealt"]))
    return position, rules, check_known(position, None)


def write_position(view: SeenCards, known: Array | None = None) -> str:
    """One column a line, as `parse_position` reads it."""
    entries = [0] * HIDDEN_SLOTS if known is None else known.tolist()
    names = [CARD_NAMES[entry - 1] if entry else "??" for entry in entries]
    homes = zip(view.foundations, SUIT_LETTERS, strict=True)
    lines = [] if view.rules == Rules() else [["Rules:", str(view.rules)]]
    lines.append(["Foundations:", *(RANK_LETTERS[top - 1] + suit for top, suit in homes if top)])
    for column, cards in enumerate(view.columns):
        hidden = names[MOST_FACE_DOWN * column :][: view.face_down[column]]
        marks = [name if name == "??" else f"?{name}" for name in reversed(hidden)]
        lines.append([f"Column {column + 1}:", *marks, *(CARD_NAMES[card] for card in cards)])
    if any(entries[FACE_DOWN_SLOTS:]):
        lines.append(["Known stock:", " ".join(names[FACE_DOWN_SLOTS:]).rstrip("? ")])
    return "\n".join(map(" ".join, lines))


def _lines(lines: list[int]) -> str:
    first, last = min(lines), max(lines)
    return f"line {first}" if first == last else f"lines {first} to {last}"


def _join_continued(parts: list[Part]) -> list[Part]:
    """Where the columns have labels, a line without one goes on with the line before it."""
    labelled = [index for index, part in enumerate(parts) if part.kind in ("column", "heading")]
    if not labelled:
        return parts
    end = labelled[0] if parts[labelled[0]].kind == "heading" else len(parts)
    joined: list[Part] = []
    for part in parts[:end]:
        if part.kind is None and joined:
            joined[-1].tokens += part.tokens
        elif part.kind or any(place.lastgroup != "empty" for place in part.places):
            joined.append(part)
    return joined + parts[end:]


def _foundations(parts: list[Part]) -> list[int]:
    """Each suit's top card, or all of its cards."""
    ranks: list[list[int]] = [[] for _ in range(SUITS)]
    for part in parts:
        if part is not parts[0] and len(part.places) == len(parts[0].places) == SUITS:
            raise InputError(f"line {part.line}: a second position starts here; give just one")
        for token in part.places:
            if token.lastgroup == "hidden":
                raise InputError(f"line {part.line}: no card on a foundation is face down")
            if token.lastgroup == "card":
                ranks[suit(card_in(token))].append(rank(card_in(token)))
    for letter, given in zip("CDHS", ranks, strict=True):
        if len(given) > 1 and sorted(given) != [*range(1, len(given) + 1)]:
            where = _lines([part.line for part in parts])
            raise InputError(f"{where}: suit {letter} appears twice on the foundations")
    return [max(given, default=0) for given in ranks]


def _columns(table: list[Part]) -> list[Column]:
    if not table:
        raise InputError(f"found no columns; {_CLEAR_FORM}")
    first = table[0]
    if first.kind == "heading":
        return _board(table[1:], first.tokens)
    if any(part.kind for part in table):
        return _numbered_columns(table)
    if len(table) == 1 and len(cells := _between_bars(first)) == COLUMNS:
        return cells
    is_board = len(first.places) == COLUMNS
    is_no_column = any(token.lastgroup != "card" for token in first.places[MOST_FACE_DOWN:])
    if is_board and (len(table) != COLUMNS or is_no_column):
        return _board(table, first.places)
    if is_board or len(table) != COLUMNS:
        raise InputError(f"line {first.line}: cannot tell the seven columns apart; {_CLEAR_FORM}")
    return [[(part.line, token) for token in part.places] for part in table]


def _numbered_columns(table: list[Part]) -> list[Column]:
    """Counted from 1, or from 0."""
    first = 0 if any(part.number == 0 for part in table) else 1
    columns: dict[int, Column] = {}
    for part in table:
        if part.number is None:
            raise InputError(f"line {part.line}: this column has no number, though others do")
        if part.number >= first + COLUMNS:
            raise InputError(f"line {part.line}: there is no column {part.number}")
        if part.number in columns:
            raise InputError(f"line {part.line}: column {part.number} appears twice")
        columns[part.number] = [(part.line, token) for token in part.places]
    for number in range(first, first + COLUMNS):
        if number not in columns:
            raise InputError(
                f"{_lines([part.line for part in table])}: column {number} is missing; "
                f"write an empty one as 'Column {number}:'"
            )
    return [columns[number] for number in sorted(columns)]


def _between_bars(part: Part) -> list[Column]:
    cells: list[Column] = [[]]
    for token in part.tokens:
        if token.lastgroup == "bar":
            cells.append([])
        else:
            cells[-1].append((part.line, token))
    is_framed = len(cells) == COLUMNS + 2 and not cells[0] and not cells[-1]
    return cells[1:-1] if is_framed else cells


def _board(rows: list[Part], heads: list[Token]) -> list[Column]:
    columns: list[Column] = [[] for _ in heads]
    for depth, row in enumerate(row for row in rows if _shows_something(row)):
        if row.kind is not None:
            raise InputError(f"line {row.line}: this is no row of the board above it")
        for column, token in zip(_columns_under(heads, row), row.places, strict=True):
            if token.lastgroup == "empty":
                continue
            if len(columns[column]) != depth:
                raise InputError(f"line {row.line}: column {column + 1} has a gap above {token[0]}")
            columns[column].append((row.line, token))
    return columns


def _shows_something(row: Part) -> bool:
    """A row of dashes is a line under the heading, or the board of a won game."""
    return row.kind is not None or any(token.lastgroup != "empty" for token in row.places)


def _columns_under(heads: list[Token], row: Part) -> list[int]:
    """A short row's places are told by a table's cells, or by standing under their heads."""
    if len(row.places) == COLUMNS:
        return list(range(COLUMNS))
    has_cells = len({_cell_of(head) for head in heads}) == COLUMNS
    columns = []
    for token in row.places:
        columns += [
            column
            for column, head in enumerate(heads)
            if (_cell_of(head) == _cell_of(token) if has_cells else _overlap(head, token))
        ] or [-1]
    if len(columns) != len(row.places) or any(a >= b for a, b in pairwise([-1, *columns])):
        raise InputError(
            f"line {row.line}: cannot tell which columns these cards are in; "
            "line them up, or write -- where a column has none"
        )
    return columns


def _cell_of(token: Token) -> int:
    return len(_CELL_BORDER.findall(token.string, 0, token.start()))


def _overlap(head: Token, token: Token) -> bool:
    (start, end), (head_start, head_end) = _span(token), _span(head)
    return start < head_end and head_start < end


def _span(token: Token) -> tuple[int, int]:
    start = len(token.string[: token.start()].expandtabs())
    return start, start + len(token[0])


def _pile(number: int, column: Column) -> tuple[int, list[int]]:
    """How many cards are face down, and those that are face up."""
    hidden, cards = 0, list[int]()
    for line, token in column:
        if token.lastgroup == "card":
            cards.append(card_in(token))
        elif token.lastgroup == "hidden":
            if cards:
                raise InputError(
                    f"line {line}: column {number} has a face-down card on "
                    f"{CARD_NAMES[cards[-1]]}; a column runs from its deepest card to its top"
                )
            hidden += 1
    return hidden, cards


def _check_brackets(columns: list[Column]) -> None:
    """In a typed deal, brackets round some of the cards mean that those are face down."""
    cards = [place for column in columns for place in column if place[1].lastgroup == "card"]
    marked = [(line, token) for line, token in cards if is_bracketed(token)]
    if 0 < len(marked) < len(cards):
        line, token = marked[0]
        raise InputError(f"line {line}: {token[0]} is marked; write ?? for a face-down card")


def _check_stock(part: Part, size: int) -> None:
    kinds = [token.lastgroup for token in part.places]
    said = part.number
    if said is None and kinds.count("hidden") > 1:  # one mark is a picture of the whole stock
        said = kinds.count("hidden")
    elif said is None and kinds == ["empty"]:
        said = 0
    if said is not None and said != size:
        raise InputError(
            f"line {part.line}: the stock is given as {said} cards, but those on the table "
            f"leave {size} for it"
        )
