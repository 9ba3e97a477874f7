"""The loop in which agents play the games that they are scored on."""

import traceback
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from easthaven_agents.people import RetryingAgent
from easthaven_agents.protocol import RESIGN, AnswerError, BatchAgent, OneAtATime, as_batch_agent
from easthaven_env import Games, InputError, Views
from easthaven_env.checks import whole_number
from easthaven_env.envs.options import RETRY_ACTIONS
from easthaven_env.kernels import (
    MAX_ACTIONS,
    Array,
    IllegalActionError,
    check_actions,
    over_in,
    play_in,
    reseed,
    views_along,
    views_in,
)


class Ending(StrEnum):
    """The order is part of the stored formats."""

    WON = "won"
    RESIGNED = "resigned"
    STUCK = "stuck"  # no legal action, or none that a policy's mask allows
    CAPPED = "capped"  # not won within MAX_ACTIONS


ENDINGS = tuple(Ending)
_WON, _RESIGNED, _STUCK, _CAPPED = range(len(ENDINGS))


class AgentError(InputError):
    """An agent raised, or picked an illegal action. The caller knows its name and the deals.

    Attributes:
        rows: the games that it may have failed in; one, where that is known.
    """

    rows: Any = ()


class Played(NamedTuple):
    """How the games of one batch went."""

    endings: Array  # places in ENDINGS
    steps: Array
    actions: Array  # a column for each game, which is as long as its steps

    def line(self, game: int) -> list[int]:
        return self.actions[: self.steps[game], game].tolist()


def play_out(agent: Any, games: Games, seed: int | None = None) -> Array:
    """Let the agent play each game on to its end, or for 1,000 actions. Returns `games.won`.

    Where the games have second chances, it is taken back when it loses, as by `RetryingAgent`.
    A policy of `EasthavenRetry-v0` goes back by itself, and has that game's 3,000 actions.

    Args:
        seed: gives each game a new seed. Without it, copies of one game play alike.

    Raises:
        ValueError: if the agent raises or picks an illegal action.
    """
    if not isinstance(games, Games):
        raise TypeError(f"play_out takes Games, not {type(games).__name__}")
    player = as_batch_agent(agent)
    if seed is not None:
        reseed(games, seed)
    for rows in batches_for(player, len(games)):
        try:
            play_batch(player, games, rows)
        except AgentError as error:
            where = span("game", error.rows)
            raise AgentError(f"the agent in {where} {error}") from error.__cause__
    return games.won


def batches_for(agent: BatchAgent, games: int) -> Iterator[range]:
    size = whole_number(agent.batch_size, "an agent's batch_size", least=1)
    return (range(first, min(first + size, games)) for first in range(0, games, size))


def play_batch(
    agent: BatchAgent, games: Games, batch: range, on_step: Callable[[int], None] | None = None
) -> Played:
    """Play some rows of the games side by side. Those that end drop out.

    Raises:
        AgentError: with a text such as "picked the illegal action 7 at step 3", counting from 1.
    """
    rows = np.arange(batch.start, batch.stop)
    views = views_in(games, rows)
    chances = int((views.undos_left + views.restarts_left).max(initial=0))
    most_actions = (MAX_ACTIONS + 1) * (chances + 1) - 1
    if agent.retry_game is not None and not isinstance(agent, RetryingAgent):
        most_actions = RETRY_ACTIONS
    elif chances and not isinstance(agent, RetryingAgent):
        agent = RetryingAgent(agent)
    _ask(agent.reset_batch, views.seeds.tolist(), rows, 0)

    steps, on_step = range(1, most_actions + 1), on_step or (lambda _: None)
    if isinstance(agent, OneAtATime):
        played = _play_alone(agent, games, rows, steps, on_step)
    else:
        played = _play_side_by_side(agent, games, rows, steps, on_step)
    if (over := over_in(games, rows)).any():
        played.endings[over] = np.where(views_in(games, rows[over]).won, _WON, _STUCK)
    return played


def _play_side_by_side(
    agent: BatchAgent, games: Games, live: Array, steps: range, on_step: Callable[[int], None]
) -> Played:
    first, endings, lengths = live[0], np.full(len(live), _CAPPED), np.zeros(len(live), np.int64)
    lines = np.empty((MAX_ACTIONS, len(live)), np.int16)
    for step in steps:
        live = live[~over_in(games, live)]
        if not len(live):
            break
        on_step(step)
        if step > len(lines):
            lines = np.concatenate([lines, np.empty_like(lines)])
        views, ids = views_in(games, live, first), live - first
        answer = _ask(agent.act_batch, views, live, step)
        try:
            actions = check_actions(answer, len(live))
        except (TypeError, InputError) as error:
            raise _fault(live, f"gave no actions at step {step}: {error}") from None
        _play(games, live, actions, step)
        lines[step - 1, ids], lengths[ids] = actions, step
        if (gives_up := actions == RESIGN).any():
            endings[ids[gives_up]] = _giving_up(agent, views[gives_up])
            lengths[ids[gives_up]] -= 1
            live = live[~gives_up]
    return Played(endings, lengths, lines)


def _play_alone(
    agent: OneAtATime, games: Games, row: Array, steps: range, on_step: Callable[[int], None]
) -> Played:
    """The same for one game, where keeping arrays would take most of the time."""
    endings, line, actions = np.array([_CAPPED]), [], np.empty(1, np.int64)
    for step, view in zip(steps, views_along(games, row[0]), strict=False):
        on_step(step)
        action = actions[0] = _ask(agent.choose, view, row, step)
        if action == RESIGN:
            endings = _giving_up(agent, views_in(games, row, row[0]))
            break
        _play(games, row, actions, step)
        line.append(action)
    return Played(endings, np.array([len(line)]), np.array(line, np.int16)[:, None])


def _giving_up(agent: BatchAgent, views: Views) -> Array:
    return np.where(agent.dead_ends(views), _STUCK, _RESIGNED)


def _play(games: Games, rows: Array, actions: Array, step: int) -> None:
    try:
        play_in(games, rows, actions)
    except IllegalActionError as error:
        text = f"picked the illegal action {actions[error.index]} at step {step}"
        raise _fault(rows[[error.index]], text) from None


def _ask(method: Callable[[Any], Any], shown: Any, rows: Array, step: int) -> Any:
    """Whatever the agent raises is its fault, unless it is the user's Ctrl-C."""
    try:
        return method(shown)
    except KeyboardInterrupt:
        raise
    except AnswerError as error:
        raise _fault(rows, str(error).format(f"at step {step}")) from None
    except BaseException as error:
        moment = f"at step {step}" if step else "in reset, before step 1"
        raise _fault(rows, f"failed {moment}: {describe_error(error)}") from error


def _fault(rows: Array, text: str) -> AgentError:
    error = AgentError(text)
    error.rows = rows.tolist()
    return error


def span(noun: str, names: Any) -> str:
    """Such as "deal 7", or "deals 7 to 12" for a batch."""
    return f"{noun} {names[0]}" if len(names) == 1 else f"{noun}s {names[0]} to {names[-1]}"


def describe_error(error: BaseException) -> str:
    """An error in someone's own code on one line, with the place where it was raised."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    frames = traceback.extract_tb(error.__traceback__)
    if len(frames) < 2 or isinstance(error, SyntaxError):  # the only frame is ours
        return text
    return f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
