"""Expert iteration for Easthaven in one file: copy it, and change what you like.

    python examples/expert_iteration.py

A search plays better than the network that guides it, and the network learns from that play. It
starts from nothing, and it cannot cheat: it works on views, and imagines each new card. It needs
torch.
"""

import argparse
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from easthaven_env import DEAL, Afterstates, Games, Views, split_observation
from easthaven_evaluation import evaluate

NO_MOVE = -1  # it pads a line, and as an agent's answer it resigns
# The names of the rich observation's fields, in order.
CARD, COLUMN, TABLE = map(list, split_observation(Games([]).views().observations("rich")))
POINTERS = ("beneath", "top", "column")  # these name a card or a column, and count nothing


@dataclass
class Settings:
    rules: str = "standard"
    seed: int = 0
    iterations: int = 60  # each plays a batch of games, and then learns
    games: int = 128
    depth: int = 6  # of the search, in moves
    beam: int = 3  # the positions that it goes on from, at each depth
    outcomes: int = 6  # the most that it imagines for one afterstate
    patience: int = 40  # moves in a row that show no card and bring none home
    discount: float = 0.97  # without it, the endgame is a plateau that the search wanders on
    consolation: float = 0.15  # wins are rare at first, so a loss earns up to this for its progress
    td_lambda: float = 0.85
    width: int = 32  # of the network
    memory: int = 4  # the iterations whose games are learnt from
    updates: int = 100  # in each iteration
    batch: int = 256
    learning_rate: float = 5e-3  # it falls to 0
    held_out: int = 3000  # deals


class ValueNetwork(nn.Module):
    """Two logits for each position: its value, and its value if the next move is to deal.

    All cards share one layer, and so do all columns. That learns far faster than a flat network.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.card, self.column = nn.Linear(len(CARD), width), nn.Linear(len(COLUMN), width)
        self.table = nn.Linear(2 * width + len(TABLE), 2 * width)
        self.heads = nn.Linear(2 * width, 6 * 2)  # a pair for each number of rounds left

    def forward(self, observations: ndarray) -> Tensor:
        count, ends = len(observations), np.cumsum([52 * len(CARD), 7 * len(COLUMN)])
        cards, columns, table = np.split(observations, ends, axis=1)
        cards, columns = cards.reshape(count, 52, len(CARD)), columns.reshape(count, 7, len(COLUMN))

        # Only the face-up cards are encoded and added up, which is under half of the work.
        face_up = cards[:, :, CARD.index("face_up")] > 0
        cards = cards.reshape(-1, len(CARD)).take(np.flatnonzero(face_up), axis=0)
        starts = torch.from_numpy(face_up.sum(1).cumsum() - face_up.sum(1))
        each_card = encode(self.card, cards, CARD)
        piles = nn.functional.embedding_bag(torch.arange(len(cards)), each_card, starts, mode="sum")

        parts = [piles / 8, encode(self.column, columns, COLUMN).sum(1) / 4, roots(table)]
        logits = self.heads(self.table(torch.cat(parts, 1)).relu_()).view(count, 6, 2)
        rounds_left = torch.from_numpy(table[:, TABLE.index("rounds_left")]).long()
        return logits[torch.arange(count), rounds_left]


def encode(layer: nn.Linear, rows: ndarray, names: list[str]) -> Tensor:
    is_count = torch.from_numpy(np.array([name not in POINTERS for name in names]))
    return nn.functional.linear(roots(rows), layer.weight * is_count, layer.bias).relu_()


def roots(counts: ndarray) -> Tensor:
    """Roots, because 0 against 1 matters more than 8 against 9."""
    return torch.from_numpy(np.sqrt(counts, dtype=np.float32))


class Expert:
    """An agent that searches for a line of moves up to the next new card, and plays it."""

    def __init__(self, network: ValueNetwork, settings: Settings) -> None:
        self.network, self.settings = network, settings
        self.rng = np.random.default_rng(settings.seed)

    def reset_batch(self, seeds: Sequence[int]) -> None:
        self.lines = np.full((len(seeds), self.settings.depth), NO_MOVE)

    def act_batch(self, views: Views) -> ndarray:
        lines = self.lines[views.ids]
        used_up = lines[:, 0] == NO_MOVE
        lines[used_up] = self.search(views[used_up])
        self.lines[views.ids] = np.c_[lines[:, 1:], np.full(len(views), NO_MOVE)]
        return lines[:, 0]

    def search(self, views: Views) -> ndarray:
        """A beam search from every position at once. Returns the best line of each, as a row."""
        settings, met = self.settings, np.empty(0, np.int64)
        # Each position in the beam has its game, the line that led there, and a discount.
        games, lines = np.arange(len(views)), np.full((len(views), settings.depth), NO_MOVE)
        discounts = np.ones(len(views))
        # The line to beat stops at once: it deals, or else resigns.
        best_lines, (_, best) = lines.copy(), self.judge(views)
        best_lines[views.can_deal, 0] = DEAL

        for depth in range(1, settings.depth + 1):
            # Make each move that leads to a position which its game's search has not yet met.
            moves, tried = views.moves(), self.worth_trying(views)
            keys, old = moves.key[tried] + games[moves.game[tried]], len(met)
            met, firsts = np.unique(np.concatenate([met, keys]), return_index=True)
            tried = tried[firsts[firsts >= old] - old]
            if not len(tried):
                break
            parents, actions = moves.game[tried], moves.action[tried]
            before, games, lines = views[parents], games[parents], lines[parents]
            after, lines[:, depth - 1] = before.afterstates(actions), actions
            discounts = discounts[parents] * self.discounts(before, actions)

            # A line is worth stopping after it, unless it turns a card, or is an endgame cut short.
            values, stops = self.expect(after)
            goes_on = (after.cards_due > 0) | ((depth == settings.depth) & ~before.can_deal)
            worth = discounts * np.where(goes_on, values, stops)
            leaders = top(1, worth, games)
            leaders = leaders[worth[leaders] > best[games[leaders]]]
            best[games[leaders]], best_lines[games[leaders]] = worth[leaders], lines[leaders]

            # The most promising of the lines that show no card grow longer.
            quiet, promise = np.flatnonzero(after.cards_due == 0), discounts * (values + stops)
            beam = quiet[top(settings.beam, promise[quiet], games[quiet])]
            views = after[beam].sample(self.rng)
            games, lines, discounts = games[beam], lines[beam], discounts[beam]
        return best_lines

    def worth_trying(self, views: Views) -> ndarray:
        """Indices into `views.moves()`. A safe move, where there is one, is the only one."""
        moves = views.moves()
        safe = views.safe_actions()[moves.game]
        futile = moves.repeats | moves.takes_back | (moves.empties_column & moves.fills_space)
        impatient = (views.idle_steps >= self.settings.patience)[moves.game]
        futile |= impatient & ~moves.turns_card & ~moves.to_foundation
        return np.flatnonzero(np.where(safe >= 0, moves.action == safe, ~futile & ~moves.deals))

    def expect(self, after: Afterstates) -> list[ndarray]:
        """What `judge` says of each afterstate's outcomes, on average."""
        outcomes, rows, weights = after.outcomes(self.settings.outcomes, self.rng)
        return [np.bincount(rows, weights * each, len(after)) for each in self.judge(outcomes)]

    @torch.no_grad()
    def judge(self, views: Views) -> tuple[ndarray, ndarray]:
        """The value of playing on, and that of stopping here: to deal, or else to resign."""
        parts = np.array_split(views.observations("rich"), 1 + len(views) // 1024)  # fit the cache
        values, deals = torch.cat([self.network(part) for part in parts]).sigmoid().numpy().T
        return values, np.where(views.can_deal, deals, self.score(views))

    def score(self, views: Views) -> ndarray:
        """What a game earns if it ends here."""
        progress = (views.foundations.sum(1) / 52 + 1 - views.face_down.sum(1) / 14) / 2
        return np.where(views.won, 1, self.settings.consolation * progress)

    def discounts(self, views: Views, actions: ndarray) -> ndarray:
        """Once the stock is gone, a move is discounted unless it goes to a foundation."""
        goes_home = actions % 8 == 7  # an action is 8 * card + target
        return np.where((views.stock > 0) | goes_home, 1, self.settings.discount)


def top(count: int, scores: ndarray, games: ndarray) -> ndarray:
    """The indices of each game's highest scores."""
    order = np.lexsort((-scores, games))
    places = np.arange(len(order)) - np.searchsorted(games[order], games[order])
    return order[places < count]


def self_play(expert: Expert, settings: Settings) -> tuple[ndarray, ndarray, float]:
    """Play a batch of games. Returns each position's observation and targets, and the win rate."""
    views = Games(expert.rng.integers(10**6, 10**9, settings.games), settings.rules).views()
    expert.reset_batch(views.seeds.tolist())
    steps = []
    while len(views):  # each game ends in NO_MOVE, a won game too
        actions = expert.act_batch(views)
        steps.append((views, actions))
        views = views.afterstates(actions).sample(expert.rng)[actions != NO_MOVE]
    seen, actions = Views.of(views for views, _ in steps), np.concatenate([a for _, a in steps])

    # A deal is worth the average of its outcomes, whether or not the expert chose it.
    deals, _ = expert.expect(seen.afterstates(np.where(seen.can_deal, DEAL, NO_MOVE)))
    # A position is worth its lambda-return. Averaging each move's outcomes takes the luck out.
    (values, _), (expected, _) = expert.judge(seen), expert.expect(seen.afterstates(actions))
    returns, discounts = expert.score(seen), expert.discounts(seen, actions)
    surprises, end = np.zeros(settings.games), len(seen)
    for views, actions in reversed(steps):
        rows, end = np.arange(end - len(views), end), end - len(views)
        onward = discounts[rows] * (expected[rows] + settings.td_lambda * surprises[views.ids])
        returns[rows] = np.where(actions == NO_MOVE, returns[rows], onward)
        surprises[views.ids] = returns[rows] - values[rows]
    targets = np.c_[returns, deals].clip(0, 1).astype(np.float32)
    return seen.observations("rich"), targets, seen.won.sum() / settings.games


def train(settings: Settings) -> Expert:
    torch.manual_seed(settings.seed)
    network = ValueNetwork(settings.width)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    expert = Expert(network, settings)
    memory: deque[tuple[ndarray, ndarray, float]] = deque(maxlen=settings.memory)
    for iteration in range(settings.iterations):
        memory.append(self_play(expert, settings))
        observations, targets, win_rates = zip(*memory, strict=True)
        inputs, wanted = np.concatenate(observations), torch.from_numpy(np.concatenate(targets))

        left = 1 - iteration / settings.iterations
        optimizer.param_groups[0]["lr"] = settings.learning_rate * left
        for rows in expert.rng.integers(len(inputs), size=(settings.updates, settings.batch)):
            logits = network(inputs[rows])
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, wanted[rows]).backward()
            optimizer.step()

        if (iteration + 1) % settings.memory == 0:
            games, seconds = (iteration + 1) * settings.games, time.process_time()
            print(f"{games:>7,} games, {seconds:3.0f} CPU seconds: wins {np.mean(win_rates):.1%}")
    return expert


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for setting in fields(Settings):
        flag, default = f"--{setting.name.replace('_', '-')}", setting.default
        parser.add_argument(flag, type=type(default), default=default, help=f"default: {default}")
    settings = Settings(**vars(parser.parse_args()))
    torch.set_num_threads(1)  # the network is too small to gain from more
    expert = train(settings)
    print(evaluate({"expert": expert}, range(settings.held_out), settings.rules, budget=None))
