"""`easthaven replay`: one game of an agent, as text or as a GIF."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from easthaven_app.arguments import add_rules, add_seed, argument_type
from easthaven_app.one_game import add_deal, play_and_tell

if TYPE_CHECKING:
    from easthaven_env import View

_ENDINGS = {"won": "won", "resigned": "resigned", "stuck": "was stuck", "capped": "was stopped"}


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
    from easthaven_agents import make_agent
    from easthaven_agents.playing import AgentError, play_game
    from easthaven_env import Game
    from easthaven_env.deal_text import read_deal

    deal = read_deal(args.deal)
    played = Game(deal, args.rules)
    try:
        ending = play_game(make_agent(args.agent, args.rules), played, args.seed)
    except AgentError as error:
        raise ValueError(f"agent {args.agent}, on deal {args.deal}, {error}") from None

    game = Game(deal, args.rules)
    scenes = [(f"{args.agent} plays deal {args.deal}, rules {args.rules}", game.view())]
    for number, action in enumerate(played.actions, 1):
        scenes.append((f"{number}. {play_and_tell(game, action)}", game.view()))
    outcome = (
        f"{args.agent} {_ENDINGS[ending]} after {len(played.actions)} moves, "
        f"with {sum(game.view().foundations)} of 52 cards home."
    )
    if args.out:
        from easthaven_env.drawing.animation import write_gif

        write_gif(args.out, [*scenes, (outcome, game.view())])
        print(f"{outcome}\nWrote {args.out}")
    else:
        _print_scenes(scenes)
        print(outcome)


def _print_scenes(scenes: list[tuple[str, "View"]]) -> None:
    from easthaven_env.drawing import draw_text

    for caption, view in scenes:
        print(f"{caption}\n\n{draw_text(view)}\n")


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
