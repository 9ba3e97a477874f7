"""What the table does for the person. Each choice is made from the cards in sight."""

from collections.abc import Iterator

from easthaven_env import Game, Move, View, rank


def one_tap_actions(view: View) -> dict[int, int]:
    """For each card that can move: to its foundation, else to the best column."""
    ranked = sorted(view.moves(), key=lambda move: _tap_merit(view, move))
    return {move.card: move.action for move in ranked if move.card is not None}


def safe_actions(game: Game) -> Iterator[int]:
    """Auto Play: the foundation moves that cannot lose the game, one after another."""
    game = game.copy()
    while (action := game.view().safe_action()) is not None:
        game.play(action)
        yield action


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
