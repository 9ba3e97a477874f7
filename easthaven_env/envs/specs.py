"""Keeping an environment's spec fit for `to_json`."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec


class PlainSpec:
    """An environment's `spec`, whose arguments become values that JSON holds and we take back.

    Gymnasium itself writes a `Rules` or a `Deal` as its fields, which we also take.
    """

    def __get__(self, env: Any, _: type | None = None) -> Any:
        return None if env is None else vars(env).get("spec")

    def __set__(self, env: Any, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec = replace(spec, kwargs={name: _plain(each) for name, each in spec.kwargs.items()})
        vars(env)["spec"] = spec


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.generic):
        return value.item()
    is_pool = isinstance(value, Iterable) and not isinstance(value, str | dict)
    return [*map(_plain, value)] if is_pool else value
