"""The browser table on a free loopback port, and a client that plays as the page does."""

import threading
from contextlib import contextmanager

import httpx

from easthaven_app.web.coach import Coach
from easthaven_app.web.routes import Api
from easthaven_app.web.server import listen, make_server, url_of
from easthaven_app.web.store import Store

AGENTS = ["greedy", "heuristic"]
BUDGET = 100_000


@contextmanager
def serving(folder, coach=None):
    coach = coach or Coach(AGENTS, BUDGET, cache=Store(folder).cache)
    api = Api(Store(folder), coach)
    server = make_server(api, "127.0.0.1")
    listener = listen("127.0.0.1", 0)
    tab = Tab(url_of(listener))
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    try:
        yield tab
    finally:
        tab.http.close()
        server.should_exit = True  # it closes the listener within its next tick
        coach.close()


class Tab:
    """Keeps the game as the server last described it."""

    def __init__(self, url):
        self.url = url
        self.game = None
        self.http = httpx.Client(base_url=url, trust_env=False, verify=False, timeout=120)

    def post(self, name, **fields):
        seat = self.game and {"game": self.game["id"], "revision": self.game["revision"]}
        return self.http.post(f"api/{name}", json=(seat or {}) | fields)

    def ask(self, name, **fields):
        response = self.post(name, **fields)
        assert response.status_code == 200, response.text
        answer = response.json()
        if "revision" in answer:
            self.game = answer
        return answer

    def load(self):
        self.game = self.ask("table")["game"]
        return self.game

    def start(self, deal=None, rules="standard", level="number"):
        replaces = self.game and self.game["id"]
        return self.ask("new", level=level, number=str(deal), rules=rules, replaces=replaces)

    def play(self, actions):
        """Stops early if the game finishes by itself."""
        for action in actions:
            if self.game["closed"]:
                break
            self.ask("move", action=action)
        return self.game
