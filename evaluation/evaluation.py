"""`evaluate` and `study`: agents beside the ceiling, and the ceiling alone."""

import os
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

from easthaven_agents import Agent
from easthaven_agents.internal import AgentSpec
from easthaven_env import Rules
from easthaven_env.internal import InputError, true_or_false, whole_number
from easthaven_evaluation.deal_numbers import deal_numbers
from easthaven_evaluation.referee import Job
from easthaven_evaluation.results import Results, Study
from easthaven_evaluation.running.runner import RunOptions, run_job


def evaluate(
    agents: Iterable[Any] | Mapping[str, Any],
    deals: Iterable[int] | int = range(3000),
    rules: Rules | str = "standard",
    budget: int | None = 100_000,
    seed: int = 0,
    workers: int = 1,
    *,
    hindsight: bool = False,
    progress: bool = False,
    timeout: float | None = 20,
) -> Results:
    """Let every agent play the same deals, and solve those deals for the ceiling.

    Args:
        agents: AGENT names as on the command line, objects with `act`, or Stable-Baselines3
            models. A dict gives them names of your choice.
        deals: different deal numbers in any order, or a count from 0.
        budget: the most positions that the solver stores for a deal. None skips the solver.
        seed: with a deal's face-up cards, it decides the seed of each `reset`.
        workers: 1 runs in this process. More give the same results, on copies of the agents.
        hindsight: also find the move that lost each game. It takes several solves a game.
        progress: show a bar on standard error.
        timeout: with several workers, the seconds that an agent of your own may take over a move.

    Raises:
        ValueError: for a bad argument, or an agent that raises, picks an illegal action, or
            hangs or crashes in a worker.
        ImpossibleWinError: if an agent wins a deal that the solver proved impossible.
    """
    job, numbers = comparison_job(agents, rules, budget, seed, hindsight), deal_numbers(deals)
    if timeout is not None and not timeout > 0:
        raise InputError(f"the timeout must be more than 0 seconds, not {timeout}")
    options = RunOptions(workers, progress, timeout=None if workers == 1 else timeout)
    return Results(job, numbers, run_job(job, numbers, options))


def study(
    deals: Iterable[int] | int = range(3000),
    rules: Rules | str = "standard",
    budget: int = 100_000,
    workers: int = 1,
    *,
    progress: bool = False,
) -> Study:
    """Solve each deal, and take its opening statistics. The arguments are those of `evaluate`."""
    job = Job(Rules.parse(rules), whole_number(budget, "the budget", least=1))
    numbers = deal_numbers(deals)
    return Study(job, numbers, run_job(job, numbers, RunOptions(workers, progress)))


def comparison_job(
    agents: Any, rules: Rules | str, budget: int | None, seed: int, hindsight: bool
) -> Job:
    if isinstance(agents, str | os.PathLike) or not isinstance(agents, Iterable):
        agents = [agents]
    given = list(agents.values() if isinstance(agents, Mapping) else agents)
    if not given:
        raise InputError("there are no agents to evaluate")
    if true_or_false(hindsight, "hindsight") and budget is None:
        raise InputError("hindsight needs the solver, so it needs a budget")
    return Job(
        rules=Rules.parse(rules),
        budget=None if budget is None else whole_number(budget, "the budget", least=1),
        names=tuple(map(str, agents)) if isinstance(agents, Mapping) else _names(given),
        players=tuple(map(_player, given)),
        seed=whole_number(seed, "the seed"),
        hindsight=bool(hindsight),
    )


def _player(agent: Any) -> AgentSpec | Agent:
    if isinstance(agent, str | os.PathLike):
        return AgentSpec.parse(agent)
    if isinstance(agent, type):
        raise TypeError(f"give an instance, {agent.__name__}(), and not the class")
    if isinstance(agent, Agent):
        return agent
    from easthaven_agents import PolicyAgent
    from easthaven_agents.internal import is_sb3_model

    if is_sb3_model(agent):
        return PolicyAgent(agent)
    raise TypeError(
        f"{reprlib.repr(agent)} has no act(view) method; wrap a policy function in PolicyAgent"
    )


def _names(agents: list[Any]) -> tuple[str, ...]:
    """Text stays as typed. An object goes by its `name` or its class, numbered if need be."""
    names: list[str] = []
    for agent in agents:
        if isinstance(agent, str | os.PathLike):
            names.append(os.fspath(agent))
            continue
        own = getattr(agent, "name", None)
        name = base = own if isinstance(own, str) and own else type(agent).__name__
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} #{copy}"
        names.append(name)
    return tuple(names)
