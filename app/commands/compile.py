"""`compile`."""

import argparse

from easthaven_app.arguments import add_shared


def add_compile(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "--workers")


def run_compile(args: argparse.Namespace) -> None:
    from easthaven_app.precompile import precompile

    print(f"The compiled code is in {precompile(args.workers)}")
