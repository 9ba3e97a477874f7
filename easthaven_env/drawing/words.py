"""A game in words."""

from easthaven_env.cards import card_name
from easthaven_env.game import Game


def play_and_tell(game: Game, action: int) -> str:
    """Plays the action, and tells it with the cards that it shows."""
    before = game.view()
    game.play(action)
    move = next(move for move in before.moves() if move.action == action)
    new_cards = set(before.unseen) - set(game.view().unseen)
    tops = [column[-1] for column in game.view().columns if column]
    shown = " ".join(card_name(card) for card in tops if card in new_cards)
    if move.deals:
        return f"{move}: {shown}"
    return f"{move}, turning {shown}" if shown else str(move)
