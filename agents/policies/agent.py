"""The one bridge from any learned policy to an agent."""

import os
import reprlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from easthaven_agents.policies.onnx_policy import OnnxPolicy
from easthaven_agents.policies.options import PolicyOptions, options_shown
from easthaven_agents.protocol import RESIGN, BatchAgent
from easthaven_agents.shipped import warn_of_other_rules
from easthaven_env import UNDO, InputError, Rules, View, Views
from easthaven_env.checks import true_or_false, whole_number
from easthaven_env.kernels import Array, allowed_moves, choose_best

_STREAM = 2**20 - 1


class PolicyAgent(BatchAgent):
    """Plays a policy's best allowed action, as the environment that trained it would show them.

    A policy with a memory has `initial_state()`, which gives the array that a game starts with. It
    is called as `policy(observations, masks, states)`, and returns the logits and the new states.
    A policy with `reset()` instead is shown one game at a time, and reset before each.

    Args:
        policy: a function from `(observations[B, N], masks[B, 417])` to logits, or to a pair of
            logits and values; such a torch module; a Stable-Baselines3 model; or an ONNX file.
        observation, avoid_repeats, auto_foundation: by default, as in the file's metadata or the
            model's environment. Failing those, as in a plain `Easthaven-v0`.
        undos, restarts, memory: likewise. With any of them it plays `EasthavenRetry-v0`, where a
            mask has 419 entries and the policy itself decides when to go back.
        sample: draw each action from the policy, by the game's seed.
        preprocess: for a model, does to a batch of observations what its wrappers did in training.
        batch_size: the most rows that the policy is called with.
        options: the environment's others, so that one dictionary can build both.

    Attributes:
        options: those that it plays with.
        is_recurrent: whether its policy carries a state from step to step.
    """

    def __init__(
        self,
        policy: Any,
        observation: str | None = None,
        avoid_repeats: bool | None = None,
        auto_foundation: bool | None = None,
        *,
        sample: bool = False,
        preprocess: Callable[[Array], Any] | None = None,
        batch_size: int = 1024,
        **options: Any,
    ) -> None:
        options |= {"avoid_repeats": avoid_repeats, "auto_foundation": auto_foundation}
        given = options_shown(options | {"observation": observation})
        self._sample = true_or_false(sample, "sample")
        self.batch_size = whole_number(batch_size, "batch_size", least=1)
        self._policy: Any = policy
        self._title, known = "the policy", given
        if is_sb3_model(policy):
            from easthaven_agents.policies.sb3_policy import read_model

            self._policy, known = read_model(policy, given, preprocess)
        elif preprocess is not None:
            raise InputError("preprocess is for Stable-Baselines3 models alone")
        elif isinstance(policy, str | os.PathLike):
            self._policy = file = OnnxPolicy(Path(policy))
            self._title, known = Path(policy).name, file.options(given)
            self.batch_size = 1 if file.takes_one_row else self.batch_size
        elif not callable(policy):
            raise TypeError(
                "a policy is a function, a Stable-Baselines3 model or an ONNX file, "
                f"not {reprlib.repr(policy)}"
            )
        self.options = PolicyOptions(**known)
        self.retry_game = self.options.second_chances
        self.goes_back = self.retry_game is not None
        self.is_recurrent = hasattr(self._policy, "initial_state")
        self._needs_reset = hasattr(self._policy, "reset") and not self.is_recurrent
        self.batch_size = 1 if self._needs_reset else self.batch_size
        self._is_ours = self._policy is not policy
        self._states: dict[int, Array] = {}  # by the game's id
        self._playing: Rules | None = None

    def reset_batch(self, seeds: Sequence[int]) -> None:
        self._states = {}
        if self._needs_reset:
            self._policy.reset()

    def act(self, view: View) -> int | None:
        """None where the environment would terminate: when every legal move is a repeat."""
        # The environment never shows these positions, so they must stay out of the trail.
        if self.options.auto_foundation and (action := view.safe_action()) is not None:
            return action
        return super().act(view)

    def act_batch(self, views: Views) -> Array:
        self._check_rules(views.rules)
        actions = np.full(len(views), RESIGN)
        if self.options.auto_foundation:
            actions = views.safe_actions()
        games, choices, allowed = self._choices(views)
        allowed &= (actions == RESIGN)[games]
        # A policy without a memory need not be asked about a forced move.
        fewest = 1 if self.is_recurrent or self._needs_reset else 2
        asked = np.bincount(games[allowed], minlength=len(views)) >= fewest

        scores = np.where(allowed, 0.0, -np.inf)
        if asked.any():
            scored = allowed & asked[games]
            cells = (asked.cumsum() - 1)[games[scored]], choices[scored]
            masks = np.zeros((asked.sum(), self.options.sizes[1]), np.bool_)
            masks[cells] = True
            values = self._logits(views[asked], masks)[cells]
            if np.isnan(values).any():
                raise InputError(f"{self._title} gave NaN for an allowed action")
            scores[scored] = np.maximum(values, np.finfo(np.float64).min, dtype=np.float64)
        if self._sample:  # the largest logit after Gumbel noise is a draw from the softmax
            back = [views.random(_STREAM - 1 - way) for way in range(2 * self.goes_back)]
            noise = np.concatenate([views.moves().random(_STREAM), *back])
            scores -= np.log(-np.log(np.maximum(noise, 1e-300)))
        choose_best(games, choices, scores, np.full(len(views), -np.inf), actions)
        return actions

    def dead_ends(self, views: Views) -> Array:
        games, _, allowed = self._choices(views)
        return np.bincount(games[allowed], minlength=len(views)) == 0

    def _choices(self, views: Views) -> tuple[Array, Array, Array]:
        """The game and action of each move, then of any UNDO and RESTART; and which are allowed."""
        moves, options = views.moves(), self.options
        allowed = allowed_moves(views, options.avoid_repeats, options.auto_foundation)
        if not self.goes_back:
            return moves.game, moves.action, allowed
        undos, restarts = self._chances_left(views) > 0
        ways, games = np.indices((2, len(views)))
        allowed = np.append(allowed, [undos & views.can_undo, restarts & ~views.won])
        return np.append(moves.game, games), np.append(moves.action, UNDO + ways), allowed

    def _chances_left(self, views: Views) -> Array:
        """The games may allow more than its own did, and it is not shown those."""
        most: Any = [[self.options.undos], [self.options.restarts]]
        return np.minimum([views.undos_left, views.restarts_left], most).astype(np.uint8)

    def _logits(self, views: Views, masks: Array) -> Array:
        observations = views.observations(self.options.observation)
        if self.goes_back:
            known = views.known * bool(self.options.memory)
            observations = np.hstack([observations, known, self._chances_left(views).T])
        if self.is_recurrent:
            ids, fresh = views.ids.tolist(), _as_array(self._policy.initial_state())
            going_on = zip(ids, views.steps > 0, strict=True)
            states = [self._states.get(game, fresh) if old else fresh for game, old in going_on]
            logits, after = self._call(observations, masks, np.stack(states))
            self._states.update(zip(ids, _as_array(after), strict=True))
        else:
            logits = self._call(observations, masks)
            logits = logits[0] if isinstance(logits, tuple) else logits
        logits = _as_array(logits)
        if logits.shape != masks.shape:
            advice = "; if it takes one row only, pass batch_size=1" * (len(masks) > 1)
            raise InputError(
                f"{self._title} gave logits shaped {logits.shape}, not {masks.shape}{advice}"
            )
        return logits

    def _call(self, *arrays: Array) -> Any:
        """A torch module runs on its own device, in evaluation mode and without gradients."""
        policy = self._policy
        if not _is_instance(policy, "torch.nn", "Module"):
            return policy(*arrays)
        import torch

        device = next(policy.parameters(), torch.empty(0)).device
        modes = [(part, part.training) for part in policy.modules()]
        policy.eval()
        try:
            with torch.no_grad():
                if self._is_ours:
                    return policy(*arrays)
                try:
                    return policy(*(torch.as_tensor(each, device=device) for each in arrays))
                except (TypeError, AttributeError):  # written for arrays, as any function gets
                    return policy(*arrays)
        finally:
            for part, training in modes:  # from the top down; a module may override `train`
                if part is policy or part.training != training:
                    part.train(training)

    def _check_rules(self, rules: Rules) -> None:
        if rules != self._playing and self.options.rules is not None:
            warn_of_other_rules(self._title, Rules.parse(self.options.rules), rules)
        self._playing = rules


def is_sb3_model(candidate: object) -> bool:
    return _is_instance(candidate, "stable_baselines3.common.base_class", "BaseAlgorithm")


def _is_instance(candidate: object, module: str, kind: str) -> bool:
    """Never import torch to find out."""
    return module in sys.modules and isinstance(candidate, getattr(sys.modules[module], kind))


def _as_array(values: Any) -> Array:
    if hasattr(values, "detach"):  # a torch tensor, perhaps of a kind of float that NumPy lacks
        values = values.detach().cpu()
        values = values.float() if values.element_size() == 2 else values
    return np.asarray(values)
