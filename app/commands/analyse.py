"""`easthaven analyse`: why an agent, or a person, loses."""

import argparse
import json
import sys

from easthaven_app import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("agent", nargs="?", metavar="AGENT", help="any agent that compare takes")
    who.add_argument(
        "--human", action="store_true", help="take the games of your record in `easthaven play`"
    )
    arguments.add_deals(parser, default="500")
    arguments.add_rules(parser)
    parser.add_argument(
        "--worst",
        type=arguments.number_type(most=100),
        default=5,
        metavar="N",
        help="how many of the worst decisions to confirm and show (default: %(default)s)",
    )
    arguments.add_out(parser, "write report.html and analysis.json here, or name an .html file")
    arguments.add_seed(parser)
    arguments.add_workers(parser)
    arguments.add_timeout(parser)
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_app.human_games import stored_games
    from easthaven_evaluation import analyse
    from easthaven_evaluation.internal import place_of

    analysis = analyse(
        stored_games(args.rules) if args.human else args.agent,
        args.deals,
        args.rules,
        args.seed,
        args.workers,
        worst=args.worst,
        out=args.out,
        progress=True,
        timeout=args.timeout,
        isolate=True,
    )
    if args.out is not None:
        print(f"easthaven: the report is {place_of(args.out).page}", file=sys.stderr)
    print(json.dumps(analysis.to_dict()) if args.json else analysis)
