"""`compare`, `study`, `rate` and `report`: runs over many deals."""

import argparse
import json
import reprlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from easthaven_app.arguments import (
    add_deals,
    add_flag,
    add_number,
    add_out,
    add_rules,
    add_shared,
    argument_type,
    options,
)

if TYPE_CHECKING:
    from easthaven_evaluation import Ratings, Results, Study


def add_compare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        default=[],
        metavar="AGENT",
        help="a built-in agent such as heuristic, a .onnx policy, a run folder, a folder of seeds, "
        "file.py:Class or module:Class, with any options, as in planner:effort=high "
        "(default: all the built-in agents)",
    )
    which_deals = parser.add_mutually_exclusive_group()
    add_deals(which_deals)
    which_deals.add_argument(
        "--human",
        action="store_true",
        help="take the deals that you played in `easthaven play`, and add your own record",
    )
    _add_run(parser)
    parser.add_argument(
        "--hindsight",
        action=argparse.BooleanOptionalAction,
        help="find the move that lost each winnable game; it takes several solves a game "
        "(default: only with --out)",
    )
    parser.add_argument(
        "--without-luck",
        action="store_true",
        help="also give the win rates and differences with the luck of the cards taken out, "
        "which narrows their intervals",
    )
    add_shared(parser, "--seed", "--timeout")


def run_compare(args: argparse.Namespace) -> None:
    from easthaven_agents.loading.specs import BUILT_IN
    from easthaven_app.web.record import record_to_compare
    from easthaven_evaluation import evaluate

    args.agents = args.agents or [*BUILT_IN]
    if args.human:
        args.deals, rows = record_to_compare(args.rules, args.out)
        args.agents = [*args.agents, *rows]
    _print_results(evaluate(**options(args, "human"), progress=True, isolate=True), args)


def add_study(parser: argparse.ArgumentParser) -> None:
    add_deals(parser)
    _add_run(parser)


def run_study(args: argparse.Namespace) -> None:
    from easthaven_evaluation import study

    _print_results(study(**options(args), progress=True), args)


def add_rate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "listed_deals",
        nargs="*",
        default=[],
        metavar="DEAL",
        help="a deal's number, pysol:N, or a file with one deal's layout",
    )
    add_deals(parser, default=None)
    add_number(parser, "--find", None, "draw this many winnable deals, as --seed decides", least=1)
    parser.add_argument(
        "--chance",
        type=argument_type(_parse_chance),
        metavar="LOW:HIGH|GRADE",
        help="the chance of the deals to find, such as 0.3:0.7; or gentle, moderate, tough or "
        "fiendish (default: moderate)",
    )
    add_rules(parser)
    add_shared(parser, "--seed", "--budget", "--workers")
    _add_format(parser)
    parser.set_defaults(out=None)


def run_rate(args: argparse.Namespace) -> None:
    from easthaven_env import InputError
    from easthaven_env.deals import is_numbered
    from easthaven_env.sources import read_deal
    from easthaven_evaluation import rate
    from easthaven_evaluation.ratings import find_ratings

    if sum(map(bool, (args.listed_deals, args.deals, args.find))) != 1:
        raise InputError("give exactly one of these: some DEALs, --deals or --find")
    how = {"rules": args.rules, "budget": args.budget, "workers": args.workers, "progress": True}
    if args.find:
        ratings = find_ratings(args.find, args.chance or "moderate", seed=args.seed, **how)
    elif args.chance:
        raise InputError("--chance says which deals to find, so it needs --find")
    else:
        listed = [deal if is_numbered(deal) else read_deal(deal) for deal in args.listed_deals]
        ratings = rate(args.deals or listed, **how)
    _print_results(ratings, args)


def _parse_chance(text: str) -> tuple[float, float] | str:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        if text.isalpha():
            return text.lower()
        raise ValueError(
            f"{reprlib.repr(text)} is not a band such as 0.3:0.7, or a grade"
        ) from None
    return low, high


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="DIR", help="the --out of a run")
    _add_format(parser)


def run_report(args: argparse.Namespace) -> None:
    from easthaven_evaluation import report

    _print_results(report(args.out), args)


def _add_run(parser: argparse.ArgumentParser) -> None:
    add_rules(parser)
    add_shared(parser, "--budget", "--workers")
    _add_format(parser)
    add_out(
        parser,
        "keep results here as they come, and write a CSV, a JSON summary and an HTML report; "
        "the same command goes on with an interrupted run",
    )
    parser.add_argument("--ray", metavar="ADDRESS", help="work on the Ray cluster at HOST:PORT")


def _add_format(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    add_shared(either, "--json")
    formats = "text", "markdown", "latex", "csv"
    text = "any but text prints the main table alone"
    add_flag(either, "--format", "text", text, choices=formats)


def _print_results(results: "Results | Study | Ratings", args: argparse.Namespace) -> None:
    from easthaven_evaluation.reports import PAGE

    if args.out is not None:
        print(f"easthaven: the report is {args.out / PAGE}", file=sys.stderr)
    if args.json:
        print(json.dumps(results.to_dict()))
    else:
        print(results if args.format == "text" else results.table(args.format))
