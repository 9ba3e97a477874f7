"""TD(λ) self-play: the planner plays, and its network learns what its positions led to."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from easthaven_agents.internal import PLANNER_FILE
from easthaven_agents.planner import NETWORK, aligned, load_weights, save_weights
from easthaven_env import Deal, Rules
from easthaven_training.planner.model import ValueModel
from easthaven_training.planner.self_play import SAMPLE, SelfPlay
from easthaven_training.planner.settings import PlannerSettings
from easthaven_training.training_run import Card


class PlannerTrainer:
    def __init__(self, settings: PlannerSettings) -> None:
        torch.set_num_threads(1)  # the batches are too small to share
        torch.manual_seed(settings.seed)
        self.settings = settings
        self.games = 0
        self._model = ValueModel()
        if settings.start_from is not None:
            self._model.copy_from(load_weights(Path(settings.start_from))[0])
        self._optimizer = torch.optim.AdamW(
            [{"params": part} for part in self._model.shared_and_own_parameters()],
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._average: Any = AveragedModel(
            self._model, multi_avg_fn=get_ema_multi_avg_fn(settings.smoothing), use_buffers=True
        )
        self._network = aligned(NETWORK)
        self._begin()

    def _begin(self) -> None:
        settings = self.settings
        self._average.module.copy_into(self._network)
        self._rng = np.random.default_rng([settings.seed, self.games])
        self._memory = np.zeros(settings.memory, SAMPLE)
        self._remembered = 0
        self._self_play = SelfPlay(
            self._network,
            Rules.parse(settings.rules),
            self._rng,
            settings.effort,
            settings.trace_decay,
            settings.luck_samples,
        )
        self._self_play.play()  # compiles, off the clock

    def learn(self, progress: float) -> dict[str, float]:
        settings = self.settings
        games = [self._self_play.play() for _ in range(settings.games_per_round)]
        samples = np.concatenate([samples for samples, _ in games])
        self._memory[(self._remembered + np.arange(len(samples))) % settings.memory] = samples
        self._remembered += len(samples)
        self.games += len(games)
        self._model.centre_on(samples["position"])

        shared, own = self._optimizer.param_groups
        shared["lr"] = settings.learning_rate * (1 - progress)
        own["lr"] = shared["lr"] * settings.own_rate
        steps = max(1, round(len(samples) * settings.reuse / settings.batch))
        loss = np.mean([self._step() for _ in range(steps)])
        self._average.update_parameters(self._model)
        self._average.module.copy_into(self._network)
        wins = sum(won for _, won in games)
        return {"train/loss": float(loss), "train/win_rate": wins / len(games)}

    def _step(self) -> float:
        # Early on, the older half was played by a much weaker network.
        oldest = max(self._remembered - self.settings.memory, self._remembered // 2)
        chosen = self._rng.integers(oldest, self._remembered, self.settings.batch)
        batch = self._memory[chosen % self.settings.memory]
        log_odds = self._model(batch["position"], torch.tensor(batch["head"]).long())
        loss = binary_cross_entropy_with_logits(log_odds, torch.tensor(batch["target"]))
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        return loss.item()

    def wins(self, deals: range) -> int:
        return sum(self._self_play.play(Deal.numbered(number))[1] for number in deals)

    def export(self, folder: Path, card: Card) -> None:
        save_weights(folder / PLANNER_FILE, self._network, card)

    def state(self) -> dict[str, Any]:
        return {
            "games": self.games,
            "model": self._model.state_dict(),
            "average": self._average.state_dict(),
            "optimizer": self._optimizer.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.games = state["games"]
        self._model.load_state_dict(state["model"])
        self._average.load_state_dict(state["average"])
        self._optimizer.load_state_dict(state["optimizer"])
        self._begin()
