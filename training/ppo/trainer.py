"""sb3-contrib's MaskablePPO on the native vector environment."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import loky
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import update_learning_rate

from easthaven_agents import Engine, PolicyAgent
from easthaven_agents.loading.makers import POLICY_FILE
from easthaven_env import InputError, Rules
from easthaven_env.kernels import Array
from easthaven_training.learning_curve import ModelCard, wins_of
from easthaven_training.ppo.export import Exporter
from easthaven_training.ppo.imitation import Examples
from easthaven_training.ppo.muon import MuonWithAdam
from easthaven_training.ppo.open_critic import OpenCriticPolicy
from easthaven_training.ppo.policy import MoveScoringPolicy
from easthaven_training.ppo.recurrent import CarryStates, RecurrentPolicy
from easthaven_training.ppo.shaping import PlannerRewardVecEnv, RetryVecEnv, ShapedVecEnv, Teacher
from easthaven_training.settings import PPOSettings
from easthaven_training.training_run import CHECKPOINT_FILE, check_device, read_checkpoint

OPTIONS: dict[str, Any] = {"observation": "rich", "avoid_repeats": True, "auto_foundation": True}


class PPOTrainer:
    def __init__(self, settings: PPOSettings) -> None:
        device = check_device(settings.device)
        torch.set_num_threads(settings.threads or min(torch.get_num_threads(), loky.cpu_count()))
        # Once glibc has freed a block of this size, it keeps smaller ones for use again. Otherwise
        # the system would have to clear fresh pages for each minibatch.
        np.empty(31 * 2**20, np.uint8)
        self.settings = settings
        self.games = self.steps = 0
        self._imitating = settings.imitate > 0
        self._examples: Examples | None = None
        self._rate = settings.learning_rate
        self.model = LeanPPO(
            env=self._environment(),
            **self._policy(device),
            rollout_buffer_class=SequenceBuffer if settings.recurrent else LeanRolloutBuffer,
            learning_rate=lambda _: self._rate,
            n_steps=settings.rollout,
            batch_size=settings.batch,
            n_epochs=settings.epochs,
            gamma=settings.discount,
            gae_lambda=settings.trace_decay,
            stats_window_size=settings.games * settings.rollout,
            seed=settings.seed % 2**32,
            device=device,
        )
        self.model.set_logger(Logger(None, []))
        if settings.start_from is not None:
            self._start_from(Path(settings.start_from))
        self._callbacks: list[BaseCallback] = [CarryStates()] * settings.recurrent
        if settings.policy != "mlp" and settings.least_chance > 0:
            self._callbacks.append(MaskUnlikelyMoves(settings.least_chance))
        self._warm_up()

    def _policy(self, device: torch.device) -> dict[str, Any]:
        settings = self.settings
        options: dict[str, Any] = {"optimizer_kwargs": {"eps": 1e-5, "fused": True}}
        if settings.optimizer == "muon":
            options["optimizer_class"] = MuonWithAdam
        if settings.policy == "mlp":
            return {"policy": "MlpPolicy", "policy_kwargs": options}
        is_fast = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        options |= {
            "width": settings.width,
            "foresight": settings.policy == "foresight",
            "half_precision": is_fast
            if settings.precision == "auto"
            else settings.precision != "float32",
        }
        policy = OpenCriticPolicy if settings.critic == "open" else MoveScoringPolicy
        return {
            "policy": RecurrentPolicy if settings.recurrent else policy,
            "policy_kwargs": options,
        }

    def _environment(self) -> ShapedVecEnv:
        settings = self.settings
        options = OPTIONS | {
            "env_id": "EasthavenOpen-v0" if settings.critic == "open" else "Easthaven-v0",
            "rules": settings.rules,
            "max_episode_steps": settings.longest_game,
        }
        if settings.retries:
            options |= {name: getattr(settings, name) for name in ("undos", "restarts", "memory")}
            options["max_episode_steps"] *= 1 + settings.undos + settings.restarts
            options["auto_foundation"] = not settings.undos  # as `PolicyOptions` explains
            return RetryVecEnv(settings.games, settings.idle_cost, settings.discount, **options)
        if settings.reward == "progress":
            return ShapedVecEnv(settings.games, settings.idle_cost, **options)
        effort = settings.reward_effort, settings.outcomes, torch.get_num_threads()
        teacher = Teacher(settings.rules, *effort)
        return PlannerRewardVecEnv(settings.games, settings.idle_cost, teacher, **options)

    def _start_from(self, folder: Path) -> None:
        """The critic starts afresh, since the rewards may be others."""
        if not (folder / CHECKPOINT_FILE).is_file():
            raise InputError(f"{folder} holds no {CHECKPOINT_FILE} to start from")
        theirs = read_checkpoint(folder)["trainer"].get("parameters", {}).get("policy", {})
        ours = self.model.policy.state_dict()
        actor = [name for name in ours if "value" not in name and "hidden_cards" not in name]
        if any(name not in theirs or theirs[name].shape != ours[name].shape for name in actor):
            raise InputError(f"{folder} holds no policy of this kind and width to start from")
        self.model.policy.load_state_dict(ours | {name: theirs[name] for name in actor})

    def _warm_up(self) -> None:
        """Take a step to compile, off the clock. A resumed run must meet new deals."""
        env: Any = self.model.get_env()
        env.reset()
        env.step(env.action_masks().argmax(axis=1))
        seed = np.random.SeedSequence([self.settings.seed, self.steps]).generate_state(1)[0]
        self.model.set_random_seed(int(seed))
        if self._imitating:
            rules = Rules.parse(self.settings.rules)
            self._examples = Examples(Engine(rules).network, rules, np.random.default_rng(seed))
            self._examples.watch(1)
            self._examples.draw(1)

    def learn(self, progress: float) -> dict[str, float]:
        share = self.settings.imitate
        self.steps += self.settings.games * self.settings.rollout
        if self._examples is not None and progress < share:
            return self._imitate(self._examples, progress / share)
        self._imitating, self._examples = False, None  # for good, even if the run is extended
        return self._reinforce(max(progress - share, 0) / (1 - share))

    def _imitate(self, examples: Examples, progress: float) -> dict[str, float]:
        settings, policy = self.settings, self.model.policy
        moves = settings.games * settings.rollout
        self.games += examples.watch(moves // settings.imitation_reuse)
        update_learning_rate(policy.optimizer, settings.imitation_rate * (1 - progress))
        for _ in range(max(moves // settings.batch, 1)):
            observations, masks, actions = (
                torch.as_tensor(a, device=policy.device) for a in examples.draw(settings.batch)
            )
            loss = -policy.evaluate_actions(observations, actions, masks)[1].mean()
            policy.optimizer.zero_grad()
            loss.backward()
            policy.optimizer.step()
        return {"imitation/loss": loss.item()}

    def _reinforce(self, progress: float) -> dict[str, float]:
        settings, model = self.settings, self.model
        self._rate = settings.learning_rate * (1 - progress)
        model.ent_coef = settings.entropy * (1 - progress)
        model.learn(1, self._callbacks, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        figures = dict(model.logger.name_to_value)
        if model.ep_success_buffer and model.ep_info_buffer:
            self.games += len(model.ep_success_buffer)
            figures["rollout/win_rate"] = float(np.mean(model.ep_success_buffer))
            figures["rollout/steps_a_game"] = float(np.mean([e["l"] for e in model.ep_info_buffer]))
            model.ep_success_buffer.clear()
            model.ep_info_buffer.clear()
        return figures

    def wins(self, deals: range) -> int:
        """As a file, the policy plays several times as fast, and just as it will in `compare`."""
        with TemporaryDirectory() as folder:
            self.export(Path(folder), {})
            agent = PolicyAgent(Path(folder, POLICY_FILE), batch_size=len(deals))
        return wins_of(agent, deals, self.settings.rules)

    def export(self, folder: Path, card: ModelCard) -> None:
        self._exporter.write(folder / POLICY_FILE, card)

    @cached_property
    def _exporter(self) -> Exporter:
        return Exporter(self.model)

    def state(self) -> dict[str, Any]:
        return {
            "games": self.games,
            "steps": self.steps,
            "imitating": self._imitating,
            "parameters": self.model.get_parameters(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.model.set_parameters(state["parameters"])
        # The first release stored neither, but Adam counts updates, and imitation skips the critic.
        policy = self.model.policy
        updates = [int(each["step"]) for each in policy.optimizer.state.values()]
        self.games = state["games"]
        self.steps = state.get("steps", max(updates, default=0) * self.settings.batch)
        self._imitating &= state.get("imitating", len(updates) < len(list(policy.parameters())))
        self._examples = None
        self._warm_up()


class MaskUnlikelyMoves(BaseCallback):
    """Leaves out of the stored masks the moves that `MoveScoringPolicy` gave almost no chance.

    The gradient through a move that was not played is in proportion to its chance, so scoring these
    again would change next to nothing. They can still be played, and are then learned from.
    """

    def __init__(self, least_chance: float) -> None:
        super().__init__()
        self._least_chance = least_chance

    def _on_step(self) -> bool:
        policy: Any = self.model.policy
        places, log_probs = policy.last_choices
        (masks,), actions = self.locals["action_masks"], self.locals["actions"]
        masks.put(places[log_probs < np.log(self._least_chance)].cpu().numpy(), 0)
        masks[np.arange(len(masks)), actions] = 1
        return True


class LeanPPO(MaskablePPO):
    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: Any = None) -> None:
        """Only the few games that ended have an info."""
        ended = np.flatnonzero(dones)
        super()._update_info_buffer([infos[game] for game in ended], dones[ended])


class LeanRolloutBuffer(MaskableRolloutBuffer):
    def reset(self) -> None:
        """A mask takes a byte an action and not a float, and the arrays are used again."""
        steps = self.buffer_size, self.n_envs
        if not hasattr(self, "action_masks"):
            RolloutBuffer.reset(self)
            self.mask_dims = int(self.action_space.n)  # type: ignore[attr-defined]
            self.action_masks = np.ones((*steps, self.mask_dims), np.bool_)
        for name in ("observations", "actions", "action_masks"):
            setattr(self, name, getattr(self, name).reshape(*steps, -1))
        for name in ("values", "log_probs", "advantages", "returns"):
            setattr(self, name, getattr(self, name).reshape(steps))
        self.pos, self.full, self.generator_ready = 0, False, False

    @staticmethod
    def swap_and_flatten(arr: Array) -> Array:
        """Samples are drawn at random, so their order does not matter."""
        return arr.reshape(arr.shape[0] * arr.shape[1], -1)

    def to_torch(self, array: Array, copy: bool = False) -> torch.Tensor:
        """A minibatch is a copy already."""
        return super().to_torch(array, copy)


class SequenceBuffer(LeanRolloutBuffer):
    """A minibatch is the whole rollout of some games, so that gradients pass through time."""

    first_states: torch.Tensor

    def get(self, batch_size: Any = None) -> Iterator[Any]:  # type: ignore[override]
        goes_on, steps = 1 - self.episode_starts, np.arange(self.buffer_size)[:, None]
        names = "observations", "actions", "values", "log_probs", "advantages", "returns"
        for name in () if self.generator_ready else (*names, "action_masks"):
            setattr(self, name, self.swap_and_flatten(getattr(self, name)))
        self.generator_ready = True
        order, size = np.random.permutation(self.n_envs), batch_size // self.buffer_size
        for games in np.split(order, range(size, self.n_envs, size)):
            samples = self._get_samples((steps * self.n_envs + games).ravel())
            observations = samples.observations.unflatten(0, (self.buffer_size, -1))
            sequences: Any = (
                observations,
                self.first_states[games],
                self.to_torch(goes_on[:, games]),
            )
            yield samples._replace(observations=sequences)
