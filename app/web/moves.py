"""Lines of moves, and what the person can and cannot play, all from the cards in sight."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from easthaven_env import Deal, Game, InputError, Move, View, Views, rank
from easthaven_env.kernels import COLUMNS, DEAL, liftable, position_of
from easthaven_env.seen_cards import known_cards
from easthaven_env.text import why_illegal


class Playthrough(NamedTuple):
    """A way through a deal, and how it ends."""

    deal: int
    rules: str
    actions: tuple[int, ...]
    ending: str

    def game_after(self, steps: int) -> Game:
        game = Game(Deal.numbered(self.deal), self.rules)
        for action in self.actions[:steps]:
            game.play(action)
        return game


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


def new_cards(view: View, action: int) -> dict[int, int | None]:
    """The columns in which the action will show a card, from the left, and that card if known."""
    move, (face_down, stock) = legal_move(view, action), known_cards(view)
    if move.turns_card and move.source is not None:
        return {move.source: face_down[move.source][-1]}
    dealt = range(min(view.stock, COLUMNS) if move.deals else 0)
    return {column: stock[column] if column < len(stock) else None for column in dealt}


def view_after(view: View, action: int, cards: Sequence[int]) -> View:
    """For a game at another table: `cards` are the unknown ones that showed, from the left."""
    due, given = [*new_cards(view, action).values()], iter(cards)
    if len(cards) != due.count(None):
        raise InputError(f"this move shows {due.count(None)} new cards, not {len(cards)}")
    shown = [next(given) if card is None else card for card in due] + [-1] * (COLUMNS - len(due))
    try:
        return Views.of([view]).afterstates([action]).reveal([shown])[0]
    except InputError as error:
        raise InputError(str(error).removeprefix("in row 0, ")) from None


def one_tap_actions(view: View) -> dict[int, int]:
    """For each card that can move: to its foundation, else to the best column."""
    ranked = sorted(view.moves(), key=lambda move: _tap_merit(view, move))
    return {move.card: move.action for move in ranked if move.card is not None}


def whole_turn(game: Game, actions: list[int], auto_play: bool) -> Iterator[tuple[int, View]]:
    """Each action and the view after it: those given, any Auto Play, and any that finish.

    Auto Play makes the foundation moves that cannot lose the game.
    """
    game = game.copy()

    def play(action: int) -> tuple[int, View]:
        game.play(action)
        return action, game.view()

    yield from map(play, actions)
    while auto_play and (safe := game.view().safe_action()) is not None:
        yield play(safe)
    yield from map(play, finishing_actions(game))


def finishing_actions(game: Game) -> list[int]:
    """Foundation moves that win, lowest card first, once nothing is hidden. Otherwise none."""
    if game.view().unseen:
        return []
    game, actions = game.copy(), []
    while homeward := [move for move in game.view().moves() if move.to_foundation]:
        actions.append(min(homeward, key=lambda move: rank(move.card or 0)).action)
        game.play(actions[-1])
    return actions if game.won else []


def _tap_merit(view: View, move: Move) -> tuple[int, ...]:
    """A card before a gap; then the column that hides least; then the next one to the right."""
    if move.target is None:
        return (2,)
    steps_right = (move.target - (-1 if move.source is None else move.source)) % len(view.columns)
    return (move.covers is not None, -view.face_down[move.target], -steps_right)
