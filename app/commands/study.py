"""`easthaven study`: how many deals can be won, and how they open."""

import argparse

from easthaven_app import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_rules(parser)
    arguments.add_deals(parser)
    arguments.add_budget(parser)
    arguments.add_workers(parser)
    arguments.add_format(parser)
    arguments.add_long_run(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_app.printing import print_results
    from easthaven_evaluation import study

    where = {"out": args.out, "ray": args.ray}
    results = study(args.deals, args.rules, args.budget, args.workers, progress=True, **where)
    print_results(results, args, args.out)
