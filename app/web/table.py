"""The person's commands. The latest stored game is the one on the table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from easthaven_app.web.attempt import Attempt
from easthaven_app.web.conveniences import finishing_actions, safe_actions
from easthaven_app.web.messages import Message, describe_attempt, describe_position
from easthaven_app.web.store import RETRY, Games, Store, StoredGame
from easthaven_env import Rules, View


class StaleError(ValueError):
    """The page asked about a state that the table has left."""


class Seat(NamedTuple):
    """The state that a page believes it is looking at, and its clock."""

    game: int
    revision: int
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

    def start(self, replaces: int | None, deal: int, rules: Rules, level: str) -> Message:
        with self._store.transaction() as games:
            _clear_table(games, replaces)
            return describe_attempt(Attempt(games, games.add(deal, str(rules), level)))

    def restart(self, replaces: int | None, game_id: int, keep: int = 0) -> Message:
        """A new attempt at a game's deal, with its first `keep` moves made."""
        with self._store.transaction() as games:
            earlier = Attempt(games, games.find(game_id))
            if keep and keep >= len(earlier.game.actions):
                raise ValueError(f"game {game_id} has no move {keep + 1} to go back to")
            _clear_table(games, replaces)
            old = earlier.stored
            level = RETRY if keep else "number" if old.level == RETRY else old.level
            attempt = Attempt(games, games.add(old.deal, old.rules, level))
            for action in earlier.game.actions[:keep]:
                attempt.play([action])
            return describe_attempt(attempt)

    def move(self, seat: Seat, action: int, auto_play: bool = False) -> Message:
        with self._seated(seat) as attempt:
            move = next((m for m in attempt.game.view().moves() if m.action == action), None)
            if move is None:
                raise ValueError(f"action {action} is not legal here")
            takes_back = move.card is not None and move.source is None
            return _take_turn(attempt, [action], auto_play and not takes_back)

    def auto_play(self, seat: Seat) -> Message:
        with self._seated(seat) as attempt:
            if attempt.game.view().safe_action() is None:
                raise ValueError("no card is safe to send up")
            return _take_turn(attempt, [], auto_play=True)

    def undo(self, seat: Seat) -> Message:
        with self._seated(seat) as attempt:
            attempt.undo()
            return describe_attempt(attempt)

    def redo(self, seat: Seat) -> Message:
        with self._seated(seat) as attempt:
            attempt.redo()
            return describe_attempt(attempt)

    def give_up(self, seat: Seat) -> Message:
        with self._seated(seat) as attempt:
            attempt.close()
            return describe_attempt(attempt)

    def save_clock(self, seat: Seat) -> Message:
        with self._seated(seat) as attempt:
            return {"seconds": attempt.stored.seconds}

    def view_for_hint(self, seat: Seat) -> View:
        with self._seated(seat) as attempt:
            return attempt.game.view()

    def note_hint(self, seat: Seat) -> Message:
        with self._seated(seat) as attempt:
            attempt.note_help("hint")
            return describe_attempt(attempt)

    def find(self, game_id: int) -> StoredGame:
        with self._store.transaction() as games:
            return games.find(game_id)

    def note_watching(self, deal: int) -> None:
        """Watching an agent is help if this deal is on the table, under any rules."""
        with self._store.transaction() as games:
            if open_game := _open_game_of(games, deal):
                Attempt(games, open_game).note_help("watch")

    def finished_game(self, game_id: int) -> tuple[StoredGame, tuple[int, ...]]:
        """A game and its actions, for a review, which gives hidden cards away."""
        with self._store.transaction() as games:
            stored = games.find(game_id)
            if _open_game_of(games, stored.deal):
                raise ValueError("this deal is still being played: finish it or give up first")
            return stored, Attempt(games, stored).game.actions

    @contextmanager
    def _seated(self, seat: Seat) -> Iterator[Attempt]:
        with self._store.transaction() as games:
            latest = games.latest()
            attempt = None if latest is None else Attempt(games, latest)
            if attempt is None or (attempt.stored.id, attempt.revision) != seat[:2]:
                raise StaleError("the game has moved on in another tab")
            if attempt.stored.closed:
                raise StaleError("this game is over")
            attempt.stored.seconds = max(attempt.stored.seconds, seat.seconds)
            games.save(attempt.stored)
            yield attempt


def _clear_table(games: Games, replaces: int | None) -> None:
    """A forgotten tab must not abandon a game that it has never shown."""
    latest = games.latest()
    if latest is not None and not latest.closed:
        if latest.id != replaces:
            raise StaleError("another tab has started a game")
        Attempt(games, latest).close()


def _open_game_of(games: Games, deal: int) -> StoredGame | None:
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
