"""Masked PPO for Easthaven in one file, in CleanRL's manner: copy it, and change what you like.

    python examples/masked_ppo.py --out runs/mine
    easthaven compare runs/mine heuristic

It needs torch, and onnx and onnxscript to write the policy. It does not use Stable-Baselines3.
"""

import argparse
from dataclasses import dataclass, fields
from pathlib import Path

import gymnasium
import torch
from torch import Tensor

from easthaven_training import LearningCurve
from easthaven_training.ppo import MoveNetwork, export_policy

# A policy must be measured and exported with the options that it was trained with.
OPTIONS = {"observation": "rich", "avoid_repeats": True, "auto_foundation": True}
CLEANRL = {"games": ["--num-envs"], "entropy": ["--ent-coef"], "discount": ["--gamma"]}  # its flags


@dataclass
class Settings:
    out: str = "runs/masked-ppo"
    rules: str = "standard"
    seed: int = 0
    device: str = "cpu"
    steps: int = 2_000_000
    games: int = 512  # side by side
    rollout: int = 16  # steps of each game between updates
    batch: int = 1024
    learning_rate: float = 4e-3  # it falls to 0, and so does the entropy bonus
    entropy: float = 0.01
    discount: float = 0.997
    gae_lambda: float = 0.8
    clip: float = 0.2
    value_weight: float = 0.5
    move_cost: float = 0.001  # without it, a policy dawdles in games that are lost
    points: int = 5  # on the learning curve
    held_out: int = 2000  # deals


def train(settings: Settings) -> None:
    torch.manual_seed(settings.seed)
    network = MoveNetwork().to(settings.device)
    optimizer = torch.optim.Adam(network.parameters(), eps=1e-5)
    envs = gymnasium.make_vec(
        "easthaven_env:Easthaven-v0",
        settings.games,
        rules=settings.rules,
        reward="progress",
        autoreset_mode="SameStep",
        **OPTIONS,  # type: ignore[arg-type]
    )
    deals = range(10_000, 10_000 + settings.held_out)
    curve = LearningCurve(settings.out, rules=settings.rules, deals=deals, **OPTIONS)

    def tensor(array: object) -> Tensor:
        return torch.as_tensor(array, device=settings.device)

    showing, info = envs.reset(seed=settings.seed * settings.games)
    updates = max(settings.steps // (settings.games * settings.rollout), 1)
    for update in range(updates):
        left = 1 - update / updates
        optimizer.param_groups[0]["lr"] = settings.learning_rate * left

        # Play.
        steps = []
        with torch.no_grad():
            for _ in range(settings.rollout):
                seen, mask = tensor(showing), tensor(info["action_mask"]).bool()
                logits, value = network(seen, mask)
                log_probs = logits.log_softmax(1)
                action = draw(logits.softmax(1))
                showing, reward, terminated, truncated, info = envs.step(action.cpu().numpy())
                reward = tensor(reward).float() - settings.move_cost
                # A game that reaches the cap of 1,000 steps counts as lost, as it does when scored.
                ended = tensor(terminated | truncated)
                steps.append((seen, mask, action, of(log_probs, action), value, reward, ended))
            _, next_value = network(tensor(showing), tensor(info["action_mask"]).bool())
        *rollout, values, rewards, ends = map(torch.stack, zip(*steps, strict=True))

        # Generalised advantage estimation.
        advantages, advantage = torch.zeros_like(values), torch.zeros_like(next_value)
        for step in reversed(range(settings.rollout)):
            goes_on = settings.discount * ~ends[step]
            surprise = rewards[step] + goes_on * next_value - values[step]
            advantages[step] = advantage = surprise + goes_on * settings.gae_lambda * advantage
            next_value = values[step]

        # Learn, in one pass: fresh games cost less than a second pass would.
        samples = [each.flatten(0, 1) for each in (*rollout, advantages, advantages + values)]
        for rows in torch.randperm(values.numel()).split(settings.batch):
            seen, mask, action, old_log_prob, advantage, target = (each[rows] for each in samples)
            logits, value = network(seen, mask)
            log_probs = logits.log_softmax(1)
            ratio = (of(log_probs, action) - old_log_prob).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
            clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
            loss = -torch.min(ratio * advantage, clipped * advantage).mean()
            loss += settings.value_weight * (value - target).square().mean()
            loss += settings.entropy * left * (logits.softmax(1) * log_probs).sum(1).mean()
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()

        if (update + 1) * settings.points // updates > update * settings.points // updates:
            done = (update + 1) * values.numel()
            print(f"{done:>12,} steps: wins {curve.measure(network, done):.1%} of held-out deals")

    export_policy(network, Path(settings.out, "policy.onnx"), rules=settings.rules, **OPTIONS)


def draw(chances: Tensor) -> Tensor:
    """One action for each game. It is several times faster than `multinomial`."""
    totals = chances.cumsum(1)
    marks = (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:]
    return torch.searchsorted(totals, marks)[:, 0]


def of(log_probs: Tensor, actions: Tensor) -> Tensor:
    return log_probs.gather(1, actions[:, None])[:, 0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for setting in fields(Settings):
        flags = [f"--{setting.name.replace('_', '-')}", *CLEANRL.get(setting.name, [])]
        default = setting.default
        parser.add_argument(*flags, type=type(default), default=default, help=f"default: {default}")
    train(Settings(**vars(parser.parse_args())))
