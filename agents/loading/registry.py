"""Building an agent from its name."""

import inspect
import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

from easthaven_agents.loading.classes import class_in, import_users_module
from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.loading.user_folders import users_file
from easthaven_agents.playing import describe_error
from easthaven_agents.protocol import Agent, is_agent
from easthaven_agents.slips import SlippingAgent, slip_rate
from easthaven_env import Rules
from easthaven_env.internal import InputError, one_of

# By built-in name or kind of spec: a module, imported only when needed, and what to call in it.
_MAKERS = {
    "random": ("random", "RandomAgent"),
    "greedy": ("greedy", "GreedyAgent"),
    "heuristic": ("heuristic", "HeuristicAgent"),
    "ppo": ("ppo", "ppo_agent"),
    "planner": ("planner.agent", "PlannerAgent"),
    "onnx": ("policies.agent", "PolicyAgent"),
    "folder": ("loading.runs", "agent_from_folder"),
}


def make_agent(spec: str | os.PathLike[str] | AgentSpec, rules: Rules | str = "standard") -> Agent:
    """Build any AGENT of the command line.

    Args:
        spec: a built-in name (random, greedy, heuristic, ppo, planner), a `.onnx` policy, a run
            folder, `file.py:Class` or `module:Class`. A last part with `=` in it holds options, as
            in "planner:effort=high,slip=0.05". A user's class is called with those options alone.
            `slip` wraps any agent in a `SlippingAgent`, unless its class names that keyword itself.
        rules: what it will play, for the agents that have weights for several rules.

    Raises:
        ValueError: with one line that says why there is no such agent.
    """
    spec, rules = AgentSpec.parse(spec), Rules.parse(rules)
    try:
        return _make_users(spec) if spec.kind in ("file", "module") else _make_ours(spec, rules)
    except InputError as error:
        raise InputError(f"agent {spec.text!r}: {error}") from error


def _make_ours(spec: AgentSpec, rules: Rules) -> Agent:
    options: dict[str, Any] = dict(spec.options)
    slip = slip_rate(options.pop("slip", 0))
    if "rules" in options:
        raise InputError("the rules are no option of an agent; they are set for the whole run")
    module, name = _MAKERS[spec.name or spec.kind]
    maker: Callable[..., Agent] = getattr(import_module(f"easthaven_agents.{module}"), name)

    parameters = inspect.signature(maker).parameters
    paths = [] if spec.path is None else [spec.path]
    known = [key for key in list(parameters)[len(paths) :] if key != "rules"]
    if not any(each.kind == each.VAR_KEYWORD for each in parameters.values()):
        for key in options:
            one_of(key, "option", [*known, "slip"])
    if "rules" in parameters:
        options["rules"] = rules
    try:
        return _slipping(maker(*paths, **options), slip)
    except TypeError as error:
        if not spec.options:
            raise
        raise InputError(str(error)) from error


def _make_users(spec: AgentSpec) -> Agent:
    if spec.path is None:
        return _call_users(spec, class_in(import_users_module(spec.module), spec.name, spec.module))
    with users_file(spec.path) as module:
        return _call_users(spec, class_in(module, spec.name, spec.path.name))


def _call_users(spec: AgentSpec, maker: Callable[..., Agent]) -> Agent:
    options = dict(spec.options)
    slip = 0.0 if _names(maker, "slip") else slip_rate(options.pop("slip", 0))
    try:
        agent = maker(**options)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise InputError(f"calling {spec.name} failed: {describe_error(error)}") from error
    if not is_agent(agent):
        raise InputError(f"{spec.name} has no act(view) or act_batch(views) method")
    return _slipping(agent, slip)


def _names(maker: Callable[..., Any], keyword: str) -> bool:
    """`**kwargs` does not count: it would swallow the option."""
    try:
        return keyword in inspect.signature(maker).parameters
    except ValueError:  # it has no signature to read
        return False


def _slipping(agent: Agent, slip: float) -> Agent:
    return SlippingAgent(agent, slip) if slip else agent
