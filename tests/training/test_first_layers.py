"""The compiled, the exported and the rounded first layers, against torch's plain one."""

import random

import numpy as np
import onnx
import pytest
import torch
from playouts import from_mask

from easthaven_agents.policies.onnx_policy import OnnxPolicy
from easthaven_training.ppo import EasthavenVecEnv, MoveScoringPolicy, export_policy
from easthaven_training.ppo.export import Exporter
from easthaven_training.ppo.network import CARD, COLUMN, ForesightNetwork, MoveNetwork
from easthaven_training.ppo.recurrent import RecurrentNetwork

torch.set_num_threads(1)


def positions(network, count=40):
    env_id = "EasthavenRetry-v0" if network.retries else "Easthaven-v0"
    options = {"memory": 1} if network.retries else {}
    env, rng = (
        EasthavenVecEnv(count, env_id=env_id, observation="rich", **options),
        random.Random(0),
    )
    env.seed(0)
    env.reset()
    for _ in range(25):
        observations, *_ = env.step(np.array([from_mask(mask, rng) for mask in env.action_masks()]))
    return torch.tensor(observations), torch.tensor(env.action_masks()).bool()


@pytest.mark.parametrize("retries", [False, True])
@pytest.mark.parametrize("kind", [MoveNetwork, ForesightNetwork])
def test_the_compiled_scores_and_gradients_are_the_plain_ones(kind, retries):
    torch.manual_seed(0)
    observations, masks = positions(network := kind(16, retries))
    results = []
    for compiled in False, True:
        scored = network.score_moves(observations, *masks.nonzero().T, compiled)
        loss = scored.scores.sin().sum() + network.values(scored.overview).sum()
        results.append((scored, torch.autograd.grad(loss, [*network.parameters()])))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        chosen_by = network.score_moves(observations, *masks.nonzero().T, True)
    torch.testing.assert_close(chosen_by, results[0][0])


def test_a_card_that_does_not_exist_is_never_read():
    observations, masks = positions(network := MoveNetwork(2), 1)
    observations[0, 52 * len(CARD) + COLUMN["top"]] = 255
    with pytest.raises(IndexError, match="out of range"):
        network.score_moves(observations, *masks.nonzero().T, True)


def test_a_policy_takes_a_batch_of_forced_moves():
    env = EasthavenVecEnv(3, observation="rich")
    policy = MoveScoringPolicy(env.observation_space, env.action_space, lambda _: 0.1)
    observations, masks = torch.tensor(env.reset()), np.tile(np.arange(417) == 416, (3, 1))
    with torch.no_grad():
        actions, _, log_probs = policy(observations, action_masks=masks)
    values, again, entropy = policy.evaluate_actions(observations, actions, masks)
    (values.sum() + again.sum()).backward()
    assert actions.tolist() == [416] * 3 and not torch.cat([log_probs, again, entropy]).any()
    assert not policy.scorer.move.weight.grad.any()


class Strangers(MoveNetwork):
    """Not one of ours, so it goes through torch's newer exporter."""


@pytest.mark.parametrize(
    "make",
    [
        lambda: MoveNetwork(8),
        lambda: ForesightNetwork(8, retries=True),
        lambda: RecurrentNetwork(8),
        pytest.param(lambda: Strangers(8), marks=pytest.mark.slow),
    ],
)
def test_a_file_gives_the_logits_of_the_weights_that_it_was_written_with(make, tmp_path):
    torch.manual_seed(0)
    network = make().requires_grad_(False)
    later = {name: weights.clone() for name, weights in network.state_dict().items()}
    for weights in network.parameters():
        weights.zero_()
    exporter = Exporter(network)
    network.load_state_dict(later)
    exporter.write(path := tmp_path / "policy.onnx", {})
    onnx.checker.check_model(path)
    inputs = [*positions(network)]
    if isinstance(network, RecurrentNetwork):
        inputs.append(torch.rand(40, *network.initial_state().shape))
    for rows in 1, 40:
        expected = network(*(each[:rows] for each in inputs))
        found = OnnxPolicy(path)(*(each[:rows].numpy() for each in inputs))
        found = [torch.tensor(each) for each in (found if len(inputs) == 3 else [found])]
        torch.testing.assert_close(found, [*expected[: len(found)]])


def test_a_file_gives_each_row_of_a_large_batch_its_own_logits(tmp_path):
    torch.manual_seed(0)
    export_policy(network := MoveNetwork(8), path := tmp_path / "policy.onnx")
    observations, masks = positions(network, 600)
    found = OnnxPolicy(path)(observations.numpy(), masks.numpy())
    torch.testing.assert_close(torch.tensor(found), network(observations, masks)[0].detach())


@pytest.mark.parametrize(
    "kind", [ForesightNetwork, pytest.param(Strangers, marks=pytest.mark.slow)]
)
def test_int8_multiplies_bytes_and_stays_close(kind, tmp_path):
    torch.manual_seed(0)
    export_policy(network := kind(32), path := tmp_path / "policy.onnx", int8=True)
    assert "MatMulInteger" in {node.op_type for node in onnx.load(path).graph.node}
    observations, masks = positions(network)
    file, expected = OnnxPolicy(path), network(observations, masks)[0].detach()
    found = torch.tensor(file(observations.numpy(), masks.numpy()))
    assert 0 < (found - expected)[masks].std() < 0.03 * expected[masks].std()
    alone = torch.tensor(file(observations[:1].numpy(), masks[:1].numpy()))
    torch.testing.assert_close(alone, found[:1])
    with pytest.raises(ValueError, match="int8 is for"):
        export_policy(torch.nn.Linear(239, 417), path, int8=True)
