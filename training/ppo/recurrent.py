"""A policy that remembers cards for itself, and what MaskablePPO needs to train it through time."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor, nn

from easthaven_env.kernels import CARDS, COLUMNS
from easthaven_training.ppo.inputs import roots
from easthaven_training.ppo.network import (
    CARD,
    COLUMN,
    COLUMN_SUMMARY,
    LAYOUT,
    NOTE,
    RETRY_SIZE,
    Known,
    KnownCards,
    MoveNetwork,
    layers,
)
from easthaven_training.ppo.policy import MoveScoringPolicy

SIGHT, TRACE = 7, 8  # what is seen of a card at each step, and what is learned from that
STATE = 1 + COLUMNS + TRACE  # of each card: whether it was face up, its column, and its trace
GATE_BIAS = 7.0  # a gate starts almost shut, and almost open as its card comes into sight


class RememberedCards(KnownCards):
    """A gated state for each card, as in a GRU whose gates read the input alone."""

    def __init__(self, width: int) -> None:
        super().__init__(width, NOTE + TRACE)
        self.gate, self.trace = nn.Linear(SIGHT, COLUMNS + TRACE), nn.Linear(SIGHT, TRACE)
        self.recall = layers(TRACE + NOTE + SIGHT + len(COLUMN), COLUMN_SUMMARY)

    def remember(self, observations: Tensor, states: Tensor, goes_on: Tensor) -> Tensor:
        """The states after each step. The others have the axes (steps, games), and `states` one."""
        columns, sights = _sights(observations)
        face_up, goes_on = sights[..., :1], goes_on[:, :, None, None]
        is_new = face_up * (1 - goes_on * torch.cat([states[None, :, :, :1], face_up[:-1]]))
        gates = (self.gate(sights) + GATE_BIAS * (2 * is_new - 1)).sigmoid()
        written = gates * torch.cat([columns, self.trace(sights).tanh()], -1)
        history = [states[:, :, 1:]]
        for new, kept in zip(written.unbind(), ((1 - gates) * goes_on).unbind(), strict=True):
            history.append(new.addcmul(kept, history[-1]))
        return torch.cat([face_up, torch.stack(history[1:])], -1)

    def read(self, observations: Tensor) -> Known:
        """The states follow the bytes. A hidden card adds to the column that it was seen in."""
        known, sights = super().read(observations), _sights(observations)[1]
        states = observations[:, RETRY_SIZE:].reshape(-1, CARDS, STATE)
        _, columns, traces = states.split([1, COLUMNS, TRACE], 2)
        columns = columns * (1 - sights[..., :1] - sights[..., 1:2])
        there = columns @ (roots(LAYOUT.rows(observations[:, : LAYOUT.size].detach())[1]) / 2)
        recalled = self.recall(torch.cat([traces, known.notes, sights, there], 2))
        summaries = known.summaries + columns.transpose(1, 2) @ recalled
        return known._replace(summaries=summaries, notes=torch.cat([known.notes, traces], 2))


def _sights(observations: Tensor) -> tuple[Tensor, Tensor]:
    """Each card's column, one-hot; and how and when it lies there."""
    observations = observations[..., :RETRY_SIZE].detach().float()
    cards, columns, table = LAYOUT.rows(observations[..., : LAYOUT.size])
    face_up, home, column, beneath = (
        cards[..., CARD[name], None] for name in ("face_up", "home", "column", "beneath")
    )
    places = face_up * (column == torch.arange(COLUMNS, device=column.device))
    face_down = places @ columns[..., COLUMN["face_down"], None]
    moment = torch.cat([table[..., :1] / 2, roots(observations[..., -2:])], -1)  # rounds, chances
    moments = moment[..., None, :].expand(*face_up.shape[:-1], -1)
    return places, torch.cat([face_up, home, beneath.clamp(max=1), face_down, moments], -1)


class RecurrentNetwork(MoveNetwork):
    """`network(observations, masks, states)` gives the logits and the new states."""

    known: RememberedCards

    def __init__(self, width: int) -> None:
        super().__init__(width, retries=True)
        self.size, self.known = RETRY_SIZE + CARDS * STATE, RememberedCards(width)

    def initial_state(self) -> Tensor:
        return self.move.weight.new_zeros((CARDS, STATE))

    def forward(self, observations: Tensor, masks: Tensor, states: Tensor) -> Any:  # type: ignore[override]
        device = self.move.weight.device
        observations, states = (torch.as_tensor(a, device=device) for a in (observations, states))
        states = self.step(observations, states)
        return super().forward(_joined(observations, states), masks)[0], states

    def step(self, observations: Tensor, states: Tensor) -> Tensor:
        return self.known.remember(observations[None], states, states.new_ones((1, 1)))[0]


def _joined(observations: Tensor, states: Tensor) -> Tensor:
    return torch.cat([observations.float(), states.flatten(-2)], -1)


class RecurrentPolicy(MoveScoringPolicy):
    """It holds the states of the games in training, which `CarryStates` looks after."""

    scorer: RecurrentNetwork
    states: Tensor

    def _network(self) -> MoveNetwork:
        return RecurrentNetwork(self.width)

    def forward(self, obs: Tensor, deterministic: bool = False, action_masks: Any = None) -> Any:
        self.states = self.scorer.step(obs, self.states)
        return super().forward(_joined(obs, self.states), deterministic, action_masks)

    def predict_values(self, obs: Any) -> Tensor:
        return super().predict_values(_joined(obs, self.scorer.step(obs, self.states)))

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> Any:
        """`obs` has the arguments of `remember`, for whole rollouts of some games."""
        joined = _joined(obs[0], self.scorer.known.remember(*obs)).flatten(0, 1)
        return super().evaluate_actions(joined, actions, action_masks)


class CarryStates(BaseCallback):
    """Gives the buffer the states that a rollout starts from, and clears those of ended games."""

    def _on_rollout_start(self) -> None:
        model: Any = self.model
        if not hasattr(model.policy, "states"):
            model.policy.states = model.policy.scorer.initial_state().repeat(model.n_envs, 1, 1)
        model.rollout_buffer.first_states = model.policy.states

    def _on_step(self) -> bool:
        policy: Any = self.model.policy
        policy.states[np.flatnonzero(self.locals["dones"])] = 0
        return True
