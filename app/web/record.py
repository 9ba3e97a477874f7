"""Which of a person's games count, and how they went."""

from collections.abc import Iterable
from dataclasses import dataclass

from easthaven_app.web.store import Status, StoredGame
from easthaven_env import Rules

UNAIDED_NAME = "you"
ASSISTED_NAME = "you, with help"


@dataclass(frozen=True)
class Record:
    """The same games, scored twice. Each tuple has one entry a deal, oldest first."""

    deals: tuple[int, ...]
    won_unaided: tuple[bool, ...]
    won_assisted: tuple[bool, ...]
    moves: tuple[int, ...]
    seconds: tuple[float, ...]


def is_rated(game: StoredGame) -> bool:
    """A first attempt at a deal that was drawn at random, as the agents' deals are."""
    return game.unseen and game.level == "normal"


def counted_games(games: Iterable[StoredGame], rules: Rules) -> list[StoredGame]:
    """A game counts once it has ended, or from its first help, which loses it for the headline.

    Leaving helped or abandoned games out would flatter the record: those are the ones going badly.
    """
    return [
        game
        for game in games
        if is_rated(game)
        and game.rules == str(rules)
        and (game.status != Status.PLAYING or game.first_help)
    ]


def record_of(games: Iterable[StoredGame], rules: Rules) -> Record:
    counted = counted_games(games, rules)
    return Record(
        deals=tuple(game.deal for game in counted),
        won_unaided=tuple(game.status == Status.WON and not game.first_help for game in counted),
        won_assisted=tuple(game.status == Status.WON for game in counted),
        moves=tuple(game.moves for game in counted),
        seconds=tuple(game.seconds for game in counted),
    )
