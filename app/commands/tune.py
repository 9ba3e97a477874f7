"""`easthaven tune`: fit an agent's numeric options."""

import argparse
import json

from easthaven_app import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent",
        metavar="AGENT",
        help="heuristic, file.py:Class or module:Class; any options are the starting values",
    )
    parser.add_argument(
        "--minutes", type=float, default=5, help="for the whole run (default: %(default)s)"
    )
    arguments.add_out(
        parser, "keep each generation here; the same command goes on with an interrupted run"
    )
    arguments.add_rules(parser)
    parser.add_argument(
        "--only",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="NAME,...",
        help="the options to fit (default: all)",
    )
    parser.add_argument(
        "--spread",
        type=float,
        default=0.4,
        help="how far the first trials stray, as a share of each option's size "
        "(default: %(default)s)",
    )
    for flag, text in (
        ("--generations", "run this many, whatever the time"),
        ("--games", "for each trial (default: enough for about 30 generations in the time)"),
    ):
        parser.add_argument(flag, type=arguments.number_type(least=1), metavar="N", help=text)
    arguments.add_seed(parser)
    arguments.add_workers(parser)
    arguments.add_timeout(parser)
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_training import tune

    names = ("only", "spread", "generations", "games", "seed", "workers", "out", "timeout")
    options = {name: getattr(args, name) for name in names}
    tuning = tune(args.agent, args.minutes, args.rules, **options, progress=True)
    print(json.dumps(tuning.to_dict()) if args.json else tuning)
