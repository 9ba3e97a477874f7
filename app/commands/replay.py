"""`easthaven replay`: one game of an agent, as text or as a GIF."""

import argparse

from easthaven_app import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="any agent that compare takes")
    arguments.add_deal(parser)
    parser.add_argument(
        "--out", metavar="FILE.gif", help="write the game as an animation, instead of printing it"
    )
    arguments.add_rules(parser)
    arguments.add_seed(parser)
    arguments.add_timeout(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_evaluation import replay

    told = replay(args.agent, args.deal, args.rules, args.seed, out=args.out, timeout=args.timeout)
    print(told if args.out is None else f"{told.outcome}\nWrote {args.out}")
