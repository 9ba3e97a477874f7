"""Where a game was lost, judged with all its cards in sight."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from easthaven_env.core.moves import DEAL
from easthaven_env.deals import Deal, as_deal
from easthaven_env.game import Game, game_at
from easthaven_env.rules import Rules
from easthaven_env.solver.solution import DEFAULT_BUDGET, Verdict, solve


class Loss(StrEnum):
    """Where a game was lost, as `losing_move` finds it. Each equals its name in lower case.

    Attributes:
        MOVE: winnable before one action and impossible after it, both proven.
        NEVER_WINNABLE: the deal was impossible from the start.
        STILL_WINNABLE: the game was won, or still could be when it ended.
        UNDECIDED: the budget was too small to tell.
    """

    MOVE = "move"
    NEVER_WINNABLE = "never_winnable"
    STILL_WINNABLE = "still_winnable"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Hindsight:
    """What `losing_move` found. `index` and `round` are None unless `kind` is "move".

    Attributes:
        kind: which of the four cases holds.
        index: `actions[index]` is the action after which the game could no longer be won.
        round: how many rounds of the stock had been dealt before that action, from 0 to 5.
    """

    kind: Loss
    index: int | None = None
    round: int | None = None


def losing_move(
    deal: Deal | int, rules: Rules | str, actions: Iterable[int], budget: int = DEFAULT_BUDGET
) -> Hindsight:
    """Find the action after which a game could no longer be won. `budget` is for each search.

    This is hindsight: the action may have been the best one for a player who saw no hidden card.
    """
    game = Game(as_deal(deal), rules)
    views = [game.view()]
    for action in actions:
        game.play(action)
        views.append(game.view())

    verdicts: dict[int, Verdict] = {}

    def verdict_after(steps: int) -> Verdict:
        if steps not in verdicts:
            verdicts[steps] = solve(game_at(views[steps], game.deal), budget).verdict
        return verdicts[steps]

    last = len(views) - 1
    if verdict_after(last) == Verdict.SOLVED:
        return Hindsight(Loss.STILL_WINNABLE)
    if verdict_after(0) == Verdict.IMPOSSIBLE:
        return Hindsight(Loss.NEVER_WINNABLE)
    if verdict_after(last) == Verdict.UNDECIDED:
        return Hindsight(Loss.UNDECIDED)

    # A lost game stays lost, so bisect for the first position that is proven so. An undecided
    # one counts as open: if the answer rests on it, there is no answer.
    lost = bisect_left(
        range(last), True, key=lambda steps: verdict_after(steps) == Verdict.IMPOSSIBLE
    )
    index = lost - 1
    if verdict_after(index) != Verdict.SOLVED:
        return Hindsight(Loss.UNDECIDED)
    return Hindsight(Loss.MOVE, index, game.actions[:index].count(DEAL))
