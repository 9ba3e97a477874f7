"""Building an agent from its name, and finding the numeric options that it offers."""

import inspect
import os
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pkgutil import resolve_name
from typing import Any

from easthaven_agents.heuristic import usual_points
from easthaven_agents.loading.specs import BUILT_IN, AgentSpec
from easthaven_agents.loading.user_folders import import_users_module, users_file
from easthaven_agents.people import RetryingAgent, SlippingAgent
from easthaven_agents.playing import describe_error
from easthaven_agents.policies import PolicyAgent
from easthaven_agents.protocol import Agent, as_batch_agent, is_agent
from easthaven_env import InputError, Rules
from easthaven_env.checks import one_of, real_number
from easthaven_env.kernels import SecondChances

Numbers = dict[str, int | float]  # an int stands for an option that takes only whole numbers

_HUMAN = "slip", "undos", "restarts", "memory"  # options of every agent
POLICY_FILE, PLANNER_FILE = "policy.onnx", "planner.npz"  # what a training run leaves


def make_agent(spec: str | os.PathLike[str] | AgentSpec, rules: Rules | str = "standard") -> Agent:
    """Build any AGENT of the command line.

    Args:
        spec: a built-in name, a `.onnx` policy, a run folder, `file.py:Class` or `module:Class`.
            Options follow a colon, as in "planner:effort=high,slip=0.05". A user's class is called
            with those options alone. Any agent takes `slip`, for a `SlippingAgent`, and `undos`,
            `restarts` and `memory`, for a `RetryingAgent`, unless its class names them itself.
        rules: what it will play, for the agents that have weights for several rules.

    Raises:
        ValueError: with one line that says why there is no such agent.
    """
    spec, rules = AgentSpec.parse(spec), Rules.parse(rules)
    try:
        return _make_users(spec) if spec.kind in ("file", "module") else _make_ours(spec, rules)
    except InputError as error:
        raise InputError(f"agent {spec.text!r}: {error}") from error


def numeric_options(spec: AgentSpec | type, rules: Rules) -> Numbers:
    """The heuristic's points, a class's keywords with numeric defaults, and those in the spec."""
    defaults: dict[str, Any] = {}
    if isinstance(spec, type):
        defaults = _defaults_of(spec)
    elif spec.kind in ("file", "module"):
        with _users_class(spec) as maker:
            defaults = _defaults_of(maker)
    elif spec.name == "heuristic":
        defaults = {name: float(value) for name, value in usual_points(rules)._asdict().items()}
    options: dict[str, Any] = defaults if isinstance(spec, type) else defaults | spec.options
    return {
        name: float(value)
        if isinstance(value, float) or type(defaults.get(name)) is float
        else value
        for name, value in options.items()
        if _is_number(value) and name not in ("seed", "batch_size", *_HUMAN)  # these are no skill
    }


def _make_ours(spec: AgentSpec, rules: Rules) -> Agent:
    options, humanise = _human_options(spec, named=())
    if "rules" in options:
        raise InputError("the rules are no option of an agent; they are set for the whole run")
    maker, given = _our_maker(spec)
    parameters = _parameters(maker)
    if "rules" in parameters:
        given["rules"] = rules
    if not any(each.kind == each.VAR_KEYWORD for each in parameters.values()):
        for key in options:
            one_of(key, "option", [*(name for name in parameters if name not in given), *_HUMAN])
    try:
        agent = maker(**given, **options)
    except TypeError as error:
        if not spec.options:
            raise
        raise InputError(str(error)) from error
    return humanise(as_batch_agent(agent))


def _our_maker(spec: AgentSpec) -> tuple[Callable[..., Agent], dict[str, Any]]:
    """With the arguments that the spec's path stands for."""
    if spec.path is None:
        return resolve_name(f"easthaven_agents.{BUILT_IN[spec.name]}"), {}
    if (policy := spec.path / POLICY_FILE if spec.kind == "folder" else spec.path).is_file():
        return PolicyAgent, {"policy": policy}
    if (weights := spec.path / PLANNER_FILE).is_file():
        return resolve_name(f"easthaven_agents.{BUILT_IN['planner']}"), {"weights": weights}
    raise InputError(f"{spec.path} holds neither {POLICY_FILE} nor {PLANNER_FILE}")


def _make_users(spec: AgentSpec) -> Agent:
    with _users_class(spec) as maker:
        # `**kwargs` does not count as naming them: that would swallow the options.
        options, humanise = _human_options(spec, named=_parameters(maker))
        try:
            agent = maker(**options)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise InputError(f"calling {spec.name} failed: {describe_error(error)}") from error
    if not is_agent(agent):
        raise InputError(f"{spec.name} has no act(view) or act_batch(views) method")
    return humanise(agent)


def _human_options(
    spec: AgentSpec, named: Container[str]
) -> tuple[dict[str, Any], Callable[[Agent], Agent]]:
    """The agent's own options, and what wraps it as the others say."""
    options: dict[str, Any] = dict(spec.options)
    ours = {name: options.pop(name) for name in _HUMAN if name in options and name not in named}
    slip = real_number(ours.pop("slip", 0), "slip", 0, 1)
    try:
        chances = SecondChances(**ours)
    except TypeError as error:
        raise InputError(str(error)) from None

    def humanise(agent: Agent) -> Agent:
        agent = SlippingAgent(agent, slip) if slip else agent
        return RetryingAgent(agent, **vars(chances)) if chances else agent

    return options, humanise


@contextmanager
def _users_class(spec: AgentSpec) -> Iterator[Callable[..., Agent]]:
    opened = users_file(spec.path) if spec.path else nullcontext(import_users_module(spec.module))
    with opened as module:
        if not callable(found := getattr(module, spec.name, None)):
            agents = [k for k, v in vars(module).items() if isinstance(v, type) and is_agent(v)]
            hint = f"; it has {', '.join(agents)}" if agents else ""
            where = spec.path.name if spec.path else spec.module
            raise InputError(f"{where} has no class {spec.name}{hint}")
        yield found


def _parameters(maker: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(maker).parameters
    except ValueError:  # it has no signature to read
        return {}


def _defaults_of(maker: Callable[..., Any]) -> dict[str, Any]:
    """`weight: float = 2` offers a real number, though its default is written as a whole one."""
    return {
        name: float(each.default) if each.annotation in (float, "float") else each.default
        for name, each in _parameters(maker).items()
        if _is_number(each.default) and each.kind != each.POSITIONAL_ONLY
    }


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e100
