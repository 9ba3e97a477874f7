"""Giving out the results of `compare`, `study` and `report`."""

import argparse
import json
import sys
from pathlib import Path

from easthaven_evaluation import Results, Study
from easthaven_evaluation.internal import PAGE


def print_results(results: Results | Study, args: argparse.Namespace, folder: Path | None) -> None:
    if folder is not None:
        print(f"easthaven: the report is {folder / PAGE}", file=sys.stderr)
    if args.json:
        print(json.dumps(results.to_dict()))
    else:
        print(results if args.format == "text" else results.table(args.format))
