"""TD(λ) self-play: workers play, and the network learns what their positions led to."""

from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from easthaven_agents.engine.facts import MOST_FACTS
from easthaven_agents.engine.network import NETWORK, aligned, load_weights, save_weights
from easthaven_agents.loading.makers import PLANNER_FILE
from easthaven_env import InputError
from easthaven_env.kernels import POSITION, Array
from easthaven_evaluation.parallel import Executor, open_executors
from easthaven_training.learning_curve import ModelCard
from easthaven_training.planner.model import ValueModel, facts_of
from easthaven_training.planner.self_play import Played, SelfPlay
from easthaven_training.settings import PlannerSettings
from easthaven_training.training_run import check_device

ROUNDS_AHEAD = 2  # for each worker, so that none waits while the network learns
CENTRING_SAMPLES = 4096
CONTRAST = 2.0  # the weight of the differences between rivals


class Batch(NamedTuple):
    facts: Tensor
    heads: Tensor
    targets: Tensor
    follows: Tensor  # whether a sample is a rival of the one before it, in the same decision


class ReplayMemory:
    """The newest samples, on the device that learns from them."""

    def __init__(self, size: int, device: torch.device) -> None:
        try:
            self._kept = Batch(
                torch.empty((size, MOST_FACTS), dtype=torch.int16, device=device),
                torch.empty(size, dtype=torch.int64, device=device),
                torch.empty(size, device=device),
                torch.empty(size, dtype=torch.bool, device=device),
            )
        except RuntimeError:
            raise InputError(f"{size:,} samples do not fit in memory; lower --memory") from None
        self._size, self._device, self._added, self._first_unseen = size, device, 0, 0

    def add(self, samples: Array) -> Tensor:
        """Returns their facts."""
        samples = samples[-self._size :]
        facts = facts_of(samples["position"]).to(self._device)
        labels = [torch.tensor(samples[name].copy()) for name in ("head", "target", "follows")]
        places = self._places(self._added, len(samples))
        for kept, new in zip(self._kept, [facts, *labels], strict=True):
            kept.index_copy_(0, places, new.to(kept))
        self._added += len(samples)
        return facts

    def draw(self, count: int) -> Batch:
        """Samples in the order of play, so that rivals stay together.

        Each is drawn once before any is drawn again. Random draws alone would waste a third.
        """
        # Early on, the older half was played by a far weaker network.
        oldest = max(self._added - self._size, self._added // 2)
        count = min(count, self._added - oldest)
        first = max(self._first_unseen, oldest)
        if first + count <= self._added:
            self._first_unseen = first + count
        else:
            first = int(torch.randint(oldest, self._added - count + 1, ()))
        places = self._places(first, count)
        return Batch(*(kept.index_select(0, places) for kept in self._kept))

    def _places(self, first: int, count: int) -> Tensor:
        return torch.arange(first, first + count, device=self._device) % self._size


def weigh_errors(errors: Tensor, follows: Tensor) -> Tensor:
    """The slopes to learn by: a plain error is that of the cross-entropy, for the log-odds.

    Rivals share most of their labels' noise. So their mean error counts as one sample, and their
    differences, which are nearly free of noise and decide the play, count for more.
    """
    decisions = (~follows).cumsum(dim=0)
    rivals = decisions.bincount()[decisions]
    means = errors.new_zeros(len(errors) + 1).index_add_(0, decisions, errors)[decisions] / rivals
    return CONTRAST * (errors - means) + means / rivals


class PlannerTrainer:
    """Its workers run until the caller closes the stack `workers`."""

    def __init__(self, settings: PlannerSettings, workers: ExitStack) -> None:
        self._device = check_device(settings.device)
        torch.set_num_threads(1)  # the batches are too small to share
        torch.manual_seed(settings.seed)
        self.settings = settings
        self.games = 0
        self.worker_seconds = 0.0
        self._model = ValueModel()
        if settings.start_from is not None:
            self._model.copy_from(load_weights(Path(settings.start_from))[0])
        self._model.to(self._device)
        self._optimizer = torch.optim.AdamW(
            [{"params": part} for part in self._model.shared_and_own_parameters()],
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._average: Any = AveragedModel(
            self._model, multi_avg_fn=get_ema_multi_avg_fn(settings.smoothing), use_buffers=True
        )
        self._memory = ReplayMemory(settings.memory, self._device)
        self._begin()

        make_player = partial(SelfPlay, settings)
        self._executors = workers.enter_context(
            open_executors(make_player, workers=settings.workers, ray=settings.ray)
        )
        self._playing: deque[tuple[Executor, Future[Played]]] = deque()
        self._warm_up()

    def _warm_up(self) -> None:
        """Compile off the clock. The first worker leaves the code in a cache for its neighbours."""
        first, *others = self._executors
        playing = first.submit("play_shuffled", self._network, 0, 1)
        facts = facts_of(np.zeros(0, POSITION)).to(self._device)
        self._model(facts, facts.long().sum(dim=1)).sum().backward()
        playing.result()
        for playing in [each.submit("play_shuffled", self._network, 0, 1) for each in others]:
            playing.result()

    def _begin(self) -> None:
        self._export_network()
        self._rng = np.random.default_rng([self.settings.seed, self.games])
        torch.manual_seed(self._rng.integers(2**63))

    def _export_network(self) -> None:
        """A new array each time, since a round that waits its turn still holds the last one."""
        self._network = aligned(NETWORK)
        self._average.module.copy_into(self._network)

    def learn(self, progress: float) -> dict[str, float]:
        settings, played = self.settings, self._next_round()
        self.games += settings.games_per_round
        facts = self._memory.add(played.samples)
        self._model.centre_on(facts[:CENTRING_SAMPLES])

        shared, own = self._optimizer.param_groups
        shared["lr"] = settings.learning_rate * (1 - progress)
        own["lr"] = shared["lr"] * settings.own_rate
        steps = max(1, round(len(played.samples) * settings.reuse / settings.batch))
        loss = torch.stack([self._step() for _ in range(steps)]).mean().item()
        self._average.update_parameters(self._model)
        self._export_network()
        return {"train/loss": loss, "train/win_rate": played.wins / settings.games_per_round}

    def _next_round(self) -> Played:
        """Workers take turns, so that equal seeds and workers give equal rounds."""
        if len(self._executors) == 1 and self.settings.ray is None:  # it plays in this process
            return self._order_round(self._executors[0]).result()
        if not self._playing:
            turns = list(self._executors) * ROUNDS_AHEAD
            self._playing.extend((executor, self._order_round(executor)) for executor in turns)
        executor, round_ = self._playing.popleft()
        played = round_.result()
        self._playing.append((executor, self._order_round(executor)))
        self.worker_seconds += played.cpu_seconds
        return played

    def _order_round(self, executor: Executor) -> Future[Played]:
        seed, games = int(self._rng.integers(2**63)), self.settings.games_per_round
        return executor.submit("play_shuffled", self._network, seed, games)

    def _step(self) -> Tensor:
        batch = self._memory.draw(self.settings.batch)
        log_odds = self._model(batch.facts, batch.heads)
        errors = weigh_errors(log_odds.detach().sigmoid() - batch.targets, batch.follows)
        self._optimizer.zero_grad()
        (log_odds * errors).mean().backward()
        self._optimizer.step()
        return binary_cross_entropy_with_logits(log_odds.detach(), batch.targets)

    def wins(self, deals: range) -> int:
        shares = [
            executor.submit("wins", self._network, deals[place :: len(self._executors)])
            for place, executor in enumerate(self._executors)
        ]
        return sum(share.result() for share in shares)

    def export(self, folder: Path, card: ModelCard) -> None:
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
        for module, stored in (self._model, state["model"]), (self._average, state["average"]):
            own = module.state_dict()
            module.load_state_dict({name: _grown(stored[name], own[name]) for name in own})
        self._optimizer.load_state_dict(state["optimizer"])
        for parameter, moments in self._optimizer.state.items():
            for name in "exp_avg", "exp_avg_sq":
                moments[name] = _grown(moments[name], parameter)
        self._begin()


def _grown(stored: Tensor, like: Tensor) -> Tensor:
    """An earlier release's network has fewer facts and units. Zeros add none of their effect."""
    grown = torch.zeros_like(like)
    grown[tuple(slice(length) for length in stored.shape)] = stored
    return grown
