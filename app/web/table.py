"""The card table. The latest stored game is the one on it."""

from easthaven_app.web.attempt import Attempt
from easthaven_app.web.messages import Message, describe_attempt, describe_position
from easthaven_app.web.moves import Playthrough, finishing_actions, safe_actions
from easthaven_app.web.store import RETRY, Status, Transaction
from easthaven_env.internal import InputError

Shown = tuple[int | None, int | None]  # the game that a page shows, and its revision, if it says


class StaleError(InputError):
    """The page asked about a state that the table has left."""


class Table:
    """Lives as long as its transaction, so a command that fails leaves the game as it was."""

    def __init__(self, games: Transaction) -> None:
        self.games = games
        stored = games.latest()
        self.latest = None if stored is None else Attempt(games, stored)
        self._open = None if stored is None or stored.closed else self.latest

    def as_shown(self, shown: Shown, seconds: float) -> Attempt:
        """The open game, which takes the page's clock."""
        attempt = self.latest
        if attempt is None or (attempt.stored.id, attempt.revision) != shown:
            raise StaleError("the game has moved on in another tab")
        if attempt.stored.closed:
            raise StaleError("this game is over")
        attempt.stored.seconds = max(attempt.stored.seconds, seconds)
        self.games.save(attempt.stored)
        return attempt

    def start(self, replaces: Shown, deal: int, rules: str, level: str) -> Attempt:
        """A forgotten tab must not abandon a game that it has never shown."""
        if self._open:
            game, revision = replaces
            if game != self._open.stored.id:
                raise StaleError("another tab has started a game")
            if revision not in (None, self._open.revision):
                raise StaleError("the game has moved on in another tab")
            self._open.close()
        return Attempt(self.games, self.games.add(deal, rules, level))

    def restart(self, replaces: Shown, game_id: int, keep: int) -> Attempt:
        """A new attempt at a game's deal, with its first `keep` moves made."""
        old = self.games.find(game_id)
        actions = Attempt(self.games, old).game.actions
        if keep > len(actions) - (old.status == Status.WON):
            raise InputError(f"game {game_id} has no move {keep + 1} to go back to")
        # A restart that is on the table with no move made serves for the next one too.
        same = None if keep else self.attempt_at(old.deal)
        if same and same.stored.rules == old.rules and not (same.stored.unseen or same.revision):
            return same
        level = RETRY if keep else "number" if old.level == RETRY else old.level
        attempt = self.start(replaces, old.deal, old.rules, level)
        for action in actions[:keep]:
            attempt.play([action])
        return attempt

    def attempt_at(self, deal: int) -> Attempt | None:
        """The open game, if it is of this deal, under any rules."""
        return self._open if self._open and self._open.stored.deal == deal else None

    def finished_game(self, game_id: int) -> Playthrough:
        """For a review, which gives hidden cards away."""
        stored = self.games.find(game_id)
        if self.attempt_at(stored.deal):
            raise InputError("this deal is still being played: finish it or give up first")
        actions = Attempt(self.games, stored).game.actions
        return Playthrough(stored.deal, stored.rules, actions, stored.status)


def take_turn(attempt: Attempt, actions: list[int], auto_play: bool) -> Message:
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
