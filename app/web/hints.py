"""Hints from the planner, which is given the person's `View` and nothing else."""

import threading

import numpy as np

from easthaven_agents import make_agent
from easthaven_env import View
from easthaven_env.internal import MAX_ACTIONS


class Hints:
    """Keeps the planner's whole line up to the next new card.

    Asked afresh at each move, a search could change its mind and lead the person in a circle.
    """

    def __init__(self) -> None:
        self._line: dict[View, int | None] = {}
        self._lock = threading.Lock()

    def action_for(self, view: View) -> int | None:
        """None where the planner would resign."""
        with self._lock:
            if view not in self._line:
                self._line = self._plan(view)
            return self._line.get(view)

    def _plan(self, view: View) -> dict[View, int | None]:
        agent = make_agent("planner", view.rules)
        imagined = view.sample_game(np.random.default_rng(0))
        line: dict[View, int | None] = {}
        for _ in range(MAX_ACTIONS):
            here = imagined.view()
            if imagined.over or here.unseen != view.unseen:
                break
            action = line[here] = agent.act(here)
            if action is None:
                break
            imagined.play(action)
        return line
