"""The numeric options that an agent offers, with the values that it has now."""

import inspect
from collections.abc import Callable
from typing import Any

from easthaven_agents.heuristic import usual_points
from easthaven_agents.loading.classes import class_in, import_users_module
from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.loading.user_folders import users_file
from easthaven_env import Rules

Numbers = dict[str, int | float]  # an int stands for an option that takes only whole numbers

_NO_SKILL = ("seed", "slip", "batch_size")


def numeric_options(spec: AgentSpec, rules: Rules) -> Numbers:
    """The heuristic's points, a class's keywords with numeric defaults, and those in the spec."""
    defaults: dict[str, Any] = {}
    if spec.kind == "built-in" and spec.name == "heuristic":
        defaults = {name: float(value) for name, value in usual_points(rules)._asdict().items()}
    elif spec.kind == "module":
        defaults = _defaults_of(class_in(import_users_module(spec.module), spec.name, spec.module))
    elif spec.kind == "file" and spec.path is not None:
        with users_file(spec.path) as module:
            defaults = _defaults_of(class_in(module, spec.name, spec.path.name))
    options: dict[str, Any] = defaults | spec.options
    return {
        name: float(value)
        if isinstance(value, float) or type(defaults.get(name)) is float
        else value
        for name, value in options.items()
        if _is_number(value) and name not in _NO_SKILL
    }


def _defaults_of(maker: Callable[..., Any]) -> dict[str, Any]:
    """`weight: float = 2` offers a real number, though its default is written as a whole one."""
    try:
        parameters = inspect.signature(maker).parameters.values()
    except ValueError:  # it has no signature to read
        return {}
    return {
        each.name: float(each.default) if each.annotation in (float, "float") else each.default
        for each in parameters
        if _is_number(each.default) and each.kind != each.POSITIONAL_ONLY
    }


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e100
