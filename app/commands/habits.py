"""`easthaven habits`: which advice is true?"""

import argparse
import json

from easthaven_app import arguments

DEFAULT_RULES = ("standard", "kings")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"Without --rules, it measures {' and then '.join(DEFAULT_RULES)}."
    arguments.add_rules(parser, default=None)
    arguments.add_deals(parser)
    arguments.add_workers(parser)
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_evaluation import measure_habits
    from easthaven_evaluation.internal import habits_text

    tables = []
    for rules in DEFAULT_RULES if args.rules is None else [args.rules]:
        tables.append(measure_habits(args.deals, rules, args.workers, progress=True))
        if not args.json:  # each as it comes, since the next takes a while
            print(habits_text(tables[-1]), end="\n\n", flush=True)
    if args.json:
        print(json.dumps({"tables": tables}))
    else:
        print("Points are the win rate with the tip less that without it, on the same deals.")
