"""Hints from `advise`, which is given the person's `View` and nothing else."""

from typing import NamedTuple

from easthaven_app.web.jobs import Jobs
from easthaven_app.web.lines import views_along
from easthaven_env import View
from easthaven_evaluation import advise
from easthaven_evaluation.internal import Advice


class Hint(NamedTuple):
    """`actions` is what is left of the advice's best line."""

    advice: Advice
    actions: tuple[int, ...]


class Hints:
    """Keeps to the latest line up to the next new card.

    Asked afresh at each move, a search could change its mind and lead the person in a circle.
    """

    def __init__(self) -> None:
        self._along_line: dict[View, Hint] = {}
        self._jobs = Jobs()

    def hint_for(self, view: View) -> Hint:
        """Raises `Pending` until it is ready."""
        if kept := self._along_line.get(view):
            return kept
        advice = self._jobs.call(advise, view)
        actions = tuple(advice.lines[0].actions) if advice.lines else ()
        views = views_along(view, actions)
        self._along_line = {here: Hint(advice, actions[step:]) for step, here in enumerate(views)}
        return Hint(advice, actions)
