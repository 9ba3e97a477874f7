"""What the page is told. A position is described from a `View`, so it holds no hidden card."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from statistics import fmean
from typing import Any

from easthaven_agents.engine import follow
from easthaven_app.web import moves
from easthaven_app.web.coach import Hint
from easthaven_app.web.store import RETRY, Status, StoredGame
from easthaven_app.web.table import Attempt
from easthaven_env import InputError, Move, Rules, View
from easthaven_env.seen_cards import known_cards
from easthaven_evaluation.analysis.summary import as_tallies, costliest_kind, standing
from easthaven_evaluation.statistics import wilson_interval

Message = dict[str, Any]

BAD_LUCK = -0.1  # the chance that new cards must take to be marked

_GROUPS = {
    "runs": "A run that goes down in alternating colours moves as one.",
    "single": "Only one card moves at a time.",
    "any": "Any face-up card moves with all that lies on it, in order or not.",
}


def describe_position(view: View) -> Message:
    names = "columns", "face_down", "foundations", "stock", "rounds_left"
    return {name: getattr(view, name) for name in names}


def describe_move(move: Move) -> Message:
    target = "stock" if move.deals else "foundation" if move.to_foundation else move.target
    return {"action": move.action, "card": move.card, "target": target}


def describe_line(view: View, actions: Sequence[int]) -> list[Message]:
    """Each move has the card that it goes `onto`, and the `key` of the position before it."""
    return [
        describe_move(move) | {"onto": move.covers, "key": str(before.key)}
        for before, move in zip(*follow(view, actions), strict=False)
    ]


def describe_hint(view: View, hint: Hint) -> Message:
    best = hint.advice.lines[0] if hint.actions else None
    return {
        "move": describe_move(moves.legal_move(view, hint.actions[0])) if best else None,
        "line": describe_line(view, hint.actions),
        "chance": best.chance if best else 0.0,
        "interval": best.interval if best else (0.0, 0.0),
        "certain": hint.advice.certain,
    }


def describe_stored(stored: StoredGame) -> Message:
    # A deal's number is text, because JavaScript would round a long one.
    return asdict(stored) | {"deal": str(stored.deal), "rated": stored.rated}


def describe_choices(view: View, is_open: bool) -> Message:
    """A position, and what the person may do in it."""
    return {
        "position": describe_position(view),
        "legal": [describe_move(move) for move in view.moves() if is_open],
        "liftable": moves.liftable_cards(view) if is_open else [],
        "one_tap": moves.one_tap_actions(view) if is_open else {},
        "blocking_gaps": moves.blocking_gaps(view) if is_open else [],
        "can_auto_play": is_open and view.safe_action() is not None,
        "key": str(view.key),
        "why_stuck": moves.why_no_move(view),
    }


def describe_attempt(attempt: Attempt) -> Message:
    is_open = not attempt.stored.closed
    return {
        **describe_stored(attempt.stored),
        **describe_choices(attempt.game.view(), is_open),
        "revision": attempt.revision,
        "can_undo": is_open and bool(attempt.turns),
        "can_redo": is_open and bool(attempt.undone),
        "undo_is_help": attempt.undo_hides_a_card,
    }


def describe_outside(view: View) -> Message:
    """A position at another table. The page sends its `text` back with each request."""
    status = Status.WON if view.won else Status.PLAYING if view.legal_actions() else Status.STUCK
    return describe_choices(view, True) | {
        "text": str(view),
        "known": dict(zip(("columns", "stock"), known_cards(view), strict=True)),
        "rules": str(view.rules),
        "status": status,
    }


def describe_frame(line: moves.Playthrough, step: int) -> Message:
    """The position after `step` moves of a line, and the last of those moves."""
    steps = len(line.actions)
    if step > steps:
        raise InputError(f"this line has only {steps} moves")
    game = line.game_after(step)
    position, move = describe_position(game.view()), None
    if step:
        game.undo()
        move = describe_move(moves.legal_move(game.view(), line.actions[step - 1]))
    ending = line.ending if step == steps else None
    return {"step": step, "steps": steps, "position": position, "move": move, "ending": ending}


def describe_standing(name: str, won: Sequence[bool]) -> Message:
    wins, games = sum(won), len(won)
    return {"name": name, "wins": wins, "games": games, "interval": wilson_interval(wins, games)}


def describe_totals(games: Sequence[StoredGame]) -> Message:
    """Times and moves are those of the won games that were played from the start."""
    ended = [game for game in games if game.status != Status.PLAYING]
    won = [game for game in ended if game.status == Status.WON]
    seconds = [game.seconds for game in won if game.level != RETRY]
    lengths = [game.moves for game in won if game.level != RETRY]
    return {
        "played": len(ended),
        "won": len(won),
        "best_seconds": min(seconds, default=None),
        "mean_seconds": fmean(seconds) if seconds else None,
        "fewest_moves": min(lengths, default=None),
        "mean_moves": fmean(lengths) if lengths else None,
    }


def describe_rules(rules: Rules) -> Message:
    """What sets these rules apart, in sentences for the help panel."""
    return {
        "name": str(rules),
        "sentences": [
            _GROUPS[rules.groups],
            "Only a King may fill an empty column."
            if rules.spaces == "kings"
            else "Any card may fill an empty column.",
            "The stock deals onto empty columns too."
            if rules.deal_with_gaps
            else "The stock cannot be dealt while a column is empty.",
            "The top card of a foundation may come back to the columns."
            if rules.take_back
            else "A card on a foundation stays there.",
        ],
    }


def describe_review(review: Message, own: moves.Playthrough) -> Message:
    """`Judge.review`, with its mistakes numbered and their lines described."""
    decisions, numbers = [], count(1)
    for decision in review["decisions"]:
        is_unlucky = decision["then"] - decision["after"] <= BAD_LUCK
        decisions.append(decision | {"bad_luck": is_unlucky, "mistake": None})
        if "harm" in decision:
            view = own.game_after(decision["step"]).view()
            decisions[-1] |= {
                "mistake": next(numbers),
                "played": describe_line(view, own.actions[decision["step"] : decision["end"]]),
                "better": describe_line(view, decision["better"]),
            }
    totals = {name: review[name] for name in ("chance", "points", "luck", "taken_back")}
    return totals | {"moves": len(own.actions), "decisions": decisions}


def describe_points(name: str, tallies: Sequence[Any]) -> Message:
    """The points lost a game, and the kind of mistake that lost most of them."""
    figures = standing(as_tallies(tallies))
    kind = costliest_kind(figures)
    return {
        "name": name,
        "games": figures["judged"],
        "points": figures["points_lost"],
        "interval": figures["points_interval"] if figures["judged"] > 1 else None,
        "kind": kind and {"words": kind["kind"], "points": kind["points"]},
    }
