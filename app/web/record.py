"""The person's record: which games count, and what `compare` and `analyse` are given of them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from easthaven_app.web.store import Status, Store, StoredGame
from easthaven_app.web.table import Attempt
from easthaven_env import RESTART, InputError, Rules
from easthaven_env.files import write_atomically
from easthaven_env.rules import MOST_CHANCES
from easthaven_evaluation import Results, load_results
from easthaven_evaluation.analysis.games import Course, Log, PlayedGame, log_file
from easthaven_evaluation.runs import ExternalGames

UNAIDED_NAME = "you"
ASSISTED_NAME = "you, with help"
RESTARTING_NAME = "you, with restarts too"
_GAMES_KEPT = 10_000

Tries = list[StoredGame]  # a game, and its restarts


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


def tries_by_deal(games: Iterable[StoredGame]) -> list[Tries]:
    """Each game with its restarts, which are the later games on its deal, up to a win."""
    groups, latest = list[Tries](), dict[int, Tries]()
    for game in games:
        if game.deal not in latest or latest[game.deal][-1].status == Status.WON:
            groups.append([])
            latest[game.deal] = groups[-1]
        latest[game.deal].append(game)
    return groups


def counted_tries(games: Sequence[StoredGame], rules: Rules) -> list[Tries]:
    groups = tries_by_deal(game for game in games if game.rules == str(rules))
    return [tries for tries in groups if counted_games(tries[:1], rules)]


def played_game(store: Store, *tries: StoredGame) -> PlayedGame:
    """With all that was taken back. One that was left without a move has nothing to judge."""
    actions: tuple[int, ...] = ()
    for game in tries:
        log = (_closed_log if game.closed else _log)(store, game.id)
        actions += (RESTART, *log) if actions else log
    finished = bool(actions) and tries[-1].status != Status.PLAYING
    return PlayedGame(tries[0].deal, actions, UNAIDED_NAME, finished, bool(tries[0].first_help))


def second_chances(store: Store, tries: Tries) -> tuple[int, int]:
    """The undos and the restarts that hid a card."""
    if len(tries) == 1 and not tries[0].first_help:
        return 0, 0
    return _second_chances(played_game(store, *tries), tries[0].rules)


def games_to_analyse(rules: Rules) -> Log:
    store = Store()
    return Log(UNAIDED_NAME, [played_game(store, game) for game in _stored_record(rules)])


def exported_games(store: Store, rules: Rules) -> str:
    """A log of all the games that have ended, whether or not they count."""
    ended = [g for g in store.read_all() if g.rules == str(rules) and g.status != Status.PLAYING]
    if not ended:
        raise InputError(f"you have finished no game under the rules {rules} yet")
    return log_file((played_game(store, *tries) for tries in tries_by_deal(ended)), rules)


def export_games(path: Path, rules: Rules | str) -> None:
    store = Store()
    if path.exists() and store.path.exists() and path.samefile(store.path):  # macOS ignores case
        raise InputError(f"{path} holds your games; name another file, such as games.csv")
    write_atomically(path, exported_games(store, Rules.parse(rules)))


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


def _log(store: Store, game_id: int) -> tuple[int, ...]:
    with store.transaction() as games:
        return tuple(Attempt(games, games.find(game_id)).log)


_closed_log = lru_cache(_GAMES_KEPT)(_log)  # a page asks again and again while it waits


@lru_cache(_GAMES_KEPT)
def _second_chances(played: PlayedGame, rules: str) -> tuple[int, int]:
    course = Course(played, rules)
    return min(course.undos, MOST_CHANCES), min(course.restarts, MOST_CHANCES)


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
