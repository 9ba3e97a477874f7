"""Why the rules refuse a move, in sentences for the person. The core decides what is legal."""

from easthaven_env import Move, View, is_red, rank, suit
from easthaven_env.internal import InputError
from easthaven_env.kernels import DEAL, FOUNDATION, KING, TARGETS, liftable, position_of

_RANKS = ("Ace", *map(str, range(2, 11)), "Jack", "Queen", "King")
_SUITS = ("clubs", "diamonds", "hearts", "spades")
_ONLY_KINGS = "Under these rules only a King may fill an empty column."


def liftable_cards(view: View) -> list[int]:
    in_reach = liftable(position_of(view))
    return [card for card in range(52) if in_reach >> card & 1]


def blocking_gaps(view: View) -> list[int]:
    """The empty columns that keep the stock from being dealt."""
    blocked = view.stock > 0 and DEAL not in view.legal_actions()
    return [column for column, cards in enumerate(view.columns) if blocked and not cards]


def legal_move(view: View, action: int) -> Move:
    for move in view.moves():
        if move.action == action:
            return move
    reason = why_not(view, action) if action <= DEAL else "There is no such action."
    raise InputError(f"action {action} is not legal here. {reason}")


def why_not(view: View, action: int) -> str | None:
    """None for a legal action."""
    if action in view.legal_actions():
        return None
    if action == DEAL:
        return _why_no_deal(view)
    card, target = divmod(action, TARGETS)
    if card not in liftable_cards(view):
        return _why_not_lifted(view, card)
    if target == FOUNDATION:
        return _why_not_home(view, card)
    if not view.columns[target]:
        return _ONLY_KINGS
    if card in view.columns[target]:
        return f"The {_name(card)} is already in column {target + 1}."
    top = view.columns[target][-1]
    if rank(top) == 1:
        return f"Nothing goes on the {_name(top)}: columns are built downwards."
    return f"The {_name(top)} takes only {_other_colour(top, -1)}, not the {_name(card)}."


def why_it_stays(view: View, card: int) -> str | None:
    """None for a card that has a move."""
    if any(move.card == card for move in view.moves()):
        return None
    if card not in liftable_cards(view):
        return _why_not_lifted(view, card)
    free = (
        "an empty column" if rank(card) == KING else f"{_other_colour(card, 1)} on top of a column"
    )
    kings = "" if all(view.columns) else f" {_ONLY_KINGS}"
    return f"The {_name(card)} has nowhere to go: it needs {free}.{kings}"


def why_no_move(view: View) -> str | None:
    """None unless the game is lost for want of a move."""
    if view.won or view.legal_actions():
        return None
    if all(view.columns):
        return "The stock is empty, and no card has a place to go."
    stock = "cannot be dealt while a column is empty" if view.stock else "is empty"
    filler = "King" if view.rules.spaces == "kings" else "card"
    return f"No {filler} is free to fill the empty column, and the stock {stock}."


def _why_no_deal(view: View) -> str:
    gaps = [str(column + 1) for column in blocking_gaps(view)]
    if not gaps:
        return "The stock is empty."
    columns = f"columns {', '.join(gaps[:-1])} and {gaps[-1]}" if gaps[1:] else f"column {gaps[0]}"
    filler = " with a King" if view.rules.spaces == "kings" else ""
    return f"Fill {columns}{filler} before you deal."


def _why_not_lifted(view: View, card: int) -> str:
    if card in view.unseen:
        return "That card is not in sight."
    if _is_home(view, card):
        if view.rules.take_back:
            return "Only the top card of a foundation may come back."
        return "Under these rules a card on a foundation stays there."
    if view.rules.groups == "single":
        return f"The {_name(card)} is covered, and under these rules only one card moves at a time."
    return f"The cards on the {_name(card)} do not go down from it in alternating colours."


def _why_not_home(view: View, card: int) -> str:
    if _is_home(view, card):
        return f"The {_name(card)} is already on its foundation."
    wanted = card - rank(card) + 1 + view.foundations[suit(card)]
    if wanted == card:
        return f"The {_name(card)} is covered, and cards go to a foundation one at a time."
    return f"The {_name(card)} cannot go to its foundation before the {_name(wanted)}."


def _is_home(view: View, card: int) -> bool:
    return rank(card) <= view.foundations[suit(card)]


def _name(card: int) -> str:
    return f"{_RANKS[rank(card) - 1]} of {_SUITS[suit(card)]}"


def _other_colour(card: int, higher: int) -> str:
    return f"a {'black' if is_red(card) else 'red'} {_RANKS[rank(card) - 1 + higher]}"
