"""One game at the table, with its Undo and Redo, rebuilt from its stored events."""

from collections.abc import Iterable

from easthaven_app.web.store import Event, Status, StoredGame, Transaction
from easthaven_env import UNDO, Deal, Game
from easthaven_env.internal import InputError

Turn = tuple[int, ...]  # what one Undo takes back: a move, and the automatic ones after it


class Attempt:
    """Lives as long as its transaction."""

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
