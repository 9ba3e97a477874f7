"""`easthaven report`: a stored run of `compare` or `study`."""

import argparse
from pathlib import Path

from easthaven_app import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out of a run")
    arguments.add_format(parser)


def run(args: argparse.Namespace) -> None:
    from easthaven_app.printing import print_results
    from easthaven_evaluation import report

    print_results(report(args.folder), args, args.folder)
