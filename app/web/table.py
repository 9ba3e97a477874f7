"""The card table, and the game on it, which is the latest stored one."""

from collections.abc import Iterable

from easthaven_app.web.moves import Playthrough
from easthaven_app.web.store import RETRY, Event, Status, StoredGame, Transaction
from easthaven_env import UNDO, Deal, Game, InputError

Turn = tuple[int, ...]  # what one Undo takes back: a move, and the automatic ones after it
Shown = tuple[int | None, int | None]  # the game that a page shows, and its revision, if it says


class StaleError(InputError):
    """The page asked about a state that the table has left."""


class Attempt:
    """One game, with its Undo and Redo, rebuilt from its stored events for one transaction."""

    def __init__(self, games: Transaction, stored: StoredGame) -> None:
        self._games = games
        self.stored = stored
        self.game = Game(Deal.numbered(stored.deal), stored.rules)
        self.turns: list[Turn] = []
        self.undone: list[Turn] = []
        self.log: list[int] = []  # every move, with an UNDO for each that was taken back
        self.revision = 0
        for event in games.events(stored):
            self._follow(event)

    @property
    def undo_hides_a_card(self) -> bool:
        """Whether the last turn showed a new card, which the person would go on knowing."""
        if not self.turns:
            return False
        before = self.game.copy()
        for _ in self.turns[-1]:
            before.undo()
        return before.view().unseen != self.game.view().unseen

    def play(self, turn: Iterable[int]) -> None:
        self._record(Event("play", tuple(turn)))

    def undo(self) -> None:
        if not self.turns:
            raise InputError("there is no move to undo")
        if self.undo_hides_a_card:
            self.note_help("undo")
        self._record(Event("undo"))

    def redo(self) -> None:
        if not self.undone:
            raise InputError("there is no move to redo")
        self._record(Event("redo"))

    def note_help(self, kind: str) -> None:
        self.stored.first_help = self.stored.first_help or kind
        self._games.save(self.stored)

    def close(self) -> None:
        if self.stored.status == Status.PLAYING:
            self.stored.status = Status.ABANDONED
        self.stored.closed = True
        self._games.save(self.stored)

    def _follow(self, event: Event) -> None:
        self.revision += 1
        if event.kind == "undo":
            self.undone.append(self.turns.pop())
            for _ in self.undone[-1]:
                self.game.undo()
                self.log.append(UNDO)
            return
        self.turns.append(self.undone.pop() if event.kind == "redo" else event.actions)
        for action in self.turns[-1]:
            self.game.play(action)
            self.log.append(action)
        if event.kind == "play":
            self.undone.clear()

    def _record(self, event: Event) -> None:
        self._follow(event)
        stored, game = self.stored, self.game
        stored.moves = len(game.actions)
        stored.closed = game.won
        stored.status = Status.WON if game.won else Status.STUCK if game.over else Status.PLAYING
        self._games.append(stored, self.revision, event)
        self._games.save(stored)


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
