"""`easthaven solve`: one deal's verdict, and a winning line in words."""

import argparse
import json

from easthaven_app.arguments import add_budget, add_deal, add_json, add_rules

_VERDICTS = {
    "solved": "Solved: a win in {actions} moves, found with every card in sight ({searched}).",
    "impossible": "Impossible: no line of play wins this deal ({searched}).",
    "undecided": "Undecided: neither a win nor a proof ({searched}). Try a larger --budget.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_deal(parser)
    add_rules(parser)
    add_budget(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_env import Game, solve
    from easthaven_env.sources import play_and_tell, read_deal

    deal = read_deal(args.deal)
    game = Game(deal, args.rules)
    result = solve(game, budget=args.budget)
    moves = [play_and_tell(game, action) for action in result.actions]
    if args.json:
        answer = {
            "rules": str(args.rules),
            "budget": args.budget,
            "verdict": str(result.verdict),
            "positions": result.positions,
            "cards": list(deal.cards),
            "actions": list(result.actions),
            "moves": moves,
        }
        print(json.dumps(answer))
        return
    print(f"Deal {args.deal}, rules {args.rules}. The last card of each column is face up.")
    print(f"\n{deal}\n")
    searched = f"positions searched: {result.positions:,}"
    print(_VERDICTS[result.verdict].format(actions=len(moves), searched=searched))
    for number, move in enumerate(moves, 1):
        print(f"{number:4}. {move}")
