"""`easthaven study`: how many deals can be won, and how they open."""

import argparse

from easthaven_app import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_rules(parser)
    arguments.add_deals(parser)
    arguments.add_budget(parser)
    arguments.add_workers(parser)
    arguments.add_json(parser)
    arguments.add_long_run(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_app.long_run import run_and_report
    from easthaven_evaluation import Study
    from easthaven_evaluation.referee import Job

    run_and_report(Job(args.rules, args.budget), args.deals, Study, args)
