"""What `effort=high` gains on `normal`, and in which rounds and decisions.

Both play the same deals, and the luck is taken out of their results. That gain is noisy, so it is
also worked out another way. At each of `high`'s decisions, `normal` is asked for its line too.
Where they differ, both are rolled out to the end, on imagined deals that neither has met.
"""

import time

import numpy as np
from figures import Table, points
from tqdm import tqdm

from easthaven_agents import Engine
from easthaven_agents.engine import afterstate_of
from easthaven_agents.planner import EFFORTS
from easthaven_env import DEAL, Deal, Game, Games, Rules
from easthaven_env.kernels import ROUNDS, Array
from easthaven_evaluation.luck import adjusted_mean, luck_along, opening_luck, without_luck
from easthaven_evaluation.runs import open_player
from easthaven_evaluation.statistics import mean_interval

DEALS = {"standard": range(500), "kings": range(200)}
ROLLOUTS = 64
SHARE = 25  # deals, between two moves of the progress bar


def play(agent: str, deals: range, rules: Rules) -> tuple[list[list[int]], float]:
    """Each game's actions, and the CPU seconds of a game."""
    lines: list[list[int]] = []
    with open_player(agent, rules) as player:
        began = time.process_time()
        for first in tqdm(range(0, len(deals), SHARE), agent, unit_scale=SHARE, unit="deal"):
            share = deals[first : first + SHARE]
            lines += [line for _, line in player.play(share, "on deal", share)]
    return lines, (time.process_time() - began) / len(deals)


def results(engine: Engine, deals: range, lines: list[list[int]]) -> tuple[Array, Array]:
    """Each game's result, and the same with the luck taken out."""
    games = Games(deals, engine.rules)
    luck = opening_luck(engine, games.views()) + luck_along(engine, games, lines).sum(axis=1)
    won = games.won.astype(float)
    return won, without_luck(won, luck)


def gains(engine: Engine, game: Game, actions: list[int]) -> Array:
    """Of a game's lines on `normal`'s, by rounds left and by whether `normal` would deal."""
    found, view, first = np.zeros((ROUNDS + 1, 2)), game.view(), 0
    for played, action in enumerate(actions, 1):
        game.play(action)
        if game.view().unseen == view.unseen:
            continue
        lines = actions[first:played], engine.best_line(view)
        if afterstate_of(view, lines[0]) != afterstate_of(view, lines[1]):
            own, normal = (engine.roll_out(view, line, ROLLOUTS, ROUNDS, seed=1) for line in lines)
            found[view.rounds_left, int(DEAL in lines[1])] += (own - normal).mean()
        view, first = game.view(), played
    return found


def table(name: str) -> Table:
    engine, deals = Engine(name), DEALS[name]
    lines, seconds = play("planner:effort=high", deals, engine.rules)
    both = lines, play("planner", deals, engine.rules)[0]
    played = adjusted_mean(*(results(engine, deals, each)[1][np.newaxis] for each in both))
    games = (Game(Deal.numbered(deal), name) for deal in tqdm(deals, "rollouts", unit="deal"))
    found = np.array([gains(engine, *each) for each in zip(games, lines, strict=True)])

    def cell(part: Array) -> str:
        by_game = part.reshape(len(deals), -1).sum(axis=1)
        return points(by_game.mean(), mean_interval(by_game)) if by_game.any() else ""

    def row(title: str, part: Array) -> list[str]:
        return [title, cell(part[..., 0]), cell(part[..., 1]), cell(part)]

    cells = [[f"`{name}`", "where `normal` turns a card", "where it deals", "both"]]
    cells += [row(f"rounds left: {left}", found[:, left]) for left in range(ROUNDS, -1, -1)]
    cells += [row("all rounds", found), ["the games as played", "", "", points(*played)]]
    method = (
        f"These are points a game, on deals 0 to {deals[-1]}, with {ROLLOUTS} rollouts of each "
        f"line. A game at an effort of {EFFORTS['high']:,} took {seconds:.1f} seconds."
    )
    return Table(method, cells)
