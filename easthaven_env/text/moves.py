"""Moves in words, as people and programs write them."""

import re
import reprlib

from easthaven_env.cards import CARD_NAMES, suit
from easthaven_env.checks import InputError, whole_number
from easthaven_env.core.moves import DEAL, FOUNDATION, TARGETS
from easthaven_env.core.position import COLUMNS
from easthaven_env.core.retry import RESTART, UNDO
from easthaven_env.seen_cards import SeenCards, is_home
from easthaven_env.text.reasons import why_it_stays
from easthaven_env.text.scanner import RANK, SUIT, SYMBOL, plain_text, scan

MOVES_LIMIT = 1024 * 1024  # characters of one game's moves

_WORDS = {DEAL: "deal", UNDO: "undo", RESTART: "restart"}
_CARD = rf"(?: (?:{RANK}) (?:\ of\ |\ (?={SYMBOL}))? (?:{SUIT}) | {SYMBOL} (?:{RANK}) )"
_COLUMN = r"(?:column|col|pile) \ ?"
_HOME = r"(?:its\ |the\ )? (?:home|foundations?)"
_TO = r"(?: \ ? (?: [-=]?> | [-–—→] ) \ ? | \ (?:onto|on\ to|on|to) \ )"  # noqa: RUF001
_NUMBERING = r"[0-9]{1,6} [.):] (?![0-9]+\b) \ ?"
_MOVE = re.compile(
    rf"""
    (?:{_NUMBERING})?
    (?: (?P<deal> (?:deal|draw) (?:\ from\ (?:the\ )?stock)? (?: : (?:\ {_CARD}){{1,7}} )? | stock )
      | (?P<undo> undo )
      | (?P<restart> restart )
      | (?:move\ )?
        (?: (?P<card>{_CARD}) (?: \ from\ (?: {_COLUMN} (?P<origin>[0-9]+) | (?P<back>{_HOME}) ) )?
          | (?:{_COLUMN})? (?P<source>[0-9]) (?={_TO}) )
        (?: (?:{_TO}|\ ?)
            (?: (?P<onto>{_CARD}) (?: \ in\ {_COLUMN} (?P<within>[0-9]+) )? (?![->→])
              | (?P<home> {_HOME} | (?<=[>-]) [fh] )
              | (?: (?P<empty>empty\ )? {_COLUMN} | (?<![a-z]) )
                (?P<column> [0-9] | (?<=>) [0-9]{{2,6}} ) (?![.):>-])
              | (?P<gap> (?:an?\ )? (?: empty (?:\ column)? | space | gap ) ) ) )?
        (?: ,?\ turning\ {_CARD} )?
      | (?P<action> [0-9]{{1,6}} )
    ) \.? (?:\ |$)
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_BETWEEN_MOVES = re.compile(r"[;|\n]|,(?!\s*turning\b)", re.IGNORECASE)
_UNDOS = re.compile(r"undo ([1-9][0-9]{0,2}) moves?\b", re.IGNORECASE)  # as `replay` writes them
_BOARD = re.compile(r"^Stock: ", re.MULTILINE)  # `replay` and `solve` print it among their moves
_MOVE_LINE = re.compile(r"\s*([0-9]+\. |(undo|restart)\s*$)", re.IGNORECASE)


def split_moves(text: str) -> list[str]:
    """The words of each move of a game. What is no move stays in, for `read_move` to refuse."""
    text = plain_text(text, MOVES_LIMIT)
    lines = [line.partition("#")[0] for line in text.splitlines()]
    if _BOARD.search(text):
        lines = [line for line in lines if _MOVE_LINE.match(line)]
    text, moves = "\n".join(lines), []
    if sum(map(int, _UNDOS.findall(text))) <= MOVES_LIMIT // len("undo "):
        text = _UNDOS.sub(lambda several: "undo " * int(several[1]), text)
    for piece in map(_tidy, _BETWEEN_MOVES.split(text)):
        start = 0
        while start < len(piece):
            move = _MOVE.match(piece, start)
            end = move.end() if move else len(piece)
            moves.append(piece[start:end].strip())
            start = end
    return moves


def read_move(words: str, seen: SeenCards) -> int:
    """The action that the words name, legal or not: `why_illegal` tells.

    Where the words leave the card or its target open, as "AS" and "3>5" do, just one legal action
    must fit them.

    Raises:
        ValueError: if the words are no move, or name a card or a place that is not there.
    """
    words = _tidy(plain_text(words))
    move = _MOVE.fullmatch(words)
    if not move:
        raise InputError(
            f"{reprlib.repr(words)} is not a move; write moves like 7D>8C, AS>home, QS>3 or deal"
        )
    if move["action"]:
        return whole_number(int(move["action"]), "an action", most=RESTART)
    for action, word in _WORDS.items():
        if move[word]:
            return action
    try:
        return _only_action(_cards(move, seen), move, seen)
    except InputError as error:
        raise InputError(f"cannot play {words[:80]!r}: {error}") from None


def write_move(action: int, seen: SeenCards) -> str:
    """Such as "7D>8C", "AS>home", "QS>3" or "deal", which `read_move` reads back."""
    if whole_number(action, "an action", most=RESTART) in _WORDS:
        return _WORDS[action]
    card, target = divmod(action, TARGETS)
    if target == FOUNDATION:
        return f"{CARD_NAMES[card]}>home"
    cards = seen.columns[target]
    return f"{CARD_NAMES[card]}>{CARD_NAMES[cards[-1]] if cards else target + 1}"


def _tidy(words: str) -> str:
    """Without the quotes and brackets of a list, and with single spaces."""
    return " ".join(re.sub(r"""["'\[\]]""", " ", words).split())


def _only_action(cards: tuple[int, ...], move: re.Match[str], seen: SeenCards) -> int:
    actions = [card * TARGETS + target for card in cards for target in _targets(card, move, seen)]
    if len(actions) == 1:
        return actions[0]
    legal = sorted(set(actions) & set(seen.legal_actions()))
    if len(legal) > 1:
        raise InputError(f"it could be {' or '.join(write_move(each, seen) for each in legal)}")
    if not legal:
        reason = None if move["source"] else why_it_stays(cards[0], seen)
        raise InputError(reason or f"no card of column {move['source']} can go there")
    return legal[0]


def _cards(move: re.Match[str], seen: SeenCards) -> tuple[int, ...]:
    """Those that the words may mean."""
    if move["source"]:
        cards = seen.columns[_column(move["source"])]
        if not cards:
            raise InputError(f"column {move['source']} is empty")
        return cards[-1:] if move["home"] else cards
    card = scan(move["card"])[0].card
    _check_place(card, FOUNDATION if move["back"] else None, move["origin"], seen)
    return (card,)


def _targets(card: int, move: re.Match[str], seen: SeenCards) -> list[int]:
    """Those that the words may mean."""
    if move["home"]:
        return [FOUNDATION]
    if move["column"]:
        column = _column(move["column"])
        if move["empty"] and seen.columns[column]:
            raise InputError(f"column {column + 1} is not empty")
        return [column]
    if move["gap"]:
        if all(seen.columns):
            raise InputError("no column is empty")
        return [seen.columns.index(())]
    if not move["onto"]:
        return list(range(TARGETS))
    onto = scan(move["onto"])[0].card
    place = _check_place(onto, None, move["within"], seen)
    if place == FOUNDATION and (onto + 1 != card or suit(onto) != suit(card)):
        raise InputError(f"{CARD_NAMES[onto]} is on its foundation")
    if place != FOUNDATION and (top := seen.columns[place][-1]) != onto:
        raise InputError(f"{CARD_NAMES[onto]} is covered by {CARD_NAMES[top]}")
    return [place]


def _check_place(card: int, said: int | None, column: str | None, seen: SeenCards) -> int:
    """The card's column, or FOUNDATION. It must be the place or the column that was named."""
    places = [place for place, cards in enumerate(seen.columns) if card in cards]
    if not places and not is_home(card, seen):
        raise InputError(f"{CARD_NAMES[card]} is not in sight")
    place = places[0] if places else FOUNDATION
    if (_column(column) if column else said) not in (None, place):
        where = f"in column {place + 1}" if places else "on its foundation"
        raise InputError(f"{CARD_NAMES[card]} is {where}")
    return place


def _column(number: str) -> int:
    if len(number) > 1 or not 1 <= int(number) <= COLUMNS:
        raise InputError(f"there is no column {number[:9]}; they are 1 to {COLUMNS}")
    return int(number) - 1
