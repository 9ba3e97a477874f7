import copy
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import ALL_RULES, NaiveGame
from playouts import EASY_DEAL, eager_choice, hurried, playout

from easthaven_env import Deal, Game, View

deals = st.one_of(st.integers(10_000, 99_999).map(Deal.numbered), st.just(EASY_DEAL))
any_rules = st.sampled_from(ALL_RULES)
seeds = st.integers(0, 2**32)


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
@settings(max_examples=15)
@given(deals, seeds)
def test_it_plays_as_the_naive_rules_do(rules, deal, seed):
    naive = NaiveGame(deal.cards, rules)
    for game in playout(deal, rules, seed):
        if game.actions:
            naive.play(game.actions[-1])
        view = game.view()
        assert game.legal_actions() == naive.legal_actions()
        assert view.columns == tuple(map(tuple, naive.up))
        assert view.face_down == tuple(map(len, naive.down))
        assert view.foundations == tuple(map(len, naive.home))
        assert list(view.unseen) == sorted(sum(naive.down, naive.stock))
        assert (view.stock, view.rounds_left) == (len(naive.stock), -(-len(naive.stock) // 7))
        assert (game.won, game.over) == (naive.won, not naive.legal_actions())
        assert len(view.unseen) + sum(map(len, view.columns)) + sum(view.foundations) == 52


@given(deals, any_rules, seeds)
def test_undo_restores_everything(deal, rules, seed):
    seen = [
        (game, game.view().observation("rich").tobytes()) for game in playout(deal, rules, seed)
    ]
    for game, observation in seen[-2::-1]:
        game.undo()
        assert game.view().observation("rich").tobytes() == observation
    game = seen[0][0]
    assert game.view() == Game(deal, rules).view()
    with pytest.raises(ValueError, match="no action to undo"):
        game.undo()


@pytest.mark.parametrize(
    "duplicate", [Game.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_is_independent_and_can_undo(duplicate):
    game = Game(Deal.numbered(10_000))
    start = game.view()
    game.play(416)
    twin = duplicate(game)
    twin.undo()
    assert (twin.view(), game.actions) == (start, (416,))
    twin.play(416)
    assert twin.view() == game.view()


@pytest.mark.parametrize("action", [-1, 417, 2**70, 1.0, 416.5, "416", None, True, [416], 51 * 8])
def test_a_bad_action_raises_and_changes_nothing(action):
    game = Game(EASY_DEAL)
    before = game.view()
    with pytest.raises((ValueError, TypeError), match="action"):
        game.play(action)
    assert (game.view(), game.actions) == (before, ())


def test_a_won_game_has_no_legal_action_even_with_take_backs():
    game = Game(EASY_DEAL, "takeback")
    while not game.over:
        game.play(hurried(game.view().action_mask()))
    assert game.won
    assert len(game.actions) == 52 + 5


@given(deals, any_rules, seeds)
@settings(max_examples=30)
def test_each_move_is_described_as_it_turns_out(deal, rules, seed):
    for game in playout(deal, rules, seed, steps=60):
        view = game.view()
        assert [move.action for move in view.moves()] == view.legal_actions()
        assert np.flatnonzero(view.action_mask()).tolist() == view.legal_actions()
        for move in view.moves():
            game.play(move.action)
            after = game.view()
            game.undo()
            assert move.turns_card == (sum(after.face_down) < sum(view.face_down))
            assert move.empties_column == (
                move.source is not None and not after.columns[move.source]
            )
            assert move.to_foundation == (sum(after.foundations) > sum(view.foundations))
            assert (move.key == after.key) == (after.unseen == view.unseen)
            if move.source is not None:
                assert move.card in view.columns[move.source]
            if move.target is not None:
                assert move.card in after.columns[move.target]
                assert move.covers == (view.columns[move.target] or [None])[-1]
            if move.uncovers is not None:
                assert after.columns[move.source][-1] == move.uncovers


@given(deals, any_rules, seeds, st.integers(0, 80))
def test_a_sampled_game_looks_the_same_and_plays_on_soundly(deal, rules, seed, steps):
    *_, game = playout(deal, rules, seed, steps)
    view = game.view()
    sample = view.sample_game(np.random.default_rng(seed))
    assert sample.view() == view
    assert pickle.dumps(sample.view()) == pickle.dumps(view)
    rng = random.Random(seed)
    for _ in range(40):
        if not sample.over:
            sample.play(eager_choice(sample.legal_actions(), rng))
    now = sample.view()
    home = [13 * suit + rank for suit in range(4) for rank in range(now.foundations[suit])]
    assert sorted([*now.unseen, *sum(now.columns, ()), *home]) == list(range(52))


def test_sampling_puts_every_unseen_card_everywhere_equally_often():
    view, rng = Game(Deal.numbered(10_000)).view(), np.random.default_rng(0)
    cards = np.array([view.sample_game(rng).deal.cards for _ in range(2250)])
    for slot in (0, 19, 21, 51):
        counts = np.bincount(cards[:, slot], minlength=52)[list(view.unseen)]
        assert ((counts - 50) ** 2 / 50).sum() < 80  # chi-squared, 44 degrees of freedom


def test_a_view_is_immutable_and_keeps_no_deal():
    game = Game(Deal.numbered(10_000))
    view = game.view()
    columns = view.columns
    with pytest.raises(AttributeError):
        view.columns = ()
    view.legal_actions().clear()
    view.action_mask()[:] = 0
    game.play(416)
    assert (view.columns, view.stock) == (columns, 31)
    assert 416 in view.legal_actions()
    assert not any(isinstance(value, Deal | Game) for value in vars(view).values())
    with pytest.raises(TypeError, match="comes from Game"):
        View(np.zeros(80, np.int8), game.rules)
