"""`easthaven play`: the browser table."""

import argparse
import sys
import threading
from contextlib import suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING

from easthaven_app import arguments

if TYPE_CHECKING:
    from easthaven_app.web.routes import Api
    from easthaven_app.web.store import Store

PORT = 8052
_REHEARSAL_DEAL = 10_000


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
        default="127.0.0.1",
        metavar="ADDRESS",
        help="0.0.0.0 opens the table to your network, with no password (default: %(default)s)",
    )
    arguments.add_rules(parser, default=None)
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> None:
    from easthaven_env.internal import require_extra

    require_extra("web")
    import webbrowser

    from easthaven_app.web.server import listen, make_server, url_of
    from easthaven_app.web.store import Store

    store = Store()
    with listen(args.host, args.port) as listener:
        server, url = make_server(_ready_api(args, store), args.host), url_of(listener)
        if not ip_address(listener.getsockname()[0]).is_loopback:
            print("Anyone on your network can reach the table and your record.", file=sys.stderr)
        print(f"The table is at {url}", flush=True)
        print(f"Games are saved in {store.path}. Ctrl-C stops the server.", file=sys.stderr)
        if not args.no_browser:
            # A text browser would not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _ready_api(args: argparse.Namespace, store: "Store") -> "Api":
    """Refuses a bad agent or file, and does the slowest compiling, before the page opens."""
    from easthaven_agents import make_agent
    from easthaven_agents.internal import BUILT_IN
    from easthaven_app.web.analysis import Analysis
    from easthaven_app.web.hints import Hints
    from easthaven_app.web.routes import Api
    from easthaven_env import Deal, Game, solve

    for agent in args.agents:
        make_agent(agent, args.rules or "standard")
    with store.transaction():
        pass
    game, hints = Game(Deal.numbered(_REHEARSAL_DEAL)), Hints()
    solve(game, budget=1000)
    hints.action_for(game.view())
    return Api(store, Analysis([*BUILT_IN, *args.agents]), hints, args.rules)
