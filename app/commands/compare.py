"""`easthaven compare`: agents on the same deals, beside the ceiling."""

import argparse

from easthaven_app import arguments

DEFAULT_AGENTS = ("random", "greedy", "heuristic", "ppo", "planner")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        default=[],
        metavar="AGENT",
        help="random, greedy, heuristic, ppo, planner, a .onnx policy, a run folder, a folder of "
        "seeds, file.py:Class "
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
    arguments.add_format(parser)
    arguments.add_long_run(parser)
    parser.add_argument(
        "--hindsight",
        action=argparse.BooleanOptionalAction,
        help="find the move that lost each winnable game; it takes several solves a game "
        "(default: only with --out)",
    )
    arguments.add_timeout(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_app.human import check_out, played_games
    from easthaven_app.printing import print_results
    from easthaven_evaluation import evaluate

    deals, guests = played_games(args.rules) if args.human else (args.deals, [])
    if args.human and args.out:
        check_out(args.out, args.rules, deals, guests)
    results = evaluate(
        [*(args.agents or DEFAULT_AGENTS), *guests],
        deals,
        args.rules,
        args.budget,
        args.seed,
        args.workers,
        hindsight=args.hindsight,
        progress=True,
        timeout=args.timeout,
        isolate=True,
        out=args.out,
        ray=args.ray,
    )
    print_results(results, args, args.out)
