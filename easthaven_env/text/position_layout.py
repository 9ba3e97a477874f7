"""Reading a typed position: a column a line, or a board whose columns run downwards."""

import re
from collections.abc import Iterator
from itertools import pairwise

from easthaven_env.cards import CARD_NAMES, RANK_LETTERS, SUIT_LETTERS, rank, suit
from easthaven_env.checks import InputError
from easthaven_env.core.observing import FACE_DOWN_SLOTS, HIDDEN_SLOTS
from easthaven_env.core.position import COLUMNS, STOCK_CARDS, Array, Position
from easthaven_env.rules import PRESETS, Rules
from easthaven_env.seen_cards import (
    MOST_FACE_DOWN,
    PlaceError,
    SeenCards,
    check_known,
    known_cards,
    position_from,
)
from easthaven_env.text.scanner import (
    ASIDE,
    RANK,
    RANKS,
    SUIT,
    SUITS,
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

Column = list[Token]  # its places from the deepest on

_PLACES = ("card", "hidden", "empty")
_LABELS = ("column", "foundations", "stock", "known", "rules")
_IGNORED = ("tableau", "up", "down", "deck")
_MOST_MISTYPED = 3
_CLEAR_FORM = "write a line for each column, such as 'Column 1: ?? ?? KH 5S' or 'Column 2:'"
_COMMENT = re.compile(r"^[\s\"']*%|(?<!#)#(?![#0-9])|###|//")
_TOLD_MOVE = re.compile(r"\s*[0-9]+\. (deal from the stock|\w\w (from|to its) )")  # as `replay` has
_CELL_BORDER = re.compile(r"[\t,;|]")
_ROUNDS = re.compile(r"\s*(?:round|deal)(s? (?:left|remain|to go))?", re.IGNORECASE)
_NOTHING = re.compile(r"0|no(thing)?|cards?|yet|all|are|is|still|so|far", re.IGNORECASE)
_SUIT_FIRST = re.compile(  # "H3", "H-3" or "hearts up to 3"
    rf"""(?<!\w) (?P<suit>{SUIT}) [\s"':=,;|-]* (?:(?:up\ )?to\ )?
         (?: (?P<rank>{RANK}) | (?P<number>1[123]|[01]) | none | empty | - ) (?!\w)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_FIELD = r"\b(?:groups|spaces|deal[ _-]with[ _-]gaps|take[ _-]back)\b"
_SETTING = re.compile(rf"({_FIELD})\W{{1,6}}(true|false|runs|single|any|kings)\b")
_NAMES_RULE = re.compile(rf"\b(?:{'|'.join(PRESETS)})\b|{_FIELD}", re.IGNORECASE)
_RULE = re.compile(rf"\W*(?:are )?(?:{_NAMES_RULE.pattern})", re.IGNORECASE)


def parse_position(
    content: str | bytes, rules: Rules | str | None
) -> tuple[Position, Rules, Array]:
    """Also the hidden cards that the text gives as known, as `check_known` returns them."""
    text = plain_text(content)
    rules = named_rules(text) if rules is None else Rules.parse(rules)
    groups = _join_continued(list(_read_lines(text)))
    stocks = [group for group in groups if group.place in ("stock", "known")]
    for stock in stocks:
        if stock.place == "stock" and of_kind(stock.tokens, "card"):
            advice = "leave its cards out, or give those that you know after 'Known stock:'"
            raise fault(stock, f"a player cannot see the stock; {advice}")
    foundations = _foundations([group for group in groups if group.place == "foundations"])
    columns = _columns([group for group in groups if group.place in (None, "column", "heading")])
    # Brackets round some of the cards mean that those are face down.
    has_marks = not all(token.marked for column in columns for token in of_kind(column, "card"))
    piles = [_pile(number, column, has_marks) for number, column in enumerate(columns, 1)]
    face_up, face_down = [up for _, up in piles], [len(down) for down, _ in piles]
    try:
        position = position_from(face_up, face_down, foundations, rules)
    except PlaceError as error:
        raise InputError(f"{name_lines(columns[error.place])}: {error}") from None
    except InputError as error:
        raise InputError(f"{name_lines(groups)}: {error}") from None
    for stock in stocks:
        _check_stock(stock, STOCK_CARDS - int(position["dealt"]))
    return position, rules, _known(position, [down for down, _ in piles], stocks)


def write_position(view: SeenCards) -> str:
    """One column a line, as `parse_position` reads it."""
    face_down, stock = known_cards(view)
    homes = zip(view.foundations, SUIT_LETTERS, strict=True)
    lines = [] if view.rules == Rules() else [["Rules:", str(view.rules)]]
    lines.append(["Foundations:", *(RANK_LETTERS[top - 1] + suit for top, suit in homes if top)])
    for number, (hidden, cards) in enumerate(zip(face_down, view.columns, strict=True), 1):
        marks = ["??" if card is None else f"[{CARD_NAMES[card]}]" for card in hidden]
        lines.append([f"Column {number}:", *marks, *(CARD_NAMES[card] for card in cards)])
    if stock:
        lines.append(["Known stock:", *("??" if c is None else CARD_NAMES[c] for c in stock)])
    return "\n".join(map(" ".join, lines))


def looks_like_position(text: str) -> bool:
    """A deal may have a few cards that could not be read, but it names those of its stock."""
    lines = [[token.kind for token in _tokens(line, 0)] for line in text.splitlines()]
    is_read = [2 * line.count("word") < len(line) or "foundations" in line[:1] for line in lines]
    kinds = [kind for line, read in zip(lines, is_read, strict=True) if read for kind in line]
    names_stock = any("stock" in line and "card" in line and "word" not in line for line in lines)
    is_marked = {"foundations", "hidden", "known"} & set(kinds) and not names_stock
    return "card" in kinds and (bool(is_marked) or kinds.count("hidden") > _MOST_MISTYPED)


# The rules


def named_rules(text: str) -> Rules:
    """Those of a line such as "Rules: kings", or else of a title, as `replay` writes one."""
    stated, titled = list[Group](), list[Group]()
    for line, content in enumerate(text.lower().splitlines(), 1):
        if "rule" not in content and not _SETTING.search(content):
            continue
        tokens = _tokens(content, line, keep_asides=True)
        solid = of_kind(tokens, "word", "card", "hidden", *_LABELS)
        if solid and _SETTING.match(solid[0].match.string, solid[0].match.start()):
            stated = stated or [Group(line, text="standard")]
            stated[-1].text += f"\n{content}"
        elif solid:
            found = [group for group in split_at_labels(tokens, _LABELS) if group.place == "rules"]
            (stated if solid[0].kind in _LABELS else titled).extend(found)
    given = [(_rules_in(group, bool(stated)), group) for group in stated or titled]
    for (rules, group), (other, later) in pairwise(given):
        if rules != other:
            raise fault(later, f"the rules are {other} here, but {rules} on line {group.line}")
    return given[0][0] if given else Rules()


def _rules_in(group: Group, is_stated: bool) -> Rules:
    """A remark may follow them, but no more of the rules may follow that."""
    text = _SETTING.sub(lambda one: f"{re.sub('[ -]', '_', one[1])}={one[2]}", group.text)
    text = re.sub(r" {0,9}= {0,9}", "=", text.removeprefix(" are "))
    items, end = list[str](), 0
    for item in re.finditer(r"\w+(=\w+)?", text):
        is_listed = is_stated and not text[end : item.start()].strip(", ")
        if items and not (is_listed or item[1] or _RULE.match(item[0])):
            break
        items.append(item[0])
        end = item.end()
    if is_stated and "=" in text[end:]:
        raise fault(group, "give all of the rules first, and a remark after a #")
    try:
        return Rules.parse(",".join(items))
    except InputError as error:
        raise fault(group, str(error)) from None


# Lines


def _read_lines(text: str) -> Iterator[Group]:
    """Titles, comments and the rules are left out."""
    after_foundations = False
    for line, content in enumerate(text.splitlines(), 1):
        tokens = [] if _TOLD_MOVE.match(content) else _tokens(content, line)
        for group in _groups(tokens, after_foundations):
            after_foundations = group.place == "foundations"
            yield group


def _tokens(content: str, line: int, keep_asides: bool = False) -> list[Token]:
    def blank_if_words(aside: re.Match[str]) -> str:
        is_remark = of_kind(scan(aside[0]), "word", "rules", "up", "down") and not keep_asides
        return " " * len(aside[0]) if is_remark else aside[0]

    tokens: list[Token] = []
    has_card, has_more = False, False  # than bars and dashes
    for token in scan(ASIDE.sub(blank_if_words, _COMMENT.split(content, maxsplit=1)[0]), line):
        if token.kind == "rules" and not _RULE.match(token.match.string, token.match.end()):
            is_word = has_more or (opens_a_remark(token) and not _NAMES_RULE.search(token.rest))
            token = token._replace(kind="word") if is_word else token
        # "##" also starts a comment: before words, where no face-down card could lie.
        is_text = token.kind in ("word", "row", "round", *_LABELS)
        if is_text and tokens and tokens[-1].text == "##" and (has_card or len(tokens) == 1):
            return tokens[:-1]
        if token.kind not in _IGNORED:
            tokens.append(token)
            has_card |= token.kind == "card"
            has_more |= token.kind not in ("bar", "empty")
    return tokens


def _groups(tokens: list[Token], after_foundations: bool) -> Iterator[Group]:
    if all(token.kind == "bar" for token in tokens):
        return
    solid = [token for token in tokens if token.kind not in ("bar", "empty")]
    if [token.number for token in solid] in ([*range(COLUMNS)], [*range(1, COLUMNS + 1)]):
        yield Group(tokens[0].line, "heading", tokens=solid)
        return
    if of_kind(solid[:1], "word") and not of_kind(solid, *_LABELS):
        text = solid[0].match.string
        if after_foundations and (places := _suits_first(text, solid[0].line)):
            yield Group(solid[0].line, "foundations", tokens=places)
            return
        if _suits_first(text) or _suits_first(text.partition(":")[2]):
            raise unknown_card(solid[0], "; the foundations come after 'Foundations:'")
    groups = split_at_labels([token for token in tokens if token.kind != "row"] or tokens, _LABELS)
    if _is_title(solid):  # unless it leads up to the foundations, as in "My foundations: 3H"
        groups = [group for group in groups if _gives_foundations(group)]
    for group in groups:
        if group.place == "foundations":
            group.tokens = foundation_places(group)
        elif group.place not in ("rules", "stock"):
            if (first := of_kind(group.tokens, "number")[:1]) and first == solid[:1]:
                group.place, group.number = "column", first[0].number
                group.tokens = group.tokens[group.tokens.index(first[0]) + 1 :]
            group.tokens = _places(group)
        is_lead_in = not group.place and groups[1:] and not of_kind(group.tokens, "card", "hidden")
        if group.place != "rules" and not is_lead_in:
            yield group


def _is_title(tokens: list[Token]) -> bool:
    """Mostly words. A line that starts with a label, or has a face-down card, must be read."""
    if not tokens or tokens[0].kind in ("stock", "known", "rules"):
        return False
    first, places = tokens[0], len(of_kind(tokens, *_PLACES))
    words = len(of_kind(tokens, "word", "rules"))
    if first.kind in (*_LABELS, "row", "round", "hidden", "number") and places:
        return False
    if first.kind in (*_LABELS, "row") and len(of_kind(tokens, "column")) < COLUMNS:
        return opens_a_remark(first)
    if first.kind == "number" and not words:  # an empty column, or else a date or the like
        return len(tokens) > 1 or len(first.text) > 1
    return words > 0 and places <= words


def _places(group: Group) -> list[Token]:
    """With the bars between them. Words such as "no cards yet" stand for none."""
    others = [token for token in group.tokens if token.kind not in (*_PLACES, "bar", "row")]
    says_none = group.place and not of_kind(group.tokens, "card", "hidden")
    for token in others:
        if not says_none or not _NOTHING.fullmatch(token.text):
            raise unknown_card(token, "; ?? is a face-down card")
    return of_kind(group.tokens, *_PLACES, "bar")


def _join_continued(groups: list[Group]) -> list[Group]:
    """Where the columns have labels, a line without one goes on with the line before it."""
    labelled = [index for index, group in enumerate(groups) if group.place in ("column", "heading")]
    if not labelled:
        return groups
    end = labelled[0] if groups[labelled[0]].place == "heading" else len(groups)
    joined: list[Group] = []
    for group in groups[:end]:
        if group.place is None and joined:
            joined[-1].tokens += group.tokens
        elif _shows_something(group):
            joined.append(group)
    return joined + groups[end:]


def _shows_something(group: Group) -> bool:
    """A row of dashes is a line under the heading, or the board of a won game."""
    return bool(group.place or of_kind(group.tokens, "card", "hidden"))


# The foundations


def foundation_places(group: Group) -> list[Token]:
    return _suits_first(group.text, group.line) or _places(group)


def _suits_first(text: str, line: int = 0) -> list[Token]:
    """The places of a text such as "H-3 C-0 D-A", if it holds nothing else."""
    if re.search(r"[^\W_]|[?♣♦♥♠♧♢♡♤❤]", _SUIT_FIRST.sub("", text)):
        return []
    names = []
    for pair in _SUIT_FIRST.finditer(text.lower()):
        reached = RANKS[pair["rank"]] if pair["rank"] else int(pair["number"] or 0)
        names.append(
            RANK_LETTERS[reached - 1] + SUIT_LETTERS[SUITS[pair["suit"]]] if reached else "--"
        )
    return scan(" ".join(names), line)


def _gives_foundations(group: Group) -> bool:
    given = group.text.partition(":")[2] if group.place == "foundations" else ""
    kinds = {token.kind for token in scan(given)}
    return bool(_suits_first(given)) or ("card" in kinds and "word" not in kinds)


def _foundations(groups: list[Group]) -> list[int]:
    """Each suit's top card, or all of its cards."""
    ranks: list[list[int]] = [[] for _ in SUIT_LETTERS]
    sizes = [len(of_kind(group.tokens, *_PLACES)) for group in groups]
    for group, size in zip(groups, sizes, strict=True):
        if group is not groups[0] and size == sizes[0] == len(ranks):
            raise fault(group, "a second position starts here; give just one")
        if of_kind(group.tokens, "hidden"):
            raise fault(group, "no card on a foundation is face down")
        for token in of_kind(group.tokens, "card"):
            ranks[suit(token.card)].append(rank(token.card))
    for letter, given in zip(SUIT_LETTERS, ranks, strict=True):
        if len(given) > 1 and sorted(given) != [*range(1, len(given) + 1)]:
            where = name_lines(groups)
            raise InputError(f"{where}: suit {letter} appears twice on the foundations")
    return [max(given, default=0) for given in ranks]


# The columns


def _columns(table: list[Group]) -> list[Column]:
    if not table:
        raise InputError(f"found no columns; {_CLEAR_FORM}")
    first, top = table[0], of_kind(table[0].tokens, *_PLACES)
    if first.place == "heading":
        return _board(table[1:], first.tokens)
    if any(group.place for group in table):
        return _numbered_columns(table)
    if len(table) == 1 and len(cells := _between_bars(first)) == COLUMNS:
        return cells
    is_no_column = of_kind(top[MOST_FACE_DOWN:], "hidden", "empty")
    if len(top) == COLUMNS and (len(table) != COLUMNS or is_no_column):
        return _board(table, top)
    if len(top) == COLUMNS or len(table) != COLUMNS:
        raise fault(first, f"cannot tell the seven columns apart; {_CLEAR_FORM}")
    return [group.tokens for group in table]


def _numbered_columns(table: list[Group]) -> list[Column]:
    """Counted from 1, or from 0."""
    first = 0 if any(group.number == 0 for group in table) else 1
    columns: dict[int, Column] = {}
    for group in table:
        if group.number is None:
            raise fault(group, "this column has no number, though others do")
        if group.number >= first + COLUMNS:
            raise fault(group, f"there is no column {group.number}")
        if columns.setdefault(group.number, group.tokens) is not group.tokens:
            raise fault(group, f"column {group.number} appears twice")
    for number in range(first, first + COLUMNS):
        if number not in columns:
            advice = f"write an empty one as 'Column {number}:'"
            raise InputError(f"{name_lines(table)}: column {number} is missing; {advice}")
    return [columns[number] for number in sorted(columns)]


def _between_bars(group: Group) -> list[Column]:
    cells: list[Column] = [[]]
    for token in group.tokens:
        if token.kind == "bar":
            cells.append([])
        else:
            cells[-1].append(token)
    is_framed = len(cells) == COLUMNS + 2 and not cells[0] and not cells[-1]
    return cells[1:-1] if is_framed else cells


def _board(rows: list[Group], heads: list[Token]) -> list[Column]:
    columns: list[Column] = [[] for _ in heads]
    has_cells = len({_extent(head, in_cells=True) for head in heads}) == COLUMNS
    extents = [_extent(head, has_cells) for head in heads]
    for depth, row in enumerate(filter(_shows_something, rows)):
        if row.place:
            raise fault(row, "this is no row of the board above it")
        places = of_kind(row.tokens, *_PLACES)
        for column, token in zip(_columns_under(extents, places, has_cells), places, strict=True):
            if token.kind != "empty":
                if len(columns[column]) != depth:
                    raise fault(row, f"column {column + 1} has a gap above {token.text}")
                columns[column].append(token)
    return columns


def _columns_under(heads: list[range], places: list[Token], in_cells: bool) -> list[int]:
    """A short row's places are told by a table's cells, or by standing under their heads."""
    if len(places) > COLUMNS:
        raise fault(places[0], f"this row has {len(places)} places, and the board has {COLUMNS}")
    if len(places) == COLUMNS:
        return list(range(COLUMNS))
    columns = []
    for extent in (set(_extent(token, in_cells)) for token in places):
        columns += [column for column, head in enumerate(heads) if extent & set(head)] or [-1]
    if len(columns) != len(places) or any(a >= b for a, b in pairwise([-1, *columns])):
        advice = "line them up, or write -- where a column has none"
        raise fault(places[0], f"cannot tell which columns these cards are in; {advice}")
    return columns


def _extent(token: Token, in_cells: bool) -> range:
    """The cell of its line that it stands in, or the characters that it takes up."""
    before = token.match.string[: token.match.start()]
    start = len(_CELL_BORDER.findall(before) if in_cells else before.expandtabs())
    return range(start, start + (1 if in_cells else len(token.text)))


def _pile(number: int, column: Column, has_marks: bool) -> tuple[list[Token], list[int]]:
    """The places that are face down, and the cards that are face up."""
    hidden, cards = list[Token](), list[int]()
    for token in of_kind(column, "card", "hidden"):
        if token.kind == "card" and not (has_marks and token.marked):
            cards.append(token.card)
        elif token.kind == "card" and token.rest.startswith("*"):
            advice = f"write ?? for a face-down card, or [{token.text}] if you know it"
            raise fault(token, f"{token.text} is marked; {advice}")
        elif cards:
            misfit = f"column {number} has a face-down card on {CARD_NAMES[cards[-1]]}"
            raise fault(token, f"{misfit}; a column runs from its deepest card to its top")
        else:
            hidden.append(token)
    return hidden, cards


# The hidden cards


def _check_stock(stock: Group, size: int) -> None:
    """Against what it says, as in "24 cards, 4 rounds left"."""
    kinds = [token.kind for token in of_kind(stock.tokens, *_PLACES)]
    said = None
    for token in of_kind(stock.tokens, "number"):
        rounds = _ROUNDS.match(token.match.string, token.match.end())
        if not rounds and said is None:
            said = token.number
        elif rounds and rounds[1] and token.number != (left := -(-size // COLUMNS)):
            misfit = f"the stock is given as {token.number} rounds"
            raise fault(stock, f"{misfit}, but the cards on the table leave {left}")
    if stock.place == "known":
        said = len(kinds) if len(kinds) > max(size, 1) else None
    elif said is None and kinds.count("hidden") > 1:  # one mark is a picture of the whole stock
        said = kinds.count("hidden")
    elif said is None and kinds == ["empty"]:
        said = 0
    if said not in (None, size):
        misfit = f"the stock is given as {said} cards"
        raise fault(stock, f"{misfit}, but those on the table leave {size} for it")


def _known(position: Position, face_down: list[list[Token]], stocks: list[Group]) -> Array:
    places = {
        MOST_FACE_DOWN * column + depth: token
        for column, hidden in enumerate(face_down)
        for depth, token in enumerate(reversed(hidden))
    }
    for stock in (group for group in stocks if group.place == "known"):
        if FACE_DOWN_SLOTS in places:
            raise fault(stock, "the known stock appears twice")
        if of_kind(stock.tokens, "empty") and of_kind(stock.tokens, "card"):
            raise fault(stock, "write ?? for a card of the stock that you do not know")
        places.update(enumerate(of_kind(stock.tokens, "card", "hidden"), FACE_DOWN_SLOTS))
    cards = {slot: token.card for slot, token in places.items() if token.kind == "card"}
    try:
        return check_known(position, [cards.get(slot, -1) + 1 for slot in range(HIDDEN_SLOTS)])
    except PlaceError as error:
        raise fault(places[error.place], str(error)) from None
