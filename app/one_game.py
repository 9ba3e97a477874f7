"""What `solve` and `replay` share: the DEAL argument, and a game told in words."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from easthaven_env import Game


def add_deal(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "deal",
        metavar="DEAL",
        help="a deal's number, pysol:N for PySolFC's game N, or a file with a layout or 52 cards",
    )


def play_and_tell(game: "Game", action: int) -> str:
    """Plays the action, and tells it with the cards that it shows."""
    from easthaven_env import card_name

    before = game.view()
    game.play(action)
    move = next(move for move in before.moves() if move.action == action)
    new_cards = set(before.unseen) - set(game.view().unseen)
    tops = [column[-1] for column in game.view().columns if column]
    shown = " ".join(card_name(card) for card in tops if card in new_cards)
    if move.deals:
        return f"{move}: {shown}"
    return f"{move}, turning {shown}" if shown else str(move)
