"""The person's record: which games count, and what `compare` and `analyse` are given of them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from easthaven_app.web.attempt import Attempt
from easthaven_app.web.store import Status, Store, StoredGame
from easthaven_env import Rules
from easthaven_env.internal import InputError
from easthaven_evaluation import Results, load_results
from easthaven_evaluation.internal import PlayedGame, PlayedGames
from easthaven_evaluation.runs import ExternalGames

UNAIDED_NAME = "you"
ASSISTED_NAME = "you, with help"


def counted_games(games: Iterable[StoredGame], rules: Rules) -> list[StoredGame]:
    """A game counts once it has ended, or from its first help, which loses it for the headline.

    Leaving helped or abandoned games out would flatter the record: those are the ones going badly.
    """
    return [
        game
        for game in games
        if game.rated
        and game.rules == str(rules)
        and (game.status != Status.PLAYING or game.first_help)
    ]


def wins_by_row(counted: Sequence[StoredGame]) -> dict[str, list[bool]]:
    """The same games, scored twice."""
    return {
        UNAIDED_NAME: [game.status == Status.WON and not game.first_help for game in counted],
        ASSISTED_NAME: [game.status == Status.WON for game in counted],
    }


def played_games(store: Store, counted: Iterable[StoredGame]) -> list[PlayedGame]:
    """Each ends where Undo first hid a card again, since the person knew more from then on."""
    with store.transaction() as games:
        return [_as_played(Attempt(games, stored)) for stored in counted]


def games_to_analyse(rules: Rules) -> PlayedGames:
    return PlayedGames(UNAIDED_NAME, played_games(Store(), _stored_record(rules)))


def record_to_compare(rules: Rules, out: Path | None) -> tuple[list[int], list[ExternalGames]]:
    """The deals that count, and each row's games on them."""
    counted = _stored_record(rules)
    deals = [game.deal for game in counted]
    moves, seconds = [game.moves for game in counted], [game.seconds for game in counted]
    rows = wins_by_row(counted).items()
    guests = [ExternalGames(name, [*map(int, won)], moves, seconds) for name, won in rows]
    if out is not None:
        _check_out(out, rules, deals, guests)
    return deals, guests


def _stored_record(rules: Rules) -> list[StoredGame]:
    if counted := counted_games(Store().read_all(), rules):
        return counted
    raise InputError(
        f"you have no record under the rules {rules} yet; finish a Normal game in "
        "`easthaven play` first"
    )


def _as_played(attempt: Attempt) -> PlayedGame:
    stored = attempt.stored
    if attempt.before_peeking is not None:
        return PlayedGame(stored.deal, attempt.before_peeking, finished=False, helped=True)
    finished = stored.status != Status.PLAYING
    return PlayedGame(stored.deal, attempt.game.actions, finished, bool(stored.first_help))


def _check_out(
    folder: Path, rules: Rules, deals: Sequence[int], guests: Sequence[ExternalGames]
) -> None:
    """Refuses, in a player's words, a folder that holds an earlier state of this record."""
    try:
        stored = load_results(folder)
    except InputError:  # a new folder, or one that `evaluate` will have its own words for
        return
    if not isinstance(stored, Results) or stored.rules != rules:
        return
    rows = {agent.name: agent.won.tolist() for agent in stored.agents}
    if any(guest.name not in rows for guest in guests):
        return
    advice = (
        f"choose a new --out for your record as it is now; `easthaven report {folder}` "
        "still prints the earlier one"
    )
    earlier = stored.to_dict().get("planned_deals", len(stored.deals))
    if (more := len(deals) - earlier) > 0:
        raise InputError(
            f"{folder} holds your record after {earlier:,} game{'s' * (earlier != 1)}, and you "
            f"have played {more:,} more since; {advice}"
        )
    same = [*stored.deals] == [*deals] and all(rows[guest.name] == guest.won for guest in guests)
    if stored.finished and not same:
        raise InputError(f"your record has changed since {folder} was written; {advice}")
