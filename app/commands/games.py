"""`solve`, `advise` and `play`: one game."""

import argparse
import json
from pathlib import Path

from easthaven_app.arguments import (
    add_flag,
    add_number,
    add_rules,
    add_rules_of_file,
    add_shared,
    argument_type,
    options,
    parse_number,
)
from easthaven_app.web.play import HOST, PORT, play

_VERDICTS = {
    "solved": "Solved: a win in {actions} moves, found with every card in sight ({searched}).",
    "impossible": "Impossible: no line of play wins this deal ({searched}).",
    "undecided": "Undecided: neither a win nor a proof ({searched}). Try a larger --budget.",
}


def add_solve(parser: argparse.ArgumentParser) -> None:
    add_rules_of_file(parser)
    add_shared(parser, "deal", "--budget", "--json")


def run_solve(args: argparse.Namespace) -> None:
    from easthaven_env import solve
    from easthaven_env.sources import play_and_tell, read_game

    game = read_game(args.deal, args.rules)
    result = solve(game, budget=args.budget)
    moves = [play_and_tell(game, action) for action in result.actions]
    if args.json:
        answer = {
            "rules": str(game.rules),
            "budget": args.budget,
            "verdict": str(result.verdict),
            "positions": result.positions,
            "cards": list(game.deal.cards),
            "actions": list(result.actions),
            "moves": moves,
        }
        print(json.dumps(answer))
        return
    print(f"Deal {args.deal}, rules {game.rules}. The last card of each column is face up.")
    print(f"\n{game.deal}\n")
    searched = f"positions searched: {result.positions:,}"
    print(_VERDICTS[result.verdict].format(actions=len(moves), searched=searched))
    for number, move in enumerate(moves, 1):
        print(f"{number:4}. {move}")


def add_advise(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "position",
        metavar="POSITION",
        help="a file with a position, ?? for each face-down card; - for standard input; "
        "or a DEAL, for its opening",
    )
    add_rules_of_file(parser)
    parser.add_argument(
        "--effort",
        type=argument_type(_parse_effort),
        default="normal",
        metavar="low|normal|high|N",
        help="high or a number runs full rollouts until the best line stands apart, up to N for "
        "each line (default: %(default)s)",
    )
    add_shared(parser, "--weights", "--json")


def run_advise(args: argparse.Namespace) -> None:
    from easthaven_env.drawing import draw_text
    from easthaven_env.sources import read_view
    from easthaven_evaluation import advise

    view = read_view(args.position, args.rules)
    advice = advise(view, args.effort, weights=args.weights, progress=True)
    if args.json:
        print(json.dumps(advice.to_dict()))
    else:
        print(f"Rules: {view.rules}\n{draw_text(view)}\n\n{advice}")


def _parse_effort(text: str) -> int | str:
    return text if text.isalpha() else parse_number(text, least=1)


def add_play(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents", nargs="*", metavar="AGENT", help="more agents to watch, beside the built-in ones"
    )
    add_number(parser, "--port", PORT, "0 takes any free port", most=65535)
    host = "0.0.0.0 opens the table to your network, with no password"
    add_flag(parser, "--host", HOST, host, metavar="ADDRESS")
    add_rules(parser, default=None)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--export",
        type=Path,
        metavar="FILE.csv",
        help="serve nothing, but write your games under --rules as a log for analyse --games",
    )
    add_shared(parser, "--timeout")


def run_play(args: argparse.Namespace) -> None:
    if args.export is None:
        play(**options(args, "no_browser", "export"), browser=not args.no_browser)
        return
    from easthaven_app.web.record import export_games

    export_games(args.export, args.rules or "standard")
    print(f"Wrote {args.export}")
