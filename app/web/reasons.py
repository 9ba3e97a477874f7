"""What the table tells the person about moves that cannot be made."""

from easthaven_env import Move, View
from easthaven_env.internal import InputError
from easthaven_env.kernels import DEAL, liftable, position_of
from easthaven_env.text import why_illegal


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
    raise InputError(f"action {action} is not legal here. {why_illegal(action, view)}")


def why_no_move(view: View) -> str | None:
    """None unless the game is lost for want of a move."""
    if view.won or view.legal_actions():
        return None
    if all(view.columns):
        return "The stock is empty, and no card has a place to go."
    stock = "cannot be dealt while a column is empty" if view.stock else "is empty"
    filler = "King" if view.rules.spaces == "kings" else "card"
    return f"No {filler} is free to fill the empty column, and the stock {stock}."
