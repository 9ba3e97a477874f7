"""`easthaven play`: the browser table."""

import argparse

from easthaven_app import arguments
from easthaven_app.playing import HOST, PORT, play


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents",
        nargs="*",
        metavar="AGENT",
        help="more agents to watch and compare with, beside the built-in ones",
    )
    parser.add_argument(
        "--port",
        type=arguments.number_type(most=65535),
        default=PORT,
        metavar="N",
        help="0 takes any free port (default: %(default)s)",
    )
    parser.add_argument(
        "--host",
        default=HOST,
        metavar="ADDRESS",
        help="0.0.0.0 opens the table to your network, with no password (default: %(default)s)",
    )
    arguments.add_rules(parser, default=None)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    arguments.add_timeout(parser)


def run(args: argparse.Namespace) -> None:
    play(
        args.agents,
        args.rules,
        host=args.host,
        port=args.port,
        browser=not args.no_browser,
        timeout=args.timeout,
    )
