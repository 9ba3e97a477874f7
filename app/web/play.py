"""Serving the browser table."""

import atexit
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from easthaven_env import Rules

HOST = "127.0.0.1"
PORT = 8052
_WARM_UP_DEAL = 10_000


@dataclass(frozen=True)
class ServedTable:
    """A table that is served in the background until `close()`."""

    url: str
    close: Callable[[], None] = field(repr=False)


_in_background: dict[int, ServedTable] = {}  # by the port that was asked for


def play(
    agents: Sequence[str] = (),
    rules: "Rules | str | None" = None,
    *,
    host: str = HOST,
    port: int = PORT,
    browser: bool = True,
    timeout: float | None = 20,
) -> ServedTable | None:
    """Serve the table until Ctrl-C. It needs the `web` extra.

    In a notebook, or any other running event loop, it serves in the background and returns the
    table, with its `url` and `close()`. A later call with the same `port` closes it too.

    Args:
        agents: AGENT names as on the command line, to watch beside the built-in ones.
        rules: those that New game offers first.
        host: "0.0.0.0" opens the table to your network, with no password.
        port: 0 takes any free port.
        browser: open the table in a browser, besides printing its address.
        timeout: the seconds that an agent of your own may take over a move.
    """
    from easthaven_env.checks import require_extra

    require_extra("web")
    from easthaven_agents.loading.specs import BUILT_IN
    from easthaven_app.web import server
    from easthaven_app.web.coach import Coach
    from easthaven_app.web.routes import Api
    from easthaven_app.web.store import Store
    from easthaven_env import Deal, Game, Rules, solve
    from easthaven_env.checks import whole_number
    from easthaven_evaluation import advise
    from easthaven_evaluation.parallel import check_timeout

    rules = None if rules is None else Rules.parse(rules)
    names = [*BUILT_IN, *map(str, [agents] if isinstance(agents, str) else agents)]
    store, timeout = Store(), check_timeout(timeout)
    port = whole_number(port, "the port", most=65535)
    if port in _in_background:  # as when a cell is run again
        _in_background.pop(port).close()
    with ExitStack() as held:
        listener = held.enter_context(server.listen(host, port))
        coach = Coach(names, timeout=timeout, isolate=True, cache=store.cache)
        held.enter_context(closing(coach))
        # A bad agent or file is refused, and the slowest compiling done, before the page opens.
        coach.load_added_agents(str(rules or Rules()))
        game = Game(Deal.numbered(_WARM_UP_DEAL))
        with store.transaction():
            pass
        solve(game, budget=1000)
        advise(game.view())

        web_server = server.make_server(Api(store, coach, rules), host)
        url, in_background = server.url_of(listener), server.in_event_loop()
        if not ip_address(listener.getsockname()[0]).is_loopback:
            print("Anyone on your network can reach the table and your record.", file=sys.stderr)
        print(f"The table is at {url}", flush=True)
        stop = "The result's close()" if in_background else "Ctrl-C"
        print(f"Games are saved in {store.path}. {stop} stops the server.", file=sys.stderr)
        if browser:
            # A text browser would not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        if not in_background:
            server.serve(web_server, listener)
            return None
        held.enter_context(server.serving(web_server, listener))
        table = _in_background[port] = ServedTable(url, held.pop_all().close)
        atexit.register(table.close)  # any later, it would wait for a thread that has been stopped
        return table
