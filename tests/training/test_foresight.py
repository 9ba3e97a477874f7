"""What the foresight network works out from an observation, against the view itself."""

from itertools import pairwise

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_agents import make_agent
from easthaven_env import Deal, Game, is_red, rank, suit
from easthaven_training.ppo.inputs import Rows
from easthaven_training.ppo.network import LAYOUT, ForesightNetwork, run_feet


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


def plain_facts(view, move):
    """The twelve facts of a move, from lists of cards."""
    columns = [list(column) for column in view.columns]
    tops = [column[-1] for column in columns if column]
    spaces = sum(
        not column and not down for column, down in zip(columns, view.face_down, strict=True)
    )
    if move.deals:
        return [0, 0, 0, 0, 0, spaces, spaces > 0, 0, 0, True, 0, 0]
    card, place = divmod(move.action, 8)
    (source,) = [column for column in columns if card in column]
    left, goes_home = source[: source.index(card)], place == 7
    landing = [] if goes_home else columns[place][-1:]
    spaces -= not goes_home and not landing

    def is_stuck(each):
        above = source[source.index(each) + 1 :][:1]
        is_due = view.foundations[suit(each)] == rank(each) - 1
        can_go_home = is_due and not any(builds_on(child, each) for child in above)
        return not can_go_home and not any(
            builds_on(each, top) for top in tops if top not in source
        )

    breaks = [upper for lower, upper in pairwise(left) if not builds_on(upper, lower)]
    stuck = sum(map(is_stuck, breaks))
    foot = (breaks[-1:] or left[:1] or [None])[0]  # of the run that the move uncovers
    parents = [] if foot is None else [each for each in range(52) if builds_on(foot, each)]
    return [
        stuck,
        len(breaks),
        bool(left) and stuck <= spaces,
        bool(left) and stuck < spaces,
        bool(left) and not stuck,
        spaces,
        spaces > 0,
        sum(parent in tops and parent not in landing for parent in parents),
        source[-1] in parents and not goes_home,
        not breaks,
        rank(card) == 13,
        foot is not None and rank(foot) == 13,
    ]


def test_the_twelve_facts_of_each_move_are_what_the_cards_say():
    network, met = ForesightNetwork(2), []
    for number in range(10_000, 10_012):
        game = Game(Deal.numbered(number), ["standard", "kings"][number % 2])
        player = make_agent("heuristic:slip=0.2", game.rules)
        player.reset(number)
        while not game.over and (action := player.act(view := game.view())) is not None:
            cards, columns, _ = LAYOUT.rows(torch.tensor(view.observation("rich"))[None])
            rows, moves = (Rows(cards), Rows(columns)), view.moves()
            actions = torch.tensor([move.action for move in moves])
            facts = network._describe(*rows, network._locate(*rows, 0 * actions, actions))[-1]
            assert facts.tolist() == [plain_facts(view, move) for move in moves]
            met += facts.tolist()
            game.play(action)
    assert np.ptp(met, axis=0).all(), "each fact must have varied"
