"""What the foresight network works out from an observation, against the view itself."""

from itertools import pairwise

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_env import Deal, Game, is_red, rank
from easthaven_training.ppo.network import LAYOUT, ForesightNetwork, Rows, run_feet


def builds_on(card, parent):
    return rank(card) + 1 == rank(parent) and is_red(card) != is_red(parent)


def test_a_cards_kin_are_those_that_it_builds_on_and_that_build_on_it():
    network = ForesightNetwork(2)
    for card in range(52):
        parents = [other + 1 for other in range(52) if builds_on(card, other)]
        children = [other + 1 for other in range(52) if builds_on(other, card)]
        assert network.parents[card + 1].tolist() == (parents or [0, 0])
        assert network.offspring[card + 1].tolist() == (children or [0, 0])


@settings(max_examples=30)
@given(st.integers(10_000, 20_000), st.integers(0, 80))
def test_each_card_finds_the_foot_of_its_run(number, steps):
    game, rng = Game(Deal.numbered(number)), np.random.default_rng(number)
    while len(game.actions) < steps and not game.over:
        game.play(int(rng.choice(game.view().legal_actions())))
    expected = list(range(53))
    for column in game.view().columns:
        for beneath, card in pairwise(column):
            if builds_on(card, beneath):
                expected[card + 1] = expected[beneath + 1]
    cards, _, _ = LAYOUT.rows(torch.tensor(game.view().observation("rich"))[None])
    assert run_feet(Rows(cards))[0].tolist() == expected
