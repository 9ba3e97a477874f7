"""The person's commands. The latest stored game is the one on the table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from easthaven_app.web.attempt import Attempt
from easthaven_app.web.messages import Message, describe_attempt, describe_position
from easthaven_app.web.moves import Playthrough, finishing_actions, safe_actions
from easthaven_app.web.reasons import legal_move
from easthaven_app.web.store import RETRY, Status, Store, StoredGame, Transaction
from easthaven_env import Rules, View
from easthaven_env.internal import InputError


class StaleError(InputError):
    """The page asked about a state that the table has left."""


class Shown(NamedTuple):
    """The state that a page believes it is looking at, as far as it says, and its clock."""

    game: int | None
    revision: int | None
    seconds: float = 0.0


class Table:
    """Each command is one transaction, so one that fails leaves the game as it was."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def current(self) -> Message | None:
        with self._store.transaction() as games:
            latest = games.latest()
            return None if latest is None else describe_attempt(Attempt(games, latest))

    def rules_played(self) -> list[str]:
        with self._store.transaction() as games:
            return games.rules_played()

    def start(self, replaces: Shown, deal: int, rules: Rules, level: str) -> Message:
        with self._store.transaction() as games:
            _clear_table(games, replaces)
            return describe_attempt(Attempt(games, games.add(deal, str(rules), level)))

    def restart(self, replaces: Shown, game_id: int, keep: int = 0) -> Message:
        """A new attempt at a game's deal, with its first `keep` moves made."""
        with self._store.transaction() as games:
            earlier = Attempt(games, games.find(game_id))
            last = len(earlier.game.actions) - (earlier.stored.status == Status.WON)
            if keep > last:
                raise InputError(f"game {game_id} has no move {keep + 1} to go back to")
            old = earlier.stored
            if not keep and (fresh := _fresh_restart_of(games, old)):
                return describe_attempt(fresh)
            _clear_table(games, replaces)
            level = RETRY if keep else "number" if old.level == RETRY else old.level
            attempt = Attempt(games, games.add(old.deal, old.rules, level))
            for action in earlier.game.actions[:keep]:
                attempt.play([action])
            return describe_attempt(attempt)

    def move(self, page: Shown, action: int, auto_play: bool = False) -> Message:
        with self._as_shown(page) as attempt:
            move = legal_move(attempt.game.view(), action)
            takes_back = move.card is not None and move.source is None
            return _take_turn(attempt, [action], auto_play and not takes_back)

    def auto_play(self, page: Shown) -> Message:
        with self._as_shown(page) as attempt:
            if attempt.game.view().safe_action() is None:
                raise InputError("no card is safe to send up")
            return _take_turn(attempt, [], auto_play=True)

    def change(self, page: Shown, command: Callable[[Attempt], None]) -> Message:
        with self._as_shown(page) as attempt:
            command(attempt)
            return describe_attempt(attempt)

    def save_clock(self, page: Shown) -> Message:
        with self._as_shown(page) as attempt:
            return {"seconds": attempt.stored.seconds}

    def view(self, page: Shown) -> View:
        with self._as_shown(page) as attempt:
            return attempt.game.view()

    def find(self, game_id: int) -> StoredGame:
        with self._store.transaction() as games:
            return games.find(game_id)

    def note_watching(self, deal: int) -> None:
        """Watching an agent is help if this deal is on the table, under any rules."""
        with self._store.transaction() as games:
            if open_game := _open_game_of(games, deal):
                Attempt(games, open_game).note_help("watch")

    def finished_game(self, game_id: int) -> Playthrough:
        """For a review, which gives hidden cards away."""
        with self._store.transaction() as games:
            stored = games.find(game_id)
            if _open_game_of(games, stored.deal):
                raise InputError("this deal is still being played: finish it or give up first")
            actions = Attempt(games, stored).game.actions
            return Playthrough(stored.deal, stored.rules, actions, stored.status)

    @contextmanager
    def _as_shown(self, page: Shown) -> Iterator[Attempt]:
        with self._store.transaction() as games:
            latest = games.latest()
            attempt = None if latest is None else Attempt(games, latest)
            if attempt is None or (attempt.stored.id, attempt.revision) != page[:2]:
                raise StaleError("the game has moved on in another tab")
            if attempt.stored.closed:
                raise StaleError("this game is over")
            attempt.stored.seconds = max(attempt.stored.seconds, page.seconds)
            games.save(attempt.stored)
            yield attempt


def _clear_table(games: Transaction, replaces: Shown) -> None:
    """A forgotten tab must not abandon a game that it has never shown."""
    latest = games.latest()
    if latest is not None and not latest.closed:
        attempt = Attempt(games, latest)
        if latest.id != replaces.game:
            raise StaleError("another tab has started a game")
        if replaces.revision not in (None, attempt.revision):
            raise StaleError("the game has moved on in another tab")
        attempt.close()


def _fresh_restart_of(games: Transaction, old: StoredGame) -> Attempt | None:
    """A restart that is on the table with no move made, and so serves for the next one too."""
    latest = _open_game_of(games, old.deal)
    if latest is None or latest.unseen or latest.rules != old.rules:
        return None
    attempt = Attempt(games, latest)
    return None if attempt.revision else attempt


def _open_game_of(games: Transaction, deal: int) -> StoredGame | None:
    latest = games.latest()
    return latest if latest is not None and not latest.closed and latest.deal == deal else None


def _take_turn(attempt: Attempt, actions: list[int], auto_play: bool) -> Message:
    """Adds the automatic moves. `steps` has the position after each, for the page to show."""
    ahead = attempt.game.copy()
    played, steps = [], []

    def play(more: list[int]) -> None:
        for action in more:
            ahead.play(action)
            played.append(action)
            steps.append(describe_position(ahead.view()))

    play(actions)
    if auto_play:
        play(list(safe_actions(ahead)))
    play(finishing_actions(ahead))
    attempt.play(played)
    return describe_attempt(attempt) | {"steps": steps}
