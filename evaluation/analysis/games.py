"""Played games: following one through its undos and restarts, and the logs that hold many."""

import csv
import io
import json
import os
import re
import reprlib
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from easthaven_env import RESTART, UNDO, Game, InputError, Rules, View
from easthaven_env.checks import whole_number
from easthaven_env.deals import as_deal
from easthaven_env.kernels import hidden_slots, position_of
from easthaven_env.rules import SecondChances
from easthaven_env.text import read_move, split_moves, why_illegal, write_move
from easthaven_evaluation.parallel.scheduler import progress_bar
from easthaven_evaluation.runs.experiment import Label, checked_deals
from easthaven_evaluation.tables import csv_file

MOST_GAMES = 100_000
LOG_LIMIT = 64 * 1024 * 1024  # bytes
NO_NAME = "anonymous"
_MOST_TITLE_LINES = 50


class PlayedGame(NamedTuple):
    """The actions of a game, in which UNDO is one move back, as on any site.

    Attributes:
        finished: False if it was cut short, so that its last moves are not taken for giving up.
        helped: it counts as lost, whatever its actions come to.
        allowed: an agent's second chances. Then UNDO and memory are those of `Game`, with `seed`.
    """

    deal: Label
    actions: Sequence[int]
    player: str = NO_NAME
    finished: bool = True
    helped: bool = False
    allowed: SecondChances = SecondChances()
    seed: int = 0


class Log(NamedTuple):
    """Games that were played elsewhere. `skipped` has the fault of each that was left out."""

    name: str
    games: Sequence[PlayedGame]
    skipped: Sequence[str] = ()


class Stretch(NamedTuple):
    """The moves from one new card to the next, which follow `step` moves that still stood."""

    step: int
    view: View
    line: tuple[int, ...]


class Course:
    """A game, followed move by move. Of all that judges it, this alone reads its deal.

    A move that showed no card can be taken back for nothing. So a stretch always begins at the last
    new card that is still in sight, and its view knows what the player knew at its last move.

    Attributes:
        game: with the moves that stand.
        kept: the stretches of those moves.
        stretches: all, with those that were taken back. One that was only repeated is there once.
        undos, restarts: those that hid a card.
    """

    def __init__(self, played: PlayedGame, rules: Rules | str) -> None:
        self.game = Game(as_deal(played.deal), rules)
        self.kept, self.stretches = list[Stretch](), dict[Stretch, None]()
        self.undos = self.restarts = 0
        self._start, self._known = (0, self.game.view()), set[int]()
        self._first_try: tuple[int, ...] | None = None
        options = {"seed": played.seed, **vars(played.allowed)}
        self._agents_game = Game(self.game.deal, rules, **options) if played.allowed else None
        for action in played.actions:
            self.play(action)
        if (played.finished or self.game.won) and self._start[1].legal_actions():
            self._end_stretch()

    @property
    def first_try(self) -> tuple[int, ...]:
        """The moves that stood when a card was first hidden again, or else at the end."""
        return self.game.actions if self._first_try is None else self._first_try

    def play(self, move: int | str) -> int:
        """Returns the move's action."""
        before = self.game.view()
        if isinstance(move, str):
            action = read_move(move, before)
        else:
            action = whole_number(move, "an action", most=RESTART)
        if self._agents_game:
            self._agents_game.play(action)
        if action in (UNDO, RESTART):
            self._go_back(action)
        elif action not in before.legal_actions():
            raise InputError(f"{reprlib.repr(move)} is not legal. {why_illegal(action, before)}")
        else:
            self.game.play(action)
            if self.game.view().unseen != before.unseen:
                self._end_stretch()
        return action

    def _end_stretch(self) -> None:
        step, view = self._start
        self.kept.append(Stretch(step, self._knowing(view), self.game.actions[step:]))
        self.stretches[self.kept[-1]] = None
        self._start = len(self.game.actions), self.game.view()

    def _go_back(self, action: int) -> None:
        actions, unseen = self.game.actions, self.game.view().unseen
        keep = self.kept[-1].step if self._agents_game and self.kept else len(actions) - 1
        if (keep := 0 if action == RESTART else keep) < 0:
            raise InputError("there is no move to undo")
        for _ in actions[keep:]:
            self.game.undo()
        while self._start[0] > keep:
            self._start = self.kept.pop()[:2]
        if hidden := {*self.game.view().unseen} - {*unseen}:
            self._first_try = self._first_try or actions
            self.undos += action == UNDO
            self.restarts += action == RESTART
            self._known |= hidden
        if self._agents_game:  # it may have forgotten some
            self._known = {entry - 1 for entry in self._agents_game.view().known.tolist() if entry}

    def _knowing(self, view: View) -> View:
        if not self._known:
            return view
        cards = self.game.deal.cards
        hidden = [cards[slot] if slot >= 0 else -1 for slot in hidden_slots(position_of(view))]
        known = [card + 1 if card in self._known else 0 for card in hidden]
        return View.from_cards(view.columns, view.face_down, view.foundations, view.rules, known)


# Logs


def read_log(source: Any, rules: Rules, skip_illegal: bool, progress: bool = False) -> Log:
    """From a CSV file, or from pairs of a deal and its moves, with a player before them or none."""
    is_file = isinstance(source, str | os.PathLike)
    name, origin = (Path(source).name, f"{source}: ") if is_file else ("games", "")
    games, skipped = list[PlayedGame](), list[str]()
    try:
        with progress_bar(None, 0, progress, "game") as bar:
            rows = _file_rows(Path(source).expanduser(), rules) if is_file else _given_rows(source)
            for number, (place, player, deal, moves) in enumerate(rows, 1):
                if number > MOST_GAMES:
                    raise InputError(f"an analysis takes at most {MOST_GAMES:,} games")
                try:
                    games.append(_read_game(player, deal, moves, rules))
                except InputError as error:
                    whose = f"{reprlib.repr(player)} on deal {reprlib.repr(deal)}"
                    skipped.append(f"{place}game {number} ({whose}): {error}")
                    if not skip_illegal:
                        raise InputError(
                            f"{skipped[0]} (--skip-illegal skips such games)"
                        ) from None
                bar.update()
        if not games:
            raise InputError(f"no game is legal: {skipped[0]}" if skipped else "there are no games")
    except InputError as error:
        raise InputError(f"{origin}{error}") from None
    return Log(name, games, skipped)


def log_file(games: Iterable[PlayedGame], rules: Rules) -> str:
    """What `read_log` reads back."""
    rows = [["player", "deal", "moves"]]
    for played in games:
        course = Course(PlayedGame(played.deal, (), finished=False), rules)
        moves = []
        for action in played.actions:
            moves.append(write_move(action, course.game.view()))
            course.play(action)
        rows.append([played.player, str(played.deal), ", ".join(moves)])
    return csv_file(rows)


def _read_game(player: str, deal: Any, moves: Any, rules: Rules) -> PlayedGame:
    (label,), actions = checked_deals([deal]), array("H")
    course = Course(PlayedGame(label, (), finished=False), rules)
    for number, move in enumerate(split_moves(moves) if isinstance(moves, str) else moves, 1):
        try:
            actions.append(course.play(move))
        except InputError as error:
            raise InputError(f"move {number}: {error}") from None
    name = unicodedata.normalize("NFC", player) or NO_NAME  # macOS stores accents apart
    return PlayedGame(label, actions, name, finished=bool(actions))


def _given_rows(games: Iterable[Any]) -> Iterator[tuple[str, str, Any, Any]]:
    for game in games:
        if not isinstance(game, tuple | list) or len(game) not in (2, 3):
            raise TypeError(
                f"a game is (deal, moves) or (player, deal, moves), not {reprlib.repr(game)}"
            )
        yield "", str(game[0]) if game[2:] else NO_NAME, game[-2], game[-1]


def _file_rows(path: Path, rules: Rules) -> Iterator[tuple[str, str, str, str]]:
    """Each game's line, player, deal and moves."""
    with path.open("rb") as file:
        content = file.read(LOG_LIMIT + 1)  # never more, as a device may have no end
    if len(content) > LOG_LIMIT:
        raise InputError(f"too large: the limit is {LOG_LIMIT >> 20} MiB")
    try:
        lines = io.StringIO(content.decode(json.detect_encoding(content)), newline="")
    except UnicodeDecodeError:  # Excel's plain CSV; replaced letters would make two players one
        lines = io.StringIO(content.decode("cp1252", "backslashreplace"), newline="")
    above, delimiter, head = _header(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"line {above + reader.line_num + 1}, "
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error as error:
            raise InputError(f"{place}a quotation mark or a cell is amiss: {error}") from None
        is_comment = cells and cells[0].startswith("#") and not any(cells[1:])
        if is_comment or _names(cells) in ([], head):
            continue
        row = dict(zip(head, map(str.strip, cells), strict=False))
        if head[-1] == "moves":  # without quotes, they spill into further cells
            row["moves"] = ",".join(cells[len(head) - 1 :])
        if row.get("rules") and Rules.parse(row["rules"]) != rules:
            raise InputError(f"{place}the rules are {row['rules']!r}, but --rules says {rules}")
        # A spreadsheet marks text with an apostrophe, and a data frame ends whole numbers in ".0".
        player = re.sub(r"(^|;)'(?=[ \"]*[=+@-])", r"\1", row.get("player", ""))
        deal = re.sub(r"^'|(?<=[0-9])\.00?$", "", row.get("deal", ""))
        yield place, player, deal, row.get("moves", "")


def _header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """Reads up to it. Returns its line, the delimiter and the columns' names."""
    for number, line in enumerate(islice(lines, _MOST_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            if {"deal", "moves"} <= {*(head := _names(line.split(delimiter)))}:
                return number, delimiter, head
    raise InputError("found no header; a log is a CSV with the columns player, deal and moves")


def _names(cells: list[str]) -> list[str]:
    """Cells as columns' names, without the empty ones at the end."""
    names = [cell.strip().strip('"').strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names
