"""One game of an agent, told move by move."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from easthaven_agents.internal import Ending
from easthaven_env import Deal, Game, Rules, View
from easthaven_env.drawing import draw_text, write_gif
from easthaven_env.internal import InputError
from easthaven_env.sources import play_and_tell, read_deal
from easthaven_evaluation.parallel.executors import TIMEOUT
from easthaven_evaluation.runs.referee import open_player
from easthaven_evaluation.tables import data_url

_ENDINGS = {"won": "Won", "resigned": "Resigned", "stuck": "Stuck", "capped": "Stopped"}


@dataclass(frozen=True)
class Replay:
    """`print` it for the table after each move. A notebook shows it as an animation.

    Attributes:
        game: played to its end.
        scenes: a caption and a view, for the opening and after each move.
    """

    game: Game
    ending: Ending
    scenes: list[tuple[str, View]]

    @property
    def outcome(self) -> str:
        moves, home = len(self.game.actions), sum(self.game.view().foundations)
        return (
            f"{_ENDINGS[self.ending]} after {moves:,} move{'s' * (moves != 1)}, "
            f"with {home} of 52 cards home."
        )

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
    rules: Rules | str = "standard",
    seed: int = 0,
    *,
    out: str | os.PathLike[str] | None = None,
    timeout: float | None = TIMEOUT,
) -> Replay:
    """Play the game that `evaluate` counts for this agent, deal and seed.

    Args:
        deal: a `Deal`, a number, "pysol:N" or a file.
        out: a .gif file to write the game to.
        timeout: the seconds that an agent of your own may take over a move. With None it runs in
            this process, unwatched.
    """
    gif = None if out is None else _gif_path(out)
    game = Game(deal if isinstance(deal, Deal) else read_deal(deal), rules)
    title = "given" if isinstance(deal, Deal) else str(deal)
    with open_player(agent, rules, seed, timeout) as player:
        ((ending, actions),) = player.play([game.deal], "on deal", [title])
    scenes = [(f"{player.name} plays deal {title}, rules {game.rules}", game.view())]
    for number, action in enumerate(actions, 1):
        scenes.append((f"{number}. {play_and_tell(game, action)}", game.view()))
    told = Replay(game, ending, scenes)
    if gif is not None:
        told._write_gif(gif)
    return told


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
