"""Chance in batches: afterstates are held to real play, and imagined cards to even odds."""

import math
import random

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import ALL_RULES
from playouts import EASY_DEAL, eager_choice
from scipy.stats import chisquare

from easthaven_env import DEAL, UNDO, Deal, Game, Games, Verdict, View, Views, solve

RNG = np.random.default_rng


def new_cards(before, after):
    shown = [pile[-1] for pile in after.columns if pile and pile[-1] in before.unseen]
    return shown + [-1] * (7 - len(shown))


def assert_alike(views, others):
    assert list(views) == list(others)
    for name in "steps", "idle_steps", "seeds", "won":
        assert getattr(views, name).tolist() == getattr(others, name).tolist()
    assert np.array_equal(*(each.action_masks(avoid_repeats=True) for each in (views, others)))


def after_moves(deal, steps, seed=0, **options):
    games, rng = Games([deal], **options), random.Random(seed)
    for _ in range(steps):
        games.play([eager_choice(games.views()[0].legal_actions() or [-1], rng)])
    return games


def opening_with_a_turn():
    views = Games([10_000]).views()
    return views, views.moves().action[views.moves().turns_card][:1]


@settings(max_examples=20)
@given(st.integers(0, 10**9), st.sampled_from(ALL_RULES), st.integers(0, 2**32))
def test_an_afterstate_with_the_real_cards_is_real_play(number, rules, seed):
    games, rng = Games([EASY_DEAL, number], rules, undos=2), random.Random(seed)
    for step in range(90):
        views = games.views()
        moves = views.moves()
        if step % 6 == 0:
            after, played = views[moves.game].afterstates(moves.action), games[moves.game]
            played.play(moves.action)
            pairs = zip(views[moves.game], played.views(), strict=True)
            cards = np.array([new_cards(*pair) for pair in pairs], int).reshape(-1, 7)
            assert after.cards_due.tolist() == (cards >= 0).sum(axis=1).tolist()
            assert_alike(after.reveal(cards), played.views())
            assert_alike(after[::2].reveal(cards[::2]), played.views()[::2])
        actions = [eager_choice(view.legal_actions() or [-1], rng) for view in views]
        games.play(np.where(views.can_undo & (step % 25 == 24), UNDO, actions))


@settings(max_examples=20)
@given(st.integers(0, 10**9), st.integers(0, 80), st.integers(1, 80))
def test_outcomes_are_all_of_them_or_a_sample_and_each_could_happen(number, steps, most):
    views = after_moves(number, steps).views()
    moves = views.moves()
    after = views[moves.game].afterstates(moves.action)
    outcomes, rows, weights = after.outcomes(most, RNG(0))
    assert np.bincount(rows, weights) == pytest.approx(np.ones(len(after)))
    for row, due in enumerate(after.cards_due):
        own, ways = outcomes[rows == row], math.perm(len(views[0].unseen), due)
        assert len(own) == min(ways, most) and (ways > most or len(set(own)) == ways)
    cards = np.array([new_cards(views[0], view) for view in outcomes], int).reshape(-1, 7)
    assert_alike(after[rows].reveal(cards), outcomes)


@pytest.mark.parametrize("draw", ["sample", "outcomes", "games"])
def test_imagined_cards_are_uniform(draw):
    views, count = Games([10_000]).views(), 4000
    if draw == "sample":
        outcomes = views[[0] * count].afterstates([DEAL] * count).sample(RNG(1))
    elif draw == "outcomes":
        outcomes = views[[0] * 400].afterstates([DEAL] * 400).outcomes(10, RNG(1))[0]
    else:
        (games := views.sample_games(count, RNG(1))).play([DEAL] * count)
        outcomes = games.views()
    places = np.searchsorted(views[0].unseen, [new_cards(views[0], view) for view in outcomes])
    for column in *places.T, (places[:, 0] - places[:, 6]) % 45 - 1:
        assert chisquare(np.bincount(column)).pvalue > 0.001 and column.max() >= 43


def test_nothing_that_is_imagined_depends_on_the_real_cards():
    cards = Deal.numbered(10_000).cards
    found = []
    for deal in Deal(cards), Deal(cards[:21] + cards[:20:-1]):
        views = Games([deal]).views()
        games = views.sample_games(3, RNG(0))
        games.play([DEAL] * 3)
        found.append([*views.afterstates([DEAL]).outcomes(5, RNG(0))[0], *games.views()])
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("cards", "message"),
    [
        ([0, 1, 2], r"shape \(1, 7\)"),
        ([[-1] * 7], "must hold 7 cards"),
        ([[52, 1, 2, 3, 4, 5, 6]], "must hold 7 cards"),
        ([[0.5] * 7], "whole numbers"),
        ("doubled", "shows twice"),
        ("seen", "has been seen already"),
    ],
)
def test_impossible_cards_are_refused(cards, message):
    views = Games([10_000]).views()
    unseen, seen = views[0].unseen, views[0].columns[0][0]
    named = {"doubled": [[*unseen[:6], unseen[0]]], "seen": [[*unseen[:6], seen]]}
    with pytest.raises((ValueError, TypeError), match=message):
        views.afterstates([DEAL]).reveal(named[cards] if isinstance(cards, str) else cards)


def test_other_bad_arguments_are_refused():
    views, turn = opening_with_a_turn()
    with pytest.raises(ValueError, match="must hold 1 card from"):
        views.afterstates(turn).reveal([views[0].unseen[:7]])
    with pytest.raises(ValueError, match="not legal in game 0"):
        views.afterstates([0])
    with pytest.raises(ValueError, match=r"shape \(1,\)"):
        views.afterstates([DEAL, DEAL])
    with pytest.raises(ValueError, match="number of outcomes must be from 0 to"):
        views.afterstates([DEAL]).outcomes(10**12)
    with pytest.raises(TypeError, match="rng must be a numpy Generator"):
        views.afterstates([DEAL]).sample(7)
    with pytest.raises(ValueError, match="kings and standard"):
        Views.of([views, Games([1], "kings").views()])
    with pytest.raises(TypeError, match="joins View and Views"):
        Views.of([Games([1])])


def test_imagined_games_come_row_by_row_and_remember_what_was_met():
    views = Views.of([after_moves(number, 25).views() for number in range(10_000, 10_006)])
    imagined = views.sample_games(3, RNG(0)).views()
    assert list(imagined) == [view for view in views for _ in range(3)]
    masks = views.action_masks(avoid_repeats=True)
    assert (masks != views.action_masks()).any()
    assert np.array_equal(imagined.action_masks(avoid_repeats=True), masks.repeat(3, axis=0))


def test_joined_games_play_on_as_their_parts_do():
    singles, parts, rng = [], [], random.Random(0)
    for number, options in (10_001, {}), (10_002, {"undos": 2}), (10_003, {"restarts": 1}):
        singles.append(game := Game(Deal.numbered(number), **options))
        parts.append(games := Games([number], **options))
        for _ in range(8):
            game.play(action := eager_choice(game.view().legal_actions(), rng))
            games.play([action])
    joined = Games.of([*singles, *parts])
    for _ in range(40):
        assert_alike(joined.views(), Views.of([part.views() for part in parts * 2]))
        masks = joined.views().action_masks()[:3]
        actions = [rng.choice(np.flatnonzero(mask).tolist() or [-1]) for mask in masks]
        joined.play(actions * 2)
        for part, action in zip(parts, actions, strict=True):
            part.play([action])
    assert len(singles[0].actions) == 8


@pytest.mark.filterwarnings("error")
def test_a_game_of_a_batch_can_be_solved_and_leaves_the_batch_alone():
    games = Games([7, EASY_DEAL])
    games.play([-1, DEAL])
    game = games.game(-1)
    assert (game.view(), game.deal, game.actions) == (games.views()[1], EASY_DEAL, ())
    assert solve(game).verdict == Verdict.SOLVED
    game.play(DEAL)
    assert games.views().steps.tolist() == [0, 1]
    with pytest.raises(UserWarning, match="do not replay"):
        Game(games.views().sample_games(1, RNG(0)).game(1).deal)


def test_an_environments_views_have_its_masks():
    options = {"avoid_repeats": True, "auto_foundation": True}
    envs, rng = gymnasium.make_vec("Easthaven-v0", 8, rules="takeback", **options), RNG(0)
    observations, info = envs.reset(seed=0)
    for _ in range(150):
        views = envs.unwrapped.views()
        assert np.array_equal(views.observations(), observations)
        assert np.array_equal(views.action_masks(**options), info["action_mask"])
        actions = (info["action_mask"] * rng.random((8, 417))).argmax(axis=1)
        observations, *_, info = envs.step(actions)


def test_an_episode_from_a_position_shuffles_the_unknown_cards():
    game = Game(Deal.numbered(10_000), restarts=1)
    for action in DEAL, DEAL, "restart", DEAL:
        game.play(action)
    view, env, dealt = game.view(), gymnasium.make("Easthaven-v0"), []
    for seed in 0, 0, 1:
        observation, _ = env.reset(seed=seed, options={"position": view})
        assert np.array_equal(observation, view.observation())
        dealt.append([env.step(DEAL)[0].tolist() for _ in range(2)])
    assert dealt[0] == dealt[1] and dealt[0][0] == dealt[2][0] and dealt[0][1] != dealt[2][1]


def test_a_pool_of_starts_is_drawn_from_and_survives_a_spec():
    starts = [after_moves(number, 5).views()[0] for number in range(10_000, 10_003)]
    spec = gymnasium.make("Easthaven-v0", starts=starts).spec
    env = gymnasium.make(type(spec).from_json(spec.to_json()))
    assert {env.reset(seed=seed) and env.unwrapped.view() for seed in range(30)} == {*starts}
    envs = gymnasium.make_vec("Easthaven-v0", 30, starts=starts, max_episode_steps=1)
    envs.reset(seed=0)
    for _ in range(2):
        envs.step([DEAL] * 30)
    assert set(envs.views()) == {*starts}
    envs.reset(options={"starts": starts[:1]})
    assert set(envs.views()) == {starts[0]}
    envs.reset(options={"position": starts * 10})
    assert list(envs.views()) == starts * 10


def test_a_start_must_fit_the_environment():
    env, view = gymnasium.make("Easthaven-v0"), Game(EASY_DEAL, "kings").view()
    won = View.from_cards([[]] * 7, [0] * 7, [13] * 4)
    for options, message in (
        ({"position": view}, "has the rules kings, and the environment standard"),
        ({"position": won}, "is won"),
        ({"position": won, "deal": 1}, "not several"),
        ({"starts": []}, "number of starts"),
    ):
        with pytest.raises(ValueError, match=message):
            env.reset(options=options)
