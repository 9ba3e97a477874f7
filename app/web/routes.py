"""The requests that the page makes: `POST /api/NAME`, with a JSON object each way."""

from collections.abc import Callable

from anyio import CapacityLimiter, to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from easthaven_agents.internal import Ending
from easthaven_app.arguments import parse_number
from easthaven_app.web import messages
from easthaven_app.web.analysis import Analysis, Line
from easthaven_app.web.fields import Fields
from easthaven_app.web.hints import Hints
from easthaven_app.web.messages import Message
from easthaven_app.web.record import ASSISTED_NAME, UNAIDED_NAME, record_of
from easthaven_app.web.store import Store
from easthaven_app.web.table import Seat, StaleError, Table
from easthaven_env import Rules, draw_deals
from easthaven_env.internal import LEVELS, PRESETS
from easthaven_env.solver import Verdict

LATEST_GAMES = 50

Handler = Callable[[Fields], Message]


class Api:
    """`rules`, if given, are the ones that the page offers first."""

    def __init__(
        self, store: Store, analysis: Analysis, hints: Hints, rules: Rules | None = None
    ) -> None:
        self._store, self._table = store, Table(store)
        self._analysis, self._hints, self._rules = analysis, hints, rules

    def routes(self) -> list[Route]:
        """Each group has threads of its own, so that a move never waits behind a search."""
        table = self._table
        quick: dict[str, Handler] = {
            "table": self.overview,
            "new": self.new_game,
            "restart": self.restart,
            "move": self.move,
            "auto-play": lambda fields: table.auto_play(_seat(fields)),
            "undo": lambda fields: table.undo(_seat(fields)),
            "redo": lambda fields: table.redo(_seat(fields)),
            "give-up": lambda fields: table.give_up(_seat(fields)),
            "clock": lambda fields: table.save_clock(_seat(fields)),
            "record": self.record,
        }
        playing: dict[str, Handler] = {
            "hint": self.hint,
            "replay": self.replay,
            "agent-result": self.agent_result,
            "standing": self.standing,
        }
        solving: dict[str, Handler] = {"verdict": self.verdict, "hindsight": self.hindsight}
        return [*_routes(quick, threads=8), *_routes(playing, 4), *_routes(solving, 2)]

    def overview(self, _: Fields) -> Message:
        offered = [*PRESETS.values(), self._rules, *map(Rules.parse, self._table.rules_played())]
        return {
            "game": self._table.current(),
            "agents": self._analysis.agents,
            "presets": [messages.describe_rules(each) for each in dict.fromkeys(offered) if each],
            "preferred_rules": self._rules and str(self._rules),
        }

    def new_game(self, fields: Fields) -> Message:
        level, rules = fields.choice("level", [*LEVELS, "number"]), fields.rules()
        if level == "number":
            deal = parse_number(fields.text("number").strip().removeprefix("#"))
        else:
            [deal] = draw_deals(level, 1, rules)
        return self._table.start(_replaces(fields), deal, rules, level)

    def restart(self, fields: Fields) -> Message:
        keep = fields.number("keep") if fields.has("keep") else 0
        return self._table.restart(_replaces(fields), fields.number("game"), keep)

    def move(self, fields: Fields) -> Message:
        return self._table.move(_seat(fields), fields.number("action"), fields.switch("auto_play"))

    def hint(self, fields: Fields) -> Message:
        seat = _seat(fields)
        view = self._table.view_for_hint(seat)
        action = self._hints.action_for(view)
        move = None if action is None else messages.describe_action(view, action)
        return {"move": move, "game": self._table.note_hint(seat)}

    def replay(self, fields: Fields) -> Message:
        """One position of a line. The page asks for each in turn, so it holds no later card."""
        whose, step = fields.choice("line", ("agent", "solver", "own")), fields.number("step")
        if whose == "agent":
            stored = self._table.find(fields.number("game"))
            line = self._analysis.agent_line(fields.text("agent"), stored.deal, stored.rules)
            self._table.note_watching(stored.deal)
        else:
            line = self._own_line(fields)
        if whose == "solver":
            line = self._analysis.solver_line(line.deal, line.rules)
        return messages.describe_frame(line, step)

    def agent_result(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        line = self._analysis.agent_line(fields.text("agent"), own.deal, own.rules)
        home = sum(line.game_after(len(line.actions)).view().foundations)
        return {"ending": line.ending, "moves": len(line.actions), "home": home}

    def verdict(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        has_line = self._analysis.solver_line(own.deal, own.rules).ending == Verdict.SOLVED
        return {"verdict": self._analysis.verdict(own), "has_line": has_line}

    def hindsight(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        found = self._analysis.hindsight(own)
        if found.index is None:
            return {"kind": found.kind}
        return {"kind": found.kind} | messages.describe_frame(own, found.index + 1)

    def record(self, fields: Fields) -> Message:
        rules = fields.rules()
        games = [game for game in self._store.read_all() if game.rules == str(rules)]
        record = record_of(games, rules)
        return {
            "totals": messages.describe_totals(games),
            "rows": [
                messages.describe_standing(UNAIDED_NAME, record.won_unaided),
                messages.describe_standing(ASSISTED_NAME, record.won_assisted),
            ],
            "games": [messages.describe_stored(game) for game in games[::-1][:LATEST_GAMES]],
        }

    def standing(self, fields: Fields) -> Message:
        """An agent's wins on the deals of the person's record."""
        agent, rules = fields.choice("agent", self._analysis.agents), fields.rules()
        deals = record_of(self._store.read_all(), rules).deals
        lines = [self._analysis.agent_line(agent, deal, str(rules)) for deal in deals]
        return messages.describe_standing(agent, [line.ending == Ending.WON for line in lines])

    def _own_line(self, fields: Fields) -> Line:
        stored, actions = self._table.finished_game(fields.number("game"))
        return Line(stored.deal, stored.rules, actions, stored.status)


def _seat(fields: Fields) -> Seat:
    return Seat(fields.number("game"), fields.number("revision"), fields.seconds())


def _replaces(fields: Fields) -> int | None:
    return fields.number("replaces") if fields.has("replaces") else None


def _routes(handlers: dict[str, Handler], threads: int) -> list[Route]:
    limiter = CapacityLimiter(threads)
    return [_route(name, handler, limiter) for name, handler in handlers.items()]


def _route(name: str, handler: Handler, limiter: CapacityLimiter) -> Route:
    async def answer(request: Request) -> Response:
        try:
            fields = Fields(await request.body())
            return JSONResponse(await to_thread.run_sync(handler, fields, limiter=limiter))
        except ClientDisconnect:
            return Response(status_code=400)
        except StaleError as error:
            return JSONResponse({"error": str(error)}, 409)
        except ValueError as error:
            return JSONResponse({"error": str(error)}, 400)
        except OSError as error:
            return JSONResponse({"error": str(error)}, 500)

    return Route(f"/api/{name}", answer, methods=["POST"])
