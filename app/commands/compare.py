"""`easthaven compare`: agents on the same deals, beside the ceiling."""

import argparse
from functools import partial

from easthaven_app import arguments

DEFAULT_AGENTS = ("random", "greedy", "heuristic", "ppo")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        default=[],
        metavar="AGENT",
        help="random, greedy, heuristic, ppo, planner, a .onnx policy, a run folder, file.py:Class "
        "or module:Class, with any options, as in planner:effort=high "
        f"(default: {' '.join(DEFAULT_AGENTS)})",
    )
    arguments.add_rules(parser)
    which_deals = parser.add_mutually_exclusive_group()
    arguments.add_deals(which_deals)
    which_deals.add_argument(
        "--human",
        action="store_true",
        help="take the deals that you played in `easthaven play`, and add your own record",
    )
    arguments.add_budget(parser)
    arguments.add_seed(parser)
    arguments.add_workers(parser)
    arguments.add_json(parser)
    arguments.add_long_run(parser)
    parser.add_argument(
        "--hindsight",
        action=argparse.BooleanOptionalAction,
        help="find the move that lost each winnable game; it takes several solves a game "
        "(default: only with --out)",
    )
    parser.add_argument(
        "--timeout",
        type=arguments.argument_type(arguments.parse_seconds),
        default=20,
        metavar="SECONDS",
        help="the longest that an agent of your own may take over a move (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    from easthaven_app.long_run import run_and_report
    from easthaven_evaluation import Results
    from easthaven_evaluation.evaluation import comparison_job

    hindsight = args.out is not None if args.hindsight is None else args.hindsight
    agents = args.agents or DEFAULT_AGENTS
    job = comparison_job(agents, args.rules, args.budget, args.seed, hindsight)
    deals, guests = args.deals, None
    if args.human:
        from easthaven_app.human import played_games

        deals, guests = played_games(args.rules)
    run_and_report(job, deals, partial(Results, guests=guests), args, args.timeout)
