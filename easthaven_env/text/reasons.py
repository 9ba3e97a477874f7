"""Why the rules refuse a move, in plain sentences. The core decides what is legal."""

from easthaven_env.cards import is_red, rank, suit
from easthaven_env.core.cardsets import KING
from easthaven_env.core.moves import DEAL, FOUNDATION, TARGETS, liftable
from easthaven_env.seen_cards import SeenCards, is_home, position_from

_RANKS = ("Ace", *map(str, range(2, 11)), "Jack", "Queen", "King")
_SUITS = ("clubs", "diamonds", "hearts", "spades")
_ONLY_KINGS = "Under these rules only a King may fill an empty column."


def why_illegal(action: int, seen: SeenCards) -> str | None:
    """None for a legal action."""
    if action in seen.legal_actions():
        return None
    if not 0 <= action <= DEAL:
        return "There is no such action."
    if action == DEAL:
        return _why_no_deal(seen)
    card, target = divmod(action, TARGETS)
    if reason := _why_not_lifted(card, seen):
        return reason
    if target == FOUNDATION:
        return _why_not_home(card, seen)
    if not seen.columns[target]:
        return _ONLY_KINGS
    if card in seen.columns[target]:
        return f"The {_name(card)} is already in column {target + 1}."
    top = seen.columns[target][-1]
    if rank(top) == 1:
        return f"Nothing goes on the {_name(top)}: columns are built downwards."
    return f"The {_name(top)} takes only {_other_colour(top, -1)}, not the {_name(card)}."


def why_it_stays(card: int, seen: SeenCards) -> str | None:
    """None for a card that has a move."""
    if any(action // TARGETS == card for action in seen.legal_actions()):
        return None
    if reason := _why_not_lifted(card, seen):
        return reason
    free = (
        "an empty column" if rank(card) == KING else f"{_other_colour(card, 1)} on top of a column"
    )
    kings = "" if all(seen.columns) else f" {_ONLY_KINGS}"
    return f"The {_name(card)} has nowhere to go: it needs {free}.{kings}"


def _why_no_deal(seen: SeenCards) -> str:
    if not seen.stock:
        return "The stock is empty."
    gaps = [str(number) for number, cards in enumerate(seen.columns, 1) if not cards]
    columns = f"columns {', '.join(gaps[:-1])} and {gaps[-1]}" if gaps[1:] else f"column {gaps[0]}"
    filler = " with a King" if seen.rules.spaces == "kings" else ""
    return f"Fill {columns}{filler} before you deal."


def _why_not_lifted(card: int, seen: SeenCards) -> str | None:
    position = position_from(seen.columns, seen.face_down, seen.foundations, seen.rules)
    if liftable(position) >> card & 1:
        return None
    if is_home(card, seen):
        if seen.rules.take_back:
            return "Only the top card of a foundation may come back."
        return "Under these rules a card on a foundation stays there."
    if not any(card in cards for cards in seen.columns):
        return "That card is not in sight."
    if seen.rules.groups == "single":
        return f"The {_name(card)} is covered, and under these rules only one card moves at a time."
    return f"The cards on the {_name(card)} do not go down from it in alternating colours."


def _why_not_home(card: int, seen: SeenCards) -> str:
    if is_home(card, seen):
        return f"The {_name(card)} is already on its foundation."
    wanted = card - rank(card) + 1 + seen.foundations[suit(card)]
    if wanted == card:
        return f"The {_name(card)} is covered, and cards go to a foundation one at a time."
    return f"The {_name(card)} cannot go to its foundation before the {_name(wanted)}."


def _name(card: int) -> str:
    return f"{_RANKS[rank(card) - 1]} of {_SUITS[suit(card)]}"


def _other_colour(card: int, higher: int) -> str:
    return f"a {'black' if is_red(card) else 'red'} {_RANKS[rank(card) - 1 + higher]}"
