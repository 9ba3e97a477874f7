"""Whether a text holds each card once, and if not, which card is at fault and on which line."""

import re
from collections import Counter
from itertools import accumulate

from easthaven_env.cards import CARD_NAMES
from easthaven_env.checks import InputError
from easthaven_env.core.position import COLUMN_CARDS, COLUMNS, STOCK_START
from easthaven_env.text.scanning import Group, Scanner, cards_of, sizes_of, unknown_card

_LONGEST_MISTYPED_CARD = 3
_MOST_CARDS_NAMED = 6
_LIKE_A_CARD = re.compile(r"[a-z0-9]{1,2}|[0-9]..|jokers?", re.IGNORECASE)


def check_whole_pack(scanner: Scanner) -> None:
    if not scanner.groups:
        raise InputError("found no cards; a deal has 52, written like AS, 10h or Q♦")
    cards = cards_of(scanner.groups)
    found = {card.card for card in cards}
    missing = [name for card, name in enumerate(CARD_NAMES) if card not in found]
    lack = _are_missing(missing)
    first_lines: dict[int, int] = {}
    for card, line, _ in cards:
        if card in first_lines:
            doubled = f"line {line}: {CARD_NAMES[card]} appears twice, first on line "
            raise InputError(f"{doubled}{first_lines[card]}" + (f", and {lack}" if missing else ""))
        first_lines[card] = line
    if missing:
        _check_skipped_lines(scanner, lack)
        raise InputError(f"{_short_place(scanner.groups)}: {lack} (found {len(cards)} of 52)")
    _check_no_extra_card(scanner)


def _are_missing(names: list[str]) -> str:
    listed = ", ".join(names[:_MOST_CARDS_NAMED])
    if len(names) > _MOST_CARDS_NAMED:
        listed += f" and {len(names) - _MOST_CARDS_NAMED} more"
    return f"{listed} {'is' if len(names) == 1 else 'are'} missing"


def _check_no_extra_card(scanner: Scanner) -> None:
    """Below the first card, a line with no more than "1S" or "Joker" on it is not a remark."""
    for line, tokens in scanner.skipped.items():
        words = [token for token in tokens if token.lastgroup == "word"]
        lone = len(words) == 1 and line > scanner.groups[0].line
        if lone and _LIKE_A_CARD.fullmatch(words[0][0]):
            raise unknown_card(line, words[0])


def _check_skipped_lines(scanner: Scanner, lack: str) -> None:
    """With cards missing, a line that passed for a title may be a mistyped line of cards."""
    first, last = scanner.groups[0].line, scanner.groups[-1].line
    for line, tokens in scanner.skipped.items():
        words = [token for token in tokens if token.lastgroup == "word"]
        alone = len(tokens) == 1 and tokens[0].lastgroup != "bar" and first < line <= last + 1
        beside_cards = line > first and any(token.lastgroup == "card" for token in tokens)
        short = all(len(word[0]) <= _LONGEST_MISTYPED_CARD for word in words)
        numbered = scanner.groups[0].number and tokens and tokens[0].lastgroup == "number"
        if alone or (words and (short or beside_cards or numbered)):
            raise unknown_card(line, (words or tokens)[0], f", and {lack}")


def _short_place(groups: list[Group]) -> str:
    """The lines on which a card is missing, as far as the shape tells."""
    sizes = sizes_of(groups)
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
