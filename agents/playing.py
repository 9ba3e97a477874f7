"""The one loop in which an agent plays a game."""

import reprlib
import traceback
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from easthaven_agents.protocol import Agent, reset_agent
from easthaven_env import Move, View
from easthaven_env.internal import MAX_ACTIONS, InputError


class Ending(StrEnum):
    WON = "won"
    RESIGNED = "resigned"
    STUCK = "stuck"  # no legal action
    CAPPED = "capped"  # not won within MAX_ACTIONS


class AgentError(InputError):
    """An agent raised, or picked an illegal action. The caller knows its name and the deal."""


class Playable(Protocol):
    """A `Game`, or anything that is played as one."""

    @property
    def over(self) -> bool: ...
    @property
    def won(self) -> bool: ...
    def view(self) -> View: ...
    def play(self, action: int) -> None: ...


def play_game(agent: Agent, game: Playable, seed: int | None = None) -> Ending:
    """Let the agent play on to the end. Its moves are left in `game.actions`.

    Raises:
        AgentError: with a text such as "picked the illegal action 7 at step 3", counting from 1.
    """
    try:
        reset_agent(agent, seed)
    except (Exception, SystemExit) as error:
        raise AgentError(f"failed in reset, before step 1: {describe_error(error)}") from error

    for step in range(1, MAX_ACTIONS + 1):
        if game.over:
            break
        try:
            action = agent.act(game.view())
        except (Exception, SystemExit) as error:
            raise AgentError(f"failed at step {step}: {describe_error(error)}") from error
        if action is None:
            return Ending.RESIGNED
        try:
            game.play(action)
        except (TypeError, ValueError):
            raise AgentError(_illegal(action, step)) from None

    if game.won:
        return Ending.WON
    return Ending.STUCK if game.over else Ending.CAPPED


def describe_error(error: BaseException) -> str:
    """An error in someone's own code on one line, with the place where it was raised."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    frames = traceback.extract_tb(error.__traceback__)
    if len(frames) < 2 or isinstance(error, SyntaxError):  # the only frame is ours
        return text
    return f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"


def _illegal(action: object, step: int) -> str:
    if isinstance(action, Move):
        return f"returned a Move at step {step}; return its .action"
    return f"picked the illegal action {' '.join(reprlib.repr(action).split())} at step {step}"
