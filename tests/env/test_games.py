"""`Games`, `Views` and `Moves`, held to `Game`, `View` and `Move`."""

import copy
import pickle
import random
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import ALL_RULES
from playouts import EASY_DEAL, eager_choice

from easthaven_env import Deal, Game, Games, Move, losing_move
from easthaven_env.batches import states

DEALS = range(10_000, 10_004)


def check_alike(games, singles, met):
    views = games.views()
    moves = views.moves()
    assert list(views) == [game.view() for game in singles]
    assert games.won.tolist() == [game.won for game in singles]
    assert games.over.tolist() == [game.over for game in singles]
    assert views.steps.tolist() == [len(game.actions) for game in singles]
    expected = [(row, move) for row, view in enumerate(views) for move in view.moves()]
    assert moves.game.tolist() == [row for row, _ in expected]
    assert moves.repeats.tolist() == [move.key in met[row] for row, move in expected]
    for name in *Move._fields, "deals", "to_foundation":
        values = [getattr(move, name) for _, move in expected]
        assert getattr(moves, name).tolist() == [-1 if each is None else each for each in values]
    for row, view in enumerate(views):
        assert (views.action_masks()[row] == view.action_mask()).all()
        assert (views.observations("rich")[row] == view.observation("rich")).all()
        assert views.safe_actions()[row] == (
            -1 if view.safe_action() is None else view.safe_action()
        )
        assert views.can_deal[row] == (416 in view.legal_actions())
        for name in "face_down", "foundations", "stock", "rounds_left", "won":
            assert np.array_equal(getattr(views, name)[row], getattr(view, name))


@settings(max_examples=25)
@given(st.integers(0, 10**12), st.sampled_from(ALL_RULES), st.integers(0, 2**32))
def test_a_batch_is_its_games_one_by_one(number, rules, seed):
    deals, rng = [EASY_DEAL, Deal.numbered(number)], random.Random(seed)
    games, singles = Games([EASY_DEAL, number], rules), [Game(deal, rules) for deal in deals]
    met = [{game.view().key} for game in singles]
    for step in range(120):
        if step % 8 == 0:
            check_alike(games, singles, met)
        if step == 60:  # branch
            games, singles = games[[0, 1, 1]], [*singles, singles[1].copy()]
            met.append(set(met[1]))
        idle = [game.over or rng.random() < 0.1 for game in singles]
        actions = [
            -1 if waits else eager_choice(game.legal_actions(), rng)
            for game, waits in zip(singles, idle, strict=True)
        ]
        games.play(actions)
        for game, action, keys in zip(singles, actions, met, strict=True):
            if action >= 0:
                game.play(action)
                keys.add(game.view().key)


def test_a_long_history_is_kept_whole():
    games, met, longest = Games(DEALS, "loose"), {}, 0
    for _ in range(150):
        views = games.views()
        trails = [met.setdefault((row, view.unseen), set()) for row, view in enumerate(views)]
        for keys, view in zip(trails, views, strict=True):
            keys.add(view.key)
        moves, longest = views.moves(), max(longest, *map(len, trails))
        expected = [key in trails[row] for row, key in zip(moves.game, moves.key, strict=True)]
        assert moves.repeats.tolist() == expected
        games.play(moves.best(moves.random() - moves.deals))
    assert longest > 32


def test_best_takes_the_first_of_the_highest_and_passes_over_repeats():
    games = Games([EASY_DEAL] * 2, "takeback")
    games.play([416] * 2)
    while not (moves := games.views().moves()).repeats.any():
        games.play(moves.best(moves.random() - moves.deals))
    repeat = moves.action[moves.repeats][0]
    only_repeats = np.where(moves.repeats, 1, -np.inf)
    assert moves.best(only_repeats).tolist() == [-1, -1]
    assert moves.best(only_repeats, repeats=True).tolist() == [repeat, repeat]
    assert moves.best(np.zeros(len(moves)))[0] == moves.action[~moves.repeats][0]


@pytest.mark.parametrize(
    ("actions", "error", "cause"),
    [
        ([416, 416, 416, 0], ValueError, "action 0 is not legal in game 3"),
        ([416, -2, 416, 416], ValueError, "action -2 is not legal in game 1"),
        ([416, 2**16 + 416, 416, 416], ValueError, "not legal in game 1"),
        (np.array([416, 2**64 - 1, 416, 416], np.uint64), ValueError, "not legal in game 1"),
        ([416] * 3, ValueError, r"shape \(4,\)"),
        (416, ValueError, r"shape \(4,\)"),
        ([[416]] * 4, ValueError, r"shape \(4,\)"),
        ([416.0] * 4, TypeError, "whole numbers"),
        ([True] * 4, TypeError, "whole numbers"),
        ([416, None, 416, 416], TypeError, "whole numbers"),
        ([416, [416], 416, 416], TypeError, "whole numbers"),
    ],
)
def test_wrong_actions_change_nothing(actions, error, cause):
    games = Games(DEALS)
    with pytest.raises(error, match=cause):
        games.play(actions)
    assert list(games.views()) == list(Games(DEALS).views())


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda _: Games(5), TypeError, "a collection"),
        (lambda _: Games([-1]), ValueError, "at least 0"),
        (lambda _: Games(range(10**12)), ValueError, "to 1,000,000 deals"),
        (lambda games: games[4], IndexError, "out of bounds"),
        (lambda games: games[[True, False]], IndexError, "boolean index"),
        (lambda games: games[[0.5]], TypeError, "indexed by"),
        (lambda games: games.views()[[[0]]], TypeError, "indexed by"),
        (lambda games: games.views().observations("full"), ValueError, "unknown observation"),
        (lambda games: games.views().moves().best([1, 2]), ValueError, "one for each move"),
        (lambda games: (m := games.views().moves()).best(m.card * np.nan), ValueError, "NaN"),
        (lambda games: (m := games.views().moves()).best(m.card.astype(str)), TypeError, "numbers"),
        (lambda games: games.views().moves().card.fill(0), ValueError, "read-only"),
        (lambda games: games.views()[0].sample_games(2, 0), TypeError, "Generator"),
    ],
)
def test_other_wrong_arguments_are_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call(Games(DEALS))


def test_an_empty_batch_works():
    games = Games(DEALS)[[]]
    games.play([])
    moves = games.views().moves()
    assert len(moves) == len(moves.best(moves.splits_run)) == len(games.over) == len(Games([])) == 0


def test_views_hold_no_hidden_card_and_stand_still():
    cards = Deal.numbered(10_000).cards
    games, twins = Games([Deal(cards)]), Games([Deal(cards[:21] + cards[:20:-1])])
    views, other = games.views(), twins.views()
    for name in states.STATE.names:
        assert np.array_equal(views._states[name], other._states[name])
    assert all(getattr(held, "base", None) is None for held in vars(views).values())
    assert not any(isinstance(held, Games) for held in vars(views).values())
    games.play([416])
    assert views.stock.tolist() == pickle.loads(pickle.dumps(views)).stock.tolist() == [31]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_goes_on_alike_and_apart(clone):
    games = Games(DEALS)
    twin = clone(games)
    games.play([416] * 4)
    assert twin.views().steps.tolist() == [0] * 4
    twin.play([416] * 4)
    assert list(twin.views()) == list(games.views())


def test_random_numbers_are_uniform_and_belong_to_a_game_and_its_step():
    games = Games(range(10_000, 12_000))
    first, other_stream = games.views().random(), games.views().random(1)
    assert games[::-3].views().random().tolist() == first[::-3].tolist()
    games.play(np.full(2000, 416))
    streams = [
        first,
        other_stream,
        games.views().random(),
        Games(range(10_000, 12_000), seed=1).views().random(),
    ]
    assert np.abs(np.corrcoef(streams) - np.eye(4)).max() < 0.08
    assert np.histogram(first, 4, (0, 1))[0].min() > 440


def test_sampled_games_look_alike_and_differ_in_their_unseen_cards():
    game = Game(Deal.numbered(10_000), "kings")
    game.play(416)
    games = game.view().sample_games(300, np.random.default_rng(0))
    assert set(games.views()) == {game.view()} and len(set(games.views().seeds)) == 300
    games.play([416] * 300)
    assert {view.columns[0][-1] for view in games.views()} == set(game.view().unseen)


@pytest.mark.filterwarnings("error")
def test_a_sampled_games_deal_replays_or_says_that_it_does_not():
    game, rng = Game(Deal.numbered(10_000)), np.random.default_rng(0)
    assert Game(game.view().sample_game(rng).deal).view() == game.view()
    game.play(416)
    deal = game.view().sample_game(rng).deal
    for start in Game, lambda deal: Games([deal]), lambda deal: losing_move(deal, "standard", []):
        with pytest.raises(UserWarning, match="do not replay"):
            start(deal)


def test_a_second_thread_gets_an_error(monkeypatch):
    games, errors, play_actions = Games(DEALS), [], states.play_actions

    def intrude():
        with pytest.raises(RuntimeError, match="two threads") as refusal:
            games.play([416] * 4)
        errors.append(refusal)

    def interrupted(*arguments):
        (thread := threading.Thread(target=intrude)).start()
        thread.join()
        return play_actions(*arguments)

    monkeypatch.setattr(states, "play_actions", interrupted)
    games.play([416] * 4)
    assert len(errors) == 1 and games.views().steps.tolist() == [1] * 4
