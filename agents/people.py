"""Models of people, who slip and who try again. They are fitted to no data from people."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from easthaven_agents.protocol import RESIGN, BatchAgent, as_batch_agent
from easthaven_env import RESTART, UNDO, View, Views
from easthaven_env.checks import real_number
from easthaven_env.kernels import MAX_ACTIONS, Array, SecondChances, check_actions, states_of

_SLIPS, _CHANGES = 2**20, 2**20 - 1  # streams of random numbers that no agent draws from
_NO_LINE = 127
# What `RetryingAgent` keeps of each game.
_TRY = np.dtype(
    [
        ("began", np.int64),  # the step at which it last went back
        ("depth", np.int64),  # how many undos it spent on its last loss
        ("owed", np.int64),  # of those, how many are still to be played
        ("change_from", np.int64),  # the first line that is to end otherwise, or _NO_LINE
    ]
)


class _Wrapper(BatchAgent):
    def __init__(self, agent: Any) -> None:
        self.agent, self._player = agent, as_batch_agent(agent)
        self.batch_size, self.goes_back = self._player.batch_size, self._player.goes_back
        self.retry_game = self._player.retry_game

    def reset_batch(self, seeds: Sequence[int]) -> None:
        self._player.reset_batch(seeds)

    def dead_ends(self, views: Views) -> Array:
        return self._player.dead_ends(views)

    def _ask(self, views: Views) -> Array:
        return check_actions(self._player.act_batch(views), len(views))


class SlippingAgent(_Wrapper):
    """Plays as `agent` does, but with probability `slip` makes some other move than it meant to.

    The slip is uniform among the other moves that lead to a new position. The agent is asked at
    every step, so it sees every position, though not always the one that it expected.
    """

    def __init__(self, agent: Any, slip: float) -> None:
        super().__init__(agent)
        self.slip = real_number(slip, "slip", 0, 1)

    def act(self, view: View) -> int | None:
        if self.batch_size > 1 or not hasattr(self.agent, "act"):
            return super().act(view)
        meant, views = self.agent.act(view), self._as_batch(view)
        return (
            int(self._slip(views, np.array([meant]))[0]) if meant in view.legal_actions() else meant
        )

    def act_batch(self, views: Views) -> Array:
        return self._slip(views, self._ask(views))

    def _slip(self, views: Views, meant: Array) -> Array:
        return _other_moves(views, meant, views.random(_SLIPS) < self.slip, _SLIPS)


class RetryingAgent(_Wrapper):
    """Plays as `agent` does, which may ask for UNDO or RESTART, and goes back when it loses.

    It has lost when the agent resigns, has no move, or has made 1,000 since it last went back.

    Undos come first: one for the first loss, two for the second, and so on. Without any, it
    restarts. Then it ends one line otherwise than the agent means to: the line that it went back to
    or, after a restart, one drawn from those of the lost attempt. There it makes a random other
    move in place of the one that would show new cards.

    Args:
        undos, restarts, memory: what its games are to allow, as for `Games`.
    """

    def __init__(self, agent: Any, undos: int = 0, restarts: int = 0, memory: float = 1.0) -> None:
        super().__init__(agent)
        self.second_chances = SecondChances(undos, restarts, memory)
        self._tries = np.zeros(0, _TRY)  # by `views.ids`

    def dead_ends(self, views: Views) -> Array:
        return super().dead_ends(views) | (states_of(views)[0]["move_count"] == 0)

    def act_batch(self, views: Views) -> Array:
        states, ids, steps = states_of(views)[0], views.ids, views.steps
        lines, tries = states["retry"]["lines"], self._tries_of(ids, steps)
        goes_on = (tries["owed"] == 0) & (steps - tries["began"] < MAX_ACTIONS)
        asked = goes_on & ((states["move_count"] > 0) | self.goes_back)
        actions = np.full(len(views), RESIGN)
        if asked.any():
            actions[asked] = self._ask(views if asked.all() else views[asked])

        if (is_due := lines >= tries["change_from"]).any():
            moves, shows = views.moves(), np.zeros(len(views), np.bool_)
            is_meant = moves.action == actions[moves.game]
            shows[moves.game[is_meant & (moves.deals | moves.turns_card)]] = True
            meant, actions = actions, _other_moves(views, actions, is_due & shows, _CHANGES)
            tries["change_from"][actions != meant] = _NO_LINE

        is_lost = (actions == RESIGN) & (tries["owed"] == 0)
        undoes, restarts = is_lost & views.can_undo, is_lost & ~views.can_undo
        tries["depth"] += undoes
        depths = np.minimum(tries["depth"], np.minimum(views.undos_left, lines))
        tries["owed"][undoes], tries["change_from"][undoes] = (
            depths[undoes],
            (lines - depths)[undoes],
        )
        if (restarts := restarts & (views.restarts_left > 0)).any():
            tries["change_from"][restarts] = (views.random(_CHANGES) * lines)[restarts]
        actions[restarts], actions[tries["owed"] > 0] = RESTART, UNDO
        tries["owed"] -= tries["owed"] > 0
        tries["began"] = np.where(np.isin(actions, (UNDO, RESTART)), steps + 1, tries["began"])
        self._tries[ids] = tries
        return actions

    def _tries_of(self, ids: Array, steps: Array) -> Array:
        if (more := ids.max(initial=0) + 1 - len(self._tries)) > 0:
            self._tries = np.append(self._tries, np.array([(0, 0, 0, _NO_LINE)] * more, _TRY))
        self._tries[ids[steps == 0]] = 0, 0, 0, _NO_LINE
        return self._tries[ids]


def second_chances_of(agent: Any) -> SecondChances:
    """What the agent's games are to allow."""
    while isinstance(agent, SlippingAgent):
        agent = agent.agent
    if isinstance(agent, RetryingAgent):
        return agent.second_chances
    return getattr(agent, "retry_game", None) or SecondChances()


def _other_moves(views: Views, meant: Array, wanted: Array, stream: int) -> Array:
    """Where wanted, a random move to a new position in place of the one that was meant."""
    if not wanted.any():
        return meant
    moves = views.moves()
    is_meant = moves.action == meant[moves.game]
    other = moves.best(np.where(is_meant, -np.inf, moves.random(stream)))
    # A resignation stands, and so does an illegal action, which must not be hidden.
    is_legal = moves.best(np.where(is_meant, 0, -np.inf), repeats=True) >= 0
    return np.where(wanted & is_legal & (other >= 0), other, meant)
