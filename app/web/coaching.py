"""What the page is told of games that `review_game` has judged, decision by decision."""

from collections.abc import Sequence
from itertools import count

from easthaven_app.web.messages import Message, describe_line
from easthaven_evaluation.internal import KINDS, Review, mean_interval

LEAST_MISTAKE = 2  # points; smaller losses count in the sums, but are not marked
LEAST_KIND = 1  # points a game, for a kind of mistake to be named
BAD_LUCK = -0.1  # the chance that new cards must take to be marked


def describe_review(review: Review, moves: int) -> Message:
    """Each decision takes the chance from `before` to `after`, and its new cards on to `then`."""
    decisions, numbers = [], count(1)
    for decision, following in zip(review.decisions, [*review.decisions[1:], None], strict=False):
        told: Message = {
            "step": decision.step,
            "end": decision.step + len(decision.played.actions),
            "before": decision.before,
            "after": decision.after,
            "then": following.before if following else float(review.won),
            "bad_luck": decision.luck <= BAD_LUCK,
            "mistake": None,
        }
        if decision.better is not None and decision.points >= LEAST_MISTAKE:
            told |= {
                "mistake": next(numbers),
                "kind": decision.kind,
                "played": describe_line(decision.view, decision.played.actions),
                "better": describe_line(decision.view, decision.better.actions),
            }
        decisions.append(told)
    totals = {"chance": review.chance, "points": review.points, "luck": 100 * review.luck}
    return totals | {"moves": moves, "decisions": decisions}


def describe_points(name: str, reviews: Sequence[Review]) -> Message:
    """The points lost a game, and the kind of mistake that lost most of them."""
    points = [review.points for review in reviews]
    costs = dict.fromkeys(KINDS, 0.0)
    for review in reviews:
        for decision in review.decisions:
            if decision.kind:
                costs[decision.kind] += decision.points / len(reviews)
    kind = max(costs, key=costs.__getitem__)
    return {
        "name": name,
        "games": len(reviews),
        "points": sum(points) / len(points),
        "interval": mean_interval(points) if len(points) > 1 else None,
        "kind": {"words": kind, "points": costs[kind]} if costs[kind] >= LEAST_KIND else None,
    }
