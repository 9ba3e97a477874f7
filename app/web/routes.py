"""The requests that the page makes: `POST /api/NAME`, with a JSON object each way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from easthaven_app.web import messages, moves
from easthaven_app.web.coach import Allowance, Coach
from easthaven_app.web.messages import Message
from easthaven_app.web.record import (
    RESTARTING_NAME,
    UNAIDED_NAME,
    counted_games,
    counted_tries,
    exported_games,
    played_game,
    second_chances,
    wins_by_row,
)
from easthaven_app.web.requests import Fields
from easthaven_app.web.store import Status, Store
from easthaven_app.web.table import Attempt, Shown, Table
from easthaven_env import InputError, Rules, Verdict, View, draw_deals
from easthaven_env.kernels import CARDS, DEAL, TARGETS
from easthaven_env.levels import LEVELS
from easthaven_env.rules import PRESETS
from easthaven_env.text import why_illegal, why_it_stays
from easthaven_evaluation.analysis.games import PlayedGame
from easthaven_evaluation.ratings import GRADES

LATEST_GAMES = 50
JUDGED_GAMES = 20  # for each player; `easthaven analyse --human` judges them all


class Api:
    """Each public method answers the request of its name. The page offers any `rules` first."""

    def __init__(self, store: Store, coach: Coach, rules: Rules | None = None) -> None:
        self._store, self._coach, self._rules = store, coach, rules

    def table(self, _: Fields) -> Message:
        with self._table() as table:
            latest, played = table.latest, table.games.rules_played()
        offered = [*PRESETS.values(), self._rules, *map(Rules.parse, played)]
        return {
            "game": latest and messages.describe_attempt(latest),
            "agents": self._coach.agents,
            "presets": [messages.describe_rules(each) for each in dict.fromkeys(offered) if each],
            "preferred_rules": self._rules and str(self._rules),
        }

    def new(self, fields: Fields) -> Message:
        level, rules = fields.choice("level", [*LEVELS, *GRADES, "number"]), fields.rules()
        if level == "number":
            deal = fields.typed_number("number")
        elif level in GRADES:
            with self._store.transaction() as games:
                next_id = games.next_id()
            deal = self._coach.graded_deal(level, str(rules), next_id)
        else:
            [deal] = draw_deals(level, 1, rules)
        with self._table() as table:
            attempt = table.start(_replaces(fields), deal, str(rules), level)
        return messages.describe_attempt(attempt)

    def restart(self, fields: Fields) -> Message:
        game, keep = fields.number("game"), fields.optional_number("keep") or 0
        with self._table() as table:
            return messages.describe_attempt(table.restart(_replaces(fields), game, keep))

    def move(self, fields: Fields) -> Message:
        action, auto_play = fields.number("action"), fields.switch("auto_play")
        with self._as_shown(fields) as attempt:
            move = moves.legal_move(attempt.game.view(), action)
            takes_back = move.card is not None and move.source is None
            return _take_turn(attempt, [action], auto_play and not takes_back)

    def auto_play(self, fields: Fields) -> Message:
        with self._as_shown(fields) as attempt:
            if attempt.game.view().safe_action() is None:
                raise InputError("no card is safe to send up")
            return _take_turn(attempt, [], auto_play=True)

    def undo(self, fields: Fields) -> Message:
        return self._change(fields, Attempt.undo)

    def redo(self, fields: Fields) -> Message:
        return self._change(fields, Attempt.redo)

    def give_up(self, fields: Fields) -> Message:
        return self._change(fields, Attempt.close)

    def clock(self, fields: Fields) -> Message:
        with self._as_shown(fields) as attempt:
            return {"seconds": attempt.stored.seconds}

    def why_not(self, fields: Fields) -> Message:
        """Why a card cannot go to `target`, or anywhere without one. No card means the stock."""
        view = fields.view() if fields.has("position") else self._view(fields)
        if not fields.has("card"):
            return {"reason": why_illegal(DEAL, view)}
        card = fields.number("card", CARDS - 1)
        if not fields.has("target"):
            return {"reason": why_it_stays(card, view)}
        action = TARGETS * card + fields.number("target", TARGETS - 1)
        return {"reason": why_illegal(action, view)}

    def hint(self, fields: Fields) -> Message:
        """With `prepare` it is only worked out: nothing is shown, so it is no help yet."""
        view = self._view(fields)
        hint = self._coach.hint_for(view)
        if fields.switch("prepare"):
            return {}
        game = self._change(fields, lambda attempt: attempt.note_help("hint"))
        return messages.describe_hint(view, hint) | {"game": game}

    def position(self, fields: Fields) -> Message:
        return messages.describe_outside(fields.view())

    def position_hint(self, fields: Fields) -> Message:
        view = fields.view()
        return messages.describe_hint(view, self._coach.hint_for(view))

    def position_move(self, fields: Fields) -> Message:
        """A move that shows new cards is answered with where it `needs` them, until it has them."""
        view, action = fields.view(), fields.number("action")
        cards = fields.numbers("cards") if fields.has("cards") else []
        columns = [column for column, card in moves.new_cards(view, action).items() if card is None]
        if columns and not cards:
            return {"needs": columns, "unseen": [c for c in view.unseen if c + 1 not in view.known]}
        return messages.describe_outside(moves.view_after(view, action, cards))

    def replay(self, fields: Fields) -> Message:
        """One position of a line. The page asks for each in turn, so it holds no later card."""
        whose, step = fields.choice("line", ("agent", "solver", "own")), fields.number("step")
        if whose == "agent":
            with self._store.transaction() as games:
                stored = games.find(fields.number("game"))
            line = self._coach.agent_line(fields.text("agent"), stored.deal, stored.rules)
        else:
            line = self._own_line(fields)
        if whose == "solver":
            line = self._coach.solver_line(line.deal, line.rules)
        if fields.switch("prepare"):
            return {}
        frame = messages.describe_frame(line, step)
        if whose == "agent":
            with self._table() as table:
                if attempt := table.attempt_at(line.deal):
                    attempt.note_help("watch")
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

    def rating(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        return self._coach.rating(own.deal, own.rules) | {"deal": str(own.deal)}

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
        tries = counted_tries(games, rules)
        at_last = [each[-1].status == Status.WON for each in tries]
        return {
            "totals": messages.describe_totals(games),
            "rows": [messages.describe_standing(*row) for row in wins_by_row(counted).items()],
            "restarted": messages.describe_standing(RESTARTING_NAME, at_last)
            if any(each[1:] for each in tries)
            else None,
            "judged": len(self._judged_games(rules)),
            "games": [messages.describe_stored(game) for game in listed[:LATEST_GAMES]],
            "earlier": len(listed[LATEST_GAMES:]),
        }

    def standing(self, fields: Fields) -> Message:
        """An agent's wins on the deals of the person's record.

        With `allow`, it gets as many "undos" on each as the person used, or "restarts" too.
        """
        agent, rules = fields.choice("agent", self._coach.agents), fields.rules()
        allow = fields.choice("allow", ("undos", "restarts")) if fields.has("allow") else None
        games = []
        for tries in counted_tries(self._store.read_all(), rules):
            used = tries if allow == "restarts" else tries[:1]
            chances = second_chances(self._store, used) if allow else ()
            games.append(Allowance(tries[0].deal, *chances))
        return messages.describe_standing(agent, self._coach.agent_wins(agent, games, str(rules)))

    def review(self, fields: Fields) -> Message:
        own = self._own_line(fields)
        with self._store.transaction() as games:
            stored = games.find(fields.number("game"))
        review = self._coach.review(played_game(self._store, stored), own.rules)
        return messages.describe_review(review, own)

    def points(self, fields: Fields) -> Message:
        """The points lost in the person's latest games, or by an `agent` on their deals."""
        agent, rules = fields.text("agent") if fields.has("agent") else None, fields.rules()
        if not (games := self._judged_games(rules)):
            raise InputError(f"no game of your record under the rules {rules} has a move to judge")
        tallies = self._coach.tallies(games, str(rules), agent)
        return messages.describe_points(agent or UNAIDED_NAME, tallies)

    def export(self, fields: Fields) -> Message:
        return {"log": exported_games(self._store, fields.rules())}

    def _judged_games(self, rules: Rules) -> list[PlayedGame]:
        latest = reversed(counted_games(self._store.read_all(), rules))
        games = (played_game(self._store, game) for game in latest)
        return [*islice((game for game in games if game.actions), JUDGED_GAMES)][::-1]

    def _own_line(self, fields: Fields) -> moves.Playthrough:
        with self._table() as table:
            return table.finished_game(fields.number("game"))

    def _view(self, fields: Fields) -> View:
        with self._as_shown(fields) as attempt:
            return attempt.game.view()

    def _change(self, fields: Fields, command: Callable[[Attempt], None]) -> Message:
        with self._as_shown(fields) as attempt:
            command(attempt)
            return messages.describe_attempt(attempt)

    @contextmanager
    def _as_shown(self, fields: Fields) -> Iterator[Attempt]:
        shown = fields.number("game"), fields.number("revision")
        with self._table() as table:
            yield table.as_shown(shown, fields.seconds())

    @contextmanager
    def _table(self) -> Iterator[Table]:
        with self._store.transaction() as games:
            yield Table(games)


def _take_turn(attempt: Attempt, actions: list[int], auto_play: bool) -> Message:
    """Adds the automatic moves. `steps` has the position after each, for the page to show."""
    turn = [*moves.whole_turn(attempt.game, actions, auto_play)]
    attempt.play(action for action, _ in turn)
    steps = [messages.describe_position(view) for _, view in turn]
    return messages.describe_attempt(attempt) | {"steps": steps}


def _replaces(fields: Fields) -> Shown:
    return fields.optional_number("replaces"), fields.optional_number("replaces_revision")
