"""sb3-contrib's MaskablePPO on the native vector environment."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import update_learning_rate

from easthaven_agents.internal import POLICY_FILE, shipped_model
from easthaven_agents.planner import load_weights
from easthaven_env import Rules
from easthaven_env.internal import EasthavenVectorEnv, InputError
from easthaven_env.kernels import Array
from easthaven_training.ppo.coaching import CoachedVecEnv
from easthaven_training.ppo.export import export_policy
from easthaven_training.ppo.imitation import Examples
from easthaven_training.ppo.policy import MoveScoringPolicy
from easthaven_training.ppo.vec_env import EasthavenVecEnv
from easthaven_training.ppo_settings import PPOSettings
from easthaven_training.training_run import Card


def check_device(name: str) -> torch.device:
    try:
        device = torch.device(
            ("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name
        )
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"torch cannot use the device {name!r} here") from error
    return device


class PPOTrainer:
    def __init__(self, settings: PPOSettings) -> None:
        device = check_device(settings.device)
        if settings.threads is not None:
            torch.set_num_threads(settings.threads)
        self.settings = settings
        self.games = 0
        self._rate = settings.learning_rate
        self._examples: Examples | None = None
        is_ours = settings.policy == "moves"
        self.model = MaskablePPO(
            MoveScoringPolicy if is_ours else "MlpPolicy",
            self._environment(),
            policy_kwargs={"width": settings.width} if is_ours else {},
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
        self._begin()

    def _environment(self) -> EasthavenVecEnv:
        if self.settings.reward == "planner":
            return CoachedVecEnv(self._planner_network(), self.settings.games, **self._options())
        return EasthavenVecEnv(self.settings.games, **self._options())

    def _planner_network(self) -> Array:
        return load_weights(shipped_model("planner", self.settings.rules, ".npz"))[0]

    def _options(self) -> dict[str, Any]:
        return {
            "rules": self.settings.rules,
            "observation": "rich",
            "reward": "progress",
            "avoid_repeats": True,
            "auto_foundation": True,
            "max_episode_steps": self.settings.longest_game,
        }

    def _begin(self) -> None:
        """Take a step to compile, off the clock. A resumed run must meet new deals."""
        env: Any = self.model.get_env()
        env.reset()
        env.step(np.argmax(env.env_method("action_masks"), axis=1))
        seed = np.random.SeedSequence([self.settings.seed, self.games]).generate_state(1)[0]
        self.model.set_random_seed(int(seed))
        if self.settings.imitate:
            rules = Rules.parse(self.settings.rules)
            self._examples = Examples(self._planner_network(), rules, np.random.default_rng(seed))
            self._examples.watch(1)
            self._examples.draw(1)

    def learn(self, progress: float) -> dict[str, float]:
        share = self.settings.imitate
        if self._examples is not None and progress < share:
            return self._imitate(self._examples, progress / share)
        return self._reinforce((progress - share) / (1 - share))

    def _imitate(self, examples: Examples, progress: float) -> dict[str, float]:
        settings, policy = self.settings, self.model.policy
        moves = settings.games * settings.rollout
        self.games += examples.watch(moves // settings.imitation_reuse)
        update_learning_rate(policy.optimizer, settings.imitation_rate * (1 - progress))
        for _ in range(moves // settings.batch):
            batch = (
                torch.as_tensor(a, device=policy.device) for a in examples.draw(settings.batch)
            )
            observations, masks, actions = batch
            loss = -policy.evaluate_actions(observations, actions, masks)[1].mean()
            policy.optimizer.zero_grad()
            loss.backward()
            policy.optimizer.step()
        return {"imitation/loss": loss.item()}

    def _reinforce(self, progress: float) -> dict[str, float]:
        model = self.model
        self._rate = self.settings.learning_rate * (1 - progress)
        model.ent_coef = self.settings.entropy * (1 - progress)
        model.learn(1, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        figures = dict(model.logger.name_to_value)
        if model.ep_success_buffer and model.ep_info_buffer:
            self.games += len(model.ep_success_buffer)
            figures["rollout/win_rate"] = float(np.mean(model.ep_success_buffer))
            figures["rollout/steps_a_game"] = float(np.mean([e["l"] for e in model.ep_info_buffer]))
            model.ep_success_buffer.clear()
            model.ep_info_buffer.clear()
        return figures

    def wins(self, deals: range) -> int:
        env = EasthavenVectorEnv(len(deals), autoreset_mode="Disabled", **self._options())
        observations, info = env.reset(options={"deal": deals})
        actions, playing = np.zeros(len(deals), np.int64), info["action_mask"].any(axis=1)
        while playing.any():
            actions[playing], _ = self.model.predict(
                observations[playing], action_masks=info["action_mask"][playing], deterministic=True
            )
            observations, _, terminated, truncated, info = env.step(actions)
            playing &= ~(terminated | truncated)
        return int(info["is_success"].sum())

    def export(self, folder: Path, card: Card) -> None:
        export_policy(self.model, folder / POLICY_FILE, card=card)

    def state(self) -> dict[str, Any]:
        return {"games": self.games, "parameters": self.model.get_parameters()}

    def restore(self, state: dict[str, Any]) -> None:
        self.games = state["games"]
        self.model.set_parameters(state["parameters"])
        self._begin()
