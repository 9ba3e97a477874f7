"""Reading a typed deal. A shape that could mean two deals is refused."""

import re
from collections import Counter
from dataclasses import replace
from itertools import accumulate, pairwise

from easthaven_env.cards import CARD_NAMES, RANK_LETTERS
from easthaven_env.checks import InputError
from easthaven_env.core.position import COLUMN_CARDS, COLUMNS, STOCK_CARDS, STOCK_START
from easthaven_env.text.position_layout import foundation_places, looks_like_position
from easthaven_env.text.scanner import (
    ASIDE,
    Group,
    Token,
    fault,
    name_lines,
    of_kind,
    opens_a_remark,
    plain_text,
    scan,
    split_at_labels,
    unknown_card,
)

_COLUMNS, _ROWS = [COLUMN_CARDS] * COLUMNS, [COLUMNS] * COLUMN_CARDS  # the sizes of their lines
_PLACES = ("column", "row", "tableau", "stock", "round", "deck")
_LABELS = (*_PLACES, "up", "down")
_WORDS = ("word", "hidden", "empty", "foundations", "known", "rules")  # as far as a deal goes
_COMMENT = re.compile(r"^[\s\"']*(?:#|%|-- )|#(?![0-9])|//")
_LIKE_A_CARD = re.compile(r"[a-z0-9]{1,2}|[0-9]..|jokers?", re.IGNORECASE)
_BACKWARDS = re.compile(r"bottom( card)? (first|up|to top)|from the bottom|revers", re.IGNORECASE)
_MOST_CARDS_NAMED, _LONGEST_MISTYPED_CARD = 6, 3
_CLEAR_FORM = "write a column a line, deepest card first, and then 'Stock:' with 31 cards"
# Solvitaire lists the stock from the bottom, and may write Aces and court cards as numbers.
_SOLVITAIRE = re.compile(r"""["']tableau piles["']\s*:|--- Tableau Piles -""")
_NUMBERED_RANK = re.compile(r"\b1[123]?(?=[cdhs]\b)", re.IGNORECASE)


class NotADealError(InputError):
    """The text is a position."""


def parse_cards(content: str | bytes) -> list[int]:
    text = plain_text(content)
    try:
        return _deal_in(text)
    except InputError:
        if not looks_like_position(text):
            raise
        raise NotADealError(
            "this is not a deal of 52 cards, but a position as a player sees it; "
            "`easthaven advise` takes such a position"
        ) from None


def _deal_in(text: str) -> list[int]:
    if solvitaire := _SOLVITAIRE.search(text):
        text = _NUMBERED_RANK.sub(lambda rank: RANK_LETTERS[int(rank[0]) - 1], text)
    groups, titles, marked = _read_lines(text)
    _check_whole_pack(groups, titles)
    for title in titles:
        _check_title(title, below_cards=title[0].line > groups[0].line)
    tableau, stock = _split_off_stock(groups)
    if stock:
        _check_numbers_ascend(stock)
        cards = _in_column_order(tableau) + _cards(stock)[:: -1 if solvitaire else 1]
    else:
        _check_is_a_plain_list(groups)
        cards = _cards(groups)
    _check_marks(cards[:STOCK_START], marked)
    return [token.card for token in cards]


def _cards(groups: list[Group]) -> list[Token]:
    return [token for group in groups for token in group.tokens]


def _sizes(groups: list[Group]) -> list[int]:
    return [len(group.tokens) for group in groups]


# Lines


def _read_lines(text: str) -> tuple[list[Group], list[list[Token]], set[int]]:
    """The groups of cards, the lines that are titles, and the cards that are set off."""
    groups, titles, marked = list[Group](), list[list[Token]](), set[int]()
    heading, face_up = Group(0), False  # a label without cards passes on to the next line
    for line, content in enumerate(text.splitlines(), 1):
        tokens = _tokens(content, line)
        if not groups:  # "Deck" names the stock only after other cards; here it is a title
            tokens = _without_title([token for token in tokens if token.kind != "deck"])
        if not (read := _unless_title(tokens)):
            heading.after_gap = True
            titles += [tokens] if tokens else []
            continue
        if of_kind(read, "stock") and _BACKWARDS.search(_COMMENT.split(content)[0]):
            raise fault(read[0], "list the stock in the order in which it is dealt")
        for group in split_at_labels(read, _PLACES):
            if group.place:
                heading.place = "stock" if group.place in ("round", "deck") else group.place
                heading.number, face_up = group.number, False
            cells: list[list[Token]] = [[]]
            for token in group.tokens:
                if token.kind == "card":
                    cells[-1].append(token)
                    marked |= {token.card} if face_up or token.marked else set()
                elif token.kind == "bar":
                    cells += [[]] if cells[-1] else []
                elif token.kind in ("up", "down"):
                    face_up = token.kind == "up"
                elif token.kind == "number" and not cells[0]:
                    heading.number = token.number
                else:
                    raise unknown_card(token)
            if cells[0]:
                groups += _cut_at_bars(replace(heading, line=line), cells)
                heading = Group(line)
    return groups, titles, marked


def _tokens(content: str, line: int) -> list[Token]:
    def keep_if_cards(aside: re.Match[str]) -> str:
        return aside[0] if _is_mostly_cards(_tokens(aside[0][1:-1], line)) else " "

    tokens = scan(ASIDE.sub(keep_if_cards, _COMMENT.split(content, maxsplit=1)[0]), line)
    return [token for token in tokens if token.kind != "empty" or token.text.isalpha()]


def _is_mostly_cards(tokens: list[Token]) -> bool:
    return len(of_kind(tokens, "card")) > len(of_kind(tokens, *_WORDS))


def _without_title(tokens: list[Token]) -> list[Token]:
    """The first cards may follow a title on its line, as in "Monday's deal: JD 5H ..."."""
    colon = tokens[0].match.string.find(":") if tokens else -1
    title = [token for token in tokens if token.match.start() < colon]
    rest = tokens[len(title) :]
    is_title = len(of_kind(title, *_WORDS)) > len(of_kind(title, "card"))
    if is_title and len(of_kind(rest, "card")) >= COLUMN_CARDS and not of_kind(title, "known"):
        return of_kind(title, "stock") + rest
    return tokens


def _unless_title(tokens: list[Token]) -> list[Token]:
    """What counts of a line. A title is mostly words, and does not start with a label."""
    if _is_mostly_cards(tokens):
        return tokens
    cards, words, labels = (of_kind(tokens, *kinds) for kinds in (["card"], _WORDS, _LABELS))
    if len(labels) == 1 and not cards and {it.text.lower() for it in words} <= {"the", "cards"}:
        return labels
    label = of_kind(tokens[:1], "column", "row", "stock")
    if not label or of_kind(tokens, *_PLACES) != label or opens_a_remark(tokens[0]):
        return []
    if not cards and tokens[0].rest.rstrip().endswith(":"):
        return label
    return tokens if words else []


def _cut_at_bars(heading: Group, cells: list[list[Token]]) -> list[Group]:
    """Bars part columns or rows as line ends do, unless they only part a column's cards."""
    if all(len(cell) < COLUMN_CARDS for cell in cells):
        cells = [[token for cell in cells for token in cell]]
    others = [Group(heading.line, tokens=cell) for cell in cells[1:] if cell]
    return [replace(heading, tokens=cells[0]), *others]


def _check_title(tokens: list[Token], below_cards: bool) -> None:
    """A line that is skipped must hold no card, and must not give another layout than ours."""
    first, words = tokens[0], of_kind(tokens, *_WORDS)
    if below_cards and len(words) == 1 and _LIKE_A_CARD.fullmatch(words[0].text):
        raise unknown_card(words[0])
    if first.kind == "foundations" and not opens_a_remark(first):
        places = foundation_places(split_at_labels(tokens, ("foundations", "stock"))[1])
        if of_kind(places, "card"):
            raise fault(first, "a deal has no card on the foundations")
    columns = [token.number for token in tokens if token.number is not None and token.number < 10]
    if len(set(columns)) == len(columns) == COLUMNS and columns != sorted(columns):
        raise fault(first, "the columns are out of order; put them left to right")
    if [token.kind for token in of_kind(tokens, "up", "down")] == ["up", "down", "down"]:
        raise fault(first, f"the face-up card comes first; {_CLEAR_FORM}")


# The pack


def _check_whole_pack(groups: list[Group], titles: list[list[Token]]) -> None:
    if not groups:
        raise InputError("found no cards; a deal has 52, written like AS, 10h or Q♦")
    cards = _cards(groups)
    found = {token.card for token in cards}
    missing = [name for card, name in enumerate(CARD_NAMES) if card not in found]
    lack = ", ".join(missing[:_MOST_CARDS_NAMED])
    if len(missing) > _MOST_CARDS_NAMED:
        lack += f" and {len(missing) - _MOST_CARDS_NAMED} more"
    lack += " is missing" if len(missing) == 1 else " are missing"
    firsts: dict[int, Token] = {}
    for token in cards:
        if (first := firsts.setdefault(token.card, token)) is not token:
            twice = f"{CARD_NAMES[token.card]} appears twice, first on line {first.line}"
            raise fault(token, f"{twice}, and {lack}" if missing else twice)
    if missing:
        if mistyped := _mistyped_card(groups, titles):
            raise unknown_card(mistyped, f", and {lack}")
        raise InputError(f"{name_lines(_short_groups(groups))}: {lack} (found {len(cards)} of 52)")


def _mistyped_card(groups: list[Group], titles: list[list[Token]]) -> Token | None:
    """With cards missing, a line that passed for a title may be a mistyped line of cards."""
    first, last = groups[0].line, groups[-1].line
    for tokens in titles:
        words, line = of_kind(tokens, *_WORDS), tokens[0].line
        alone = len(tokens) == 1 and tokens[0].kind != "bar" and first < line <= last + 1
        beside_cards = line > first and of_kind(tokens, "card")
        short = all(len(word.text) <= _LONGEST_MISTYPED_CARD for word in words)
        numbered = groups[0].number and tokens[0].kind == "number"
        if alone or (words and (short or beside_cards or numbered)):
            return (words or tokens)[0]
    return None


def _short_groups(groups: list[Group]) -> list[Group]:
    """Those in which a card is missing, as far as the shape tells."""
    sizes = _sizes(groups)
    usual = Counter(sizes).most_common(1)[0][0]
    for index, start in enumerate(accumulate(sizes[:-1], initial=0)):
        if usual in (COLUMN_CARDS, COLUMNS) and sizes[index] < usual and start < STOCK_START:
            return [groups[index]]
        if start == STOCK_START and usual > 1:
            return groups[index:]
    return [group for group in groups[:-1] if len(group.tokens) < max(sizes[:-1])][:1] or groups


# The order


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
        if labelled or only_gap or len(stock) == 1 or _sizes(tableau) == _COLUMNS:
            return tableau, stock
    return groups, []


def _split_at_label(groups: list[Group]) -> tuple[list[Group], list[Group]]:
    tableau, stock, in_stock = list[Group](), list[Group](), False
    for group in groups:
        room_left = len(_cards(stock)) < STOCK_CARDS
        in_stock = group.place == "stock" if group.place else in_stock and room_left
        (stock if in_stock else tableau).append(group)
    if len(_cards(stock)) != STOCK_CARDS:
        raise fault(stock[0], f"the stock has {len(_cards(stock))} cards, not 31")
    parts_the_table = tableau[0].line <= stock[0].line and stock[-1].line < tableau[-1].line
    if parts_the_table and any(group.number is None for group in tableau):
        raise fault(stock[0], f"the stock parts the table; {_CLEAR_FORM}")
    return tableau, stock


def _in_column_order(tableau: list[Group]) -> list[Token]:
    numbers = {group.number for group in tableau} - {None}
    if len(numbers) == COLUMNS or any(group.place == "column" for group in tableau):
        return _numbered_columns(tableau)
    _check_numbers_ascend(tableau)
    cards, sizes = _cards(tableau), _sizes(tableau)
    if sizes == _ROWS:
        return [card for column in range(COLUMNS) for card in cards[column::COLUMNS]]
    for group, size in zip(tableau, sizes, strict=True):
        if group.place == "row":
            raise fault(group, "the table needs three rows of seven cards")
        if size % COLUMN_CARDS and max(sizes) > 1:
            raise fault(group, f"{size} cards are not a column of 3, or one of three rows of 7")
    return cards


def _numbered_columns(tableau: list[Group]) -> list[Token]:
    """Counted from 1, or from 0. A group without a number goes on with the one before it."""
    columns: dict[int, list[Token]] = {}
    number = None
    for group in tableau:
        number = number if group.number is None else group.number
        if number is None:
            raise fault(group, "this column has no number, though others do")
        columns.setdefault(number, []).extend(group.tokens)
    for number, cards in columns.items():
        if len(cards) != COLUMN_CARDS:
            raise fault(cards[-1], f"column {number} has {len(cards)} cards, not 3")
        if number >= COLUMNS + (0 not in columns):
            raise fault(cards[0], f"there is no column {number}")
    return [card for number in sorted(columns) for card in columns[number]]


def _check_is_a_plain_list(groups: list[Group]) -> None:
    """52 cards may be broken into lines anyhow, but for shapes that people mean otherwise."""
    sizes = _sizes(groups)
    _check_numbers_ascend(groups)
    if sizes[:COLUMN_CARDS] == _ROWS:
        advice = "put 'Stock:' after three rows, or put the list on one line"
        raise fault(groups[0], f"lines of seven may be the table's rows or a list; {advice}")
    stock_first = any(sizes[-len(table) :] == table for table in (_COLUMNS, _ROWS, [STOCK_START]))
    stock_aside = sizes[:4] == [COLUMNS + 1] * COLUMN_CARDS + [1]
    if stock_first or stock_aside or any(group.place in ("column", "row") for group in groups):
        raise fault(groups[0], f"cannot tell where the stock is; {_CLEAR_FORM}")


def _check_numbers_ascend(groups: list[Group]) -> None:
    numbered = [(group.number, group) for group in groups if group.number is not None]
    for (before, _), (number, group) in pairwise(numbered):
        if number < before:
            raise fault(group, f"number {number} follows {before}; put lines in order")


def _check_marks(tableau: list[Token], marked: set[int]) -> None:
    """If some cards are marked, the marks must tell the face-up cards from the others."""
    face_up = tableau[COLUMN_CARDS - 1 :: COLUMN_CARDS]
    for alike in (face_up, [token for token in tableau if token not in face_up]):
        for token in alike:
            if (token.card in marked) != (alike[0].card in marked):
                misfit = f"the marks for face up and face down do not fit {CARD_NAMES[token.card]}"
                raise fault(token, f"{misfit}; a column's last card is its face-up one")
