"""`compare`, `study` and `report`: runs over many deals."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from easthaven_app.arguments import add_deals, add_out, add_rules, add_shared, options

if TYPE_CHECKING:
    from easthaven_evaluation import Results, Study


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
    add_shared(parser, "--seed", "--timeout")


def run_compare(args: argparse.Namespace) -> None:
    from easthaven_agents.internal import BUILT_IN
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
    either.add_argument(
        "--format",
        choices=("text", "markdown", "latex", "csv"),
        default="text",
        help="any but text prints the main table alone (default: %(default)s)",
    )


def _print_results(results: "Results | Study", args: argparse.Namespace) -> None:
    from easthaven_evaluation.reports import PAGE

    if args.out is not None:
        print(f"easthaven: the report is {args.out / PAGE}", file=sys.stderr)
    if args.json:
        print(json.dumps(results.to_dict()))
    else:
        print(results if args.format == "text" else results.table(args.format))
