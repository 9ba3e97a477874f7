"""The requests that the page makes: `POST /api/NAME`, with a JSON object each way."""

from starlette.routing import Route

from easthaven_agents.internal import Ending
from easthaven_app.web import messages, moves
from easthaven_app.web.attempt import Attempt
from easthaven_app.web.coach import Coach
from easthaven_app.web.messages import Message
from easthaven_app.web.record import UNAIDED_NAME, counted_games, played_games, wins_by_row
from easthaven_app.web.requests import Fields, Handler, route
from easthaven_app.web.store import Store
from easthaven_app.web.table import Shown, Table
from easthaven_env import Rules, draw_deals
from easthaven_env.internal import LEVELS, PRESETS, InputError
from easthaven_env.kernels import CARDS, DEAL, TARGETS
from easthaven_env.solver import Verdict
from easthaven_env.text import why_illegal, why_it_stays
from easthaven_evaluation.internal import PlayedGame

LATEST_GAMES = 50
JUDGED_GAMES = 20  # for each player; `easthaven analyse --human` judges them all


class Api:
    """`rules`, if given, are the ones that the page offers first."""

    def __init__(self, store: Store, coach: Coach, rules: Rules | None = None) -> None:
        self._store, self._table, self._coach, self._rules = store, Table(store), coach, rules

    def routes(self) -> list[Route]:
        table = self._table
        handlers: dict[str, Handler] = {
            "table": self.overview,
            "new": self.new_game,
            "restart": self.restart,
            "move": self.move,
            "auto-play": lambda fields: table.auto_play(_page(fields)),
            "undo": lambda fields: table.change(_page(fields), Attempt.undo),
            "redo": lambda fields: table.change(_page(fields), Attempt.redo),
            "give-up": lambda fields: table.change(_page(fields), Attempt.close),
            "clock": lambda fields: table.save_clock(_page(fields)),
            "why-not": self.why_not,
            "hint": self.hint,
            "replay": self.replay,
            "agent-result": self.agent_result,
            "verdict": self.verdict,
            "hindsight": self.hindsight,
            "record": self.record,
            "standing": self.standing,
            "review": self.review,
            "points": self.points,
            "position": lambda fields: messages.describe_outside(fields.view()),
            "position-move": self.position_move,
            "position-hint": self.position_hint,
        }
        return [route(name, handler) for name, handler in handlers.items()]

    def overview(self, _: Fields) -> Message:
        offered = [*PRESETS.values(), self._rules, *map(Rules.parse, self._table.rules_played())]
        return {
            "game": self._table.current(),
            "agents": self._coach.agents,
            "presets": [messages.describe_rules(each) for each in dict.fromkeys(offered) if each],
            "preferred_rules": self._rules and str(self._rules),
        }

    def new_game(self, fields: Fields) -> Message:
        level, rules = fields.choice("level", [*LEVELS, "number"]), fields.rules()
        if level == "number":
            deal = fields.typed_number("number")
        else:
            [deal] = draw_deals(level, 1, rules)
        return self._table.start(_replaces(fields), deal, rules, level)

    def restart(self, fields: Fields) -> Message:
        keep = fields.optional_number("keep") or 0
        return self._table.restart(_replaces(fields), fields.number("game"), keep)

    def move(self, fields: Fields) -> Message:
        return self._table.move(_page(fields), fields.number("action"), fields.switch("auto_play"))

    def why_not(self, fields: Fields) -> Message:
        """Why a card cannot go to `target`, or anywhere without one. No card means the stock."""
        view = fields.view() if fields.has("position") else self._table.view(_page(fields))
        if not fields.has("card"):
            return {"reason": why_illegal(DEAL, view)}
        card = fields.number("card", CARDS - 1)
        if not fields.has("target"):
            return {"reason": why_it_stays(card, view)}
        action = TARGETS * card + fields.number("target", TARGETS - 1)
        return {"reason": why_illegal(action, view)}

    def hint(self, fields: Fields) -> Message:
        """With `prepare` it is only worked out: nothing is shown, so it is no help yet."""
        page = _page(fields)
        view = self._table.view(page)
        hint = self._coach.hint_for(view)
        if fields.switch("prepare"):
            return {}
        game = self._table.change(page, lambda attempt: attempt.note_help("hint"))
        return messages.describe_hint(view, hint) | {"game": game}

    def position_hint(self, fields: Fields) -> Message:
        view = fields.view()
        return messages.describe_hint(view, self._coach.hint_for(view))

    def position_move(self, fields: Fields) -> Message:
        """A move that shows new cards is answered with where it `needs` them, until it has them."""
        view, action = fields.view(), fields.number("action")
        cards = fields.numbers("cards") if fields.has("cards") else []
        if not cards and (columns := moves.columns_with_new_cards(view, action)):
            return {"needs": columns, "unseen": view.unseen}
        return messages.describe_outside(moves.view_after(view, action, cards))

    def replay(self, fields: Fields) -> Message:
        """One position of a line. The page asks for each in turn, so it holds no later card."""
        whose, step = fields.choice("line", ("agent", "solver", "own")), fields.number("step")
        if whose == "agent":
            stored = self._table.find(fields.number("game"))
            line = self._coach.agent_line(fields.text("agent"), stored.deal, stored.rules)
        else:
            line = self._own_line(fields)
        if whose == "solver":
            line = self._coach.solver_line(line.deal, line.rules)
        if fields.switch("prepare"):
            return {}
        frame = messages.describe_frame(line, step)
        if whose == "agent":
            self._table.note_watching(line.deal)
        return frame

    def agent_result(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        line = self._coach.agent_line(fields.text("agent"), own.deal, own.rules)
        home = sum(line.game_after(len(line.actions)).view().foundations)
        return {"ending": line.ending, "moves": len(line.actions), "home": home}

    def verdict(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        has_line = self._coach.solver_line(own.deal, own.rules).ending == Verdict.SOLVED
        return {"verdict": self._coach.verdict(own), "has_line": has_line}

    def hindsight(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        found = self._coach.hindsight(own)
        if found.index is None:
            return {"kind": found.kind}
        return {"kind": found.kind} | messages.describe_frame(own, found.index + 1)

    def record(self, fields: Fields) -> Message:
        """It lists the latest games, or those `before` a game, and counts the `earlier` ones."""
        rules = fields.rules()
        games = [game for game in self._store.read_all() if game.rules == str(rules)]
        counted, before = counted_games(games, rules), fields.optional_number("before")
        listed = [game for game in reversed(games) if before is None or game.id < before]
        return {
            "totals": messages.describe_totals(games),
            "rows": [messages.describe_standing(*row) for row in wins_by_row(counted).items()],
            "judged": min(sum(game.closed for game in counted), JUDGED_GAMES),
            "games": [messages.describe_stored(game) for game in listed[:LATEST_GAMES]],
            "earlier": len(listed[LATEST_GAMES:]),
        }

    def standing(self, fields: Fields) -> Message:
        """An agent's wins on the deals of the person's record."""
        agent, rules = fields.choice("agent", self._coach.agents), fields.rules()
        deals = [game.deal for game in counted_games(self._store.read_all(), rules)]
        lines = self._coach.agent_lines(agent, deals, str(rules))
        return messages.describe_standing(agent, [line.ending == Ending.WON for line in lines])

    def review(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        [review] = self._coach.reviews([PlayedGame(own.deal, own.actions)], own.rules)
        return messages.describe_review(review, len(own.actions))

    def points(self, fields: Fields) -> Message:
        """The points lost in the person's latest games, or by an `agent` on their deals."""
        name, rules = UNAIDED_NAME, fields.rules()
        over = [game for game in counted_games(self._store.read_all(), rules) if game.closed]
        if not (games := played_games(self._store, over[-JUDGED_GAMES:])):
            raise InputError(f"no game of your record under the rules {rules} is over yet")
        if fields.has("agent"):
            name = fields.text("agent")
            lines = self._coach.agent_lines(name, [game.deal for game in games], str(rules))
            games = [PlayedGame(line.deal, line.actions) for line in lines]
        return messages.describe_points(name, self._coach.reviews(games, str(rules)))

    def _own_line(self, fields: Fields) -> moves.Playthrough:
        return self._table.finished_game(fields.number("game"))


def _page(fields: Fields) -> Shown:
    return Shown(fields.number("game"), fields.number("revision"), fields.seconds())


def _replaces(fields: Fields) -> Shown:
    return Shown(fields.optional_number("replaces"), fields.optional_number("replaces_revision"))
