"""One game of an agent, told move by move."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from easthaven_agents.playing import Ending
from easthaven_env import RESTART, UNDO, Deal, Game, InputError, Rules, View
from easthaven_env.drawing import draw_text, write_gif
from easthaven_env.rules import SecondChances
from easthaven_env.sources import play_and_tell, read_game
from easthaven_evaluation.parallel.executors import TIMEOUT
from easthaven_evaluation.runs.referee import open_player, retrace
from easthaven_evaluation.tables import data_url

_ENDINGS = {"won": "Won", "resigned": "Resigned", "stuck": "Stuck", "capped": "Stopped"}


@dataclass(frozen=True)
class Replay:
    """`print` it for the table after each move. A notebook shows it as an animation.

    Attributes:
        game: played to its end.
        ending: "won", "resigned", "stuck" or "capped".
        scenes: a caption and a view, for the opening and after each move, undo and restart.
        second_chances: the `undos`, `restarts` and `memory` allowed; None for one attempt.
    """

    game: Game
    ending: Ending
    scenes: list[tuple[str, View]]
    second_chances: SecondChances | None = None

    @property
    def outcome(self) -> str:
        """One sentence on how the game ended."""
        actions, home = self.game.actions, sum(self.game.view().foundations)
        counts = {"undo": actions.count(UNDO), "restart": actions.count(RESTART)}
        counts = {"move": len(actions) - sum(counts.values())} | counts
        *firsts, last = (_counted(n, noun) for noun, n in counts.items() if n or noun == "move")
        steps = f"{', '.join(firsts)} and {last}" if firsts else last
        return f"{_ENDINGS[self.ending]} after {steps}, with {home} of 52 cards home."

    def to_dict(self) -> dict[str, Any]:
        """What `easthaven replay --json` prints."""
        actions, chances = self.game.actions, self.second_chances
        used = {"undos_used": actions.count(UNDO), "restarts_used": actions.count(RESTART)}
        return {
            "rules": str(self.game.rules),
            "cards": [*self.game.deal.cards],
            "ending": str(self.ending),
            "second_chances": vars(chances) | used if chances else None,
            "actions": [*actions],
            "moves": [caption.partition(" ")[2] for caption, _ in self.scenes[1:]],
            "known": [view.known.tolist() for _, view in self.scenes[1:]],
        }

    def __str__(self) -> str:
        boards = (f"{caption}\n\n{draw_text(view)}" for caption, view in self.scenes)
        return "\n\n".join([*boards, self.outcome])

    def _repr_html_(self) -> str:
        with TemporaryDirectory() as folder:
            self._write_gif(path := Path(folder, "game.gif"))
            source = data_url("gif", path.read_bytes())
        words = html.escape(f"{self.scenes[0][0]}. {self.outcome}")
        return f'<img alt="{words}" src="{source}"><p class="mathjax_ignore">{words}</p>'

    def _write_gif(self, path: Path) -> None:
        write_gif(path, [*self.scenes, (self.outcome, self.game.view())])


def replay(
    agent: Any,
    deal: Deal | int | str | os.PathLike[str],
    rules: Rules | str | None = None,
    seed: int = 0,
    *,
    out: str | os.PathLike[str] | None = None,
    timeout: float | None = TIMEOUT,
) -> Replay:
    """Play the game that `evaluate` counts for this agent, deal and seed.

    Args:
        deal: a `Deal`, a number, "pysol:N", 52 cards or a file.
        rules: by default those that the file names, or else standard.
        out: a .gif file to write the game to.
        timeout: the seconds that an agent of your own may take over a move. With None it runs in
            this process, unwatched.
    """
    gif = None if out is None else _gif_path(out)
    opening = read_game(deal, rules)
    deal = os.fspath(deal) if isinstance(deal, os.PathLike) else deal
    title = "given" if isinstance(deal, Deal) else str(deal)
    with open_player(agent, opening.rules, seed, timeout) as player:
        ((ending, actions),) = player.play([opening.deal], "on deal", [title])
    game = Game(opening.deal, opening.rules, seed=seed, **vars(player.second_chances))
    scenes = [(f"{player.name} plays deal {title}, rules {game.rules}", game.view())]
    taken_back = retrace(game.deal, game.rules, actions).taken_back
    for step, action in enumerate(actions):
        if step in taken_back:
            game.play(action)
            words = "restart" if action == RESTART else f"undo {_counted(taken_back[step], 'move')}"
        else:
            words = play_and_tell(game, action)
        scenes.append((f"{step + 1}. {words}", game.view()))
    told = Replay(game, ending, scenes, player.second_chances or None)
    if gif is not None:
        told._write_gif(gif)
    return told


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _gif_path(out: str | os.PathLike[str]) -> Path:
    """Checked before the game, which may be slow."""
    path, text = Path(out), os.fspath(out)
    if path.suffix.lower() != ".gif":
        raise InputError(f"{text!r} must end in .gif; leave --out off to print the game")
    if path.is_dir():
        raise InputError(f"{text!r} is a folder")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {str(path.parent)!r}")
    return path
