"""`easthaven replay`: one game of an agent, as text or as a GIF."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from easthaven_app.arguments import add_rules, add_seed, argument_type
from easthaven_app.one_game import add_deal, play_and_tell

if TYPE_CHECKING:
    from easthaven_env import Game

_ENDINGS = {"won": "Won", "resigned": "Resigned", "stuck": "Stuck", "capped": "Stopped"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="any agent that compare takes")
    add_deal(parser)
    parser.add_argument(
        "--out",
        type=argument_type(_gif_path),
        metavar="FILE.gif",
        help="write the game as an animation, instead of printing it",
    )
    add_rules(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_env import Game
    from easthaven_env.deal_text import read_deal
    from easthaven_env.drawing import draw_text, write_gif

    game = Game(read_deal(args.deal), args.rules)
    ending, actions = _play(args, game.copy())
    scenes = [(f"{args.agent} plays deal {args.deal}, rules {args.rules}", game.view())]
    for number, action in enumerate(actions, 1):
        scenes.append((f"{number}. {play_and_tell(game, action)}", game.view()))
    outcome = (
        f"{_ENDINGS[ending]} after {len(actions):,} move{'' if len(actions) == 1 else 's'}, "
        f"with {sum(game.view().foundations)} of 52 cards home."
    )
    if args.out:
        write_gif(args.out, [*scenes, (outcome, game.view())])
        print(f"{outcome}\nWrote {args.out}")
    else:
        for caption, view in scenes:
            print(f"{caption}\n\n{draw_text(view)}\n")
        print(outcome)


def _play(args: argparse.Namespace, game: "Game") -> tuple[str, tuple[int, ...]]:
    """Seeded as `compare` seeds it, so that this is the very game that `compare` counted."""
    from easthaven_agents import make_agent
    from easthaven_agents.internal import AgentError, play_game
    from easthaven_evaluation.referee import game_seed, seed_global_generators

    agent = make_agent(args.agent, args.rules)
    seed = game_seed(game.view(), args.seed)
    seed_global_generators(seed)
    try:
        return play_game(agent, game, seed), game.actions
    except AgentError as error:
        raise AgentError(f"agent {args.agent!r} on deal {args.deal} {error}") from None


def _gif_path(text: str) -> Path:
    """Checked before the game, which may be slow."""
    path = Path(text)
    if path.suffix.lower() != ".gif":
        raise ValueError(f"{text!r} must end in .gif; leave --out off to print the game")
    if path.is_dir():
        raise ValueError(f"{text!r} is a folder")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {str(path.parent)!r}")
    return path
