"""Undos and restarts: in games, batches and EasthavenRetry-v0."""

import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from naive import ALL_RULES, NaiveGame
from playouts import EASY_DEAL, eager_choice

from easthaven_env import DEAL, RESTART, UNDO, Deal, Game, Games, View, split_observation

DEAL_10000 = Deal.numbered(10_000)
RNG = np.random.default_rng


class NaiveRetries:
    """Second chances once more, by copies of a game of lists, with full memory."""

    def __init__(self, deal, rules, undos, restarts):
        self.game, self.left = NaiveGame(deal.cards, rules), {UNDO: undos, RESTART: restarts}
        self.starts, self.seen = [copy.deepcopy(self.game)], set()

    def hidden(self):
        """Laid out as `known` is."""
        down = [card for pile in self.game.down for card in [*pile[::-1], None, None][:2]]
        return down + self.game.stock + [None] * (31 - len(self.game.stock))

    def known(self):
        return [1 + card if card in self.seen else 0 for card in self.hidden()]

    def legal_actions(self):
        back = [UNDO] * (len(self.starts) > 1) + [RESTART]
        return self.game.legal_actions() + [a for a in back if self.left[a] and not self.game.won]

    def play(self, action):
        if action in self.left:
            self.left[action] -= 1
            del self.starts[-1 if action == UNDO else 1 :]
            self.game = copy.deepcopy(self.starts[-1])
            return
        hidden = {*self.hidden()}
        self.game.play(action)
        if shown := hidden - {*self.hidden()} - {None}:
            self.seen |= shown
            self.starts.append(copy.deepcopy(self.game))


def restless_choice(actions, rng):
    moves, back = [a for a in actions if a < UNDO], [a for a in actions if a >= UNDO]
    return (
        rng.choice(back)
        if back and (not moves or rng.random() < 0.06)
        else eager_choice(moves, rng)
    )


@settings(max_examples=25)
@given(st.integers(0, 10**9), st.sampled_from(ALL_RULES), st.integers(0, 2**32))
def test_a_game_a_batch_and_the_environment_go_back_as_a_game_of_lists_does(number, rules, seed):
    deal, rng = Deal.numbered(number) if number % 4 else EASY_DEAL, random.Random(seed)
    chances = {"undos": rng.randint(0, 6), "restarts": rng.randint(1, 2)}
    naive, game = NaiveRetries(deal, rules, **chances), Game(deal, rules, **chances)
    games = Games([deal], rules, **chances)
    env = gymnasium.make("EasthavenRetry-v0", rules=rules, memory=1, **chances)
    observation, info = env.reset(options={"deal": deal})
    for _ in range(120):
        view, actions, left = game.view(), naive.legal_actions(), [*naive.left.values()]
        assert [list(pile) for pile in view.columns] == naive.game.up
        assert view.known.tolist() == games.views().known[0].tolist() == naive.known()
        assert [view.undos_left, view.restarts_left] == left
        assert view == games.views()[0] == env.unwrapped.view()
        assert observation.tolist() == [*view.observation(), *naive.known(), *left]
        for mask in view.action_mask(), games.views().action_masks()[0], info["action_mask"]:
            assert len(mask) == 419 and np.flatnonzero(mask).tolist() == actions
        assert game.legal_actions() == actions and game.over == games.over[0] == (not actions)
        if not actions:
            break
        action = restless_choice(actions, rng)
        for each, given_action in (naive, action), (game, action), (games, [action]):
            each.play(given_action)
        observation, *_, info = env.step(action)


@settings(max_examples=25)
@given(st.integers(0, 10**9), st.sampled_from([0, 0.5, 1]), st.integers(0, 2**32))
def test_cards_that_never_showed_change_no_view(number, memory, seed):
    options, rng = {"undos": 5, "restarts": 2, "memory": memory}, random.Random(seed)
    game = Game(Deal.numbered(number), **options)
    views = [game.view()]
    while len(views) < 40 and not game.over:
        game.play(restless_choice(game.legal_actions(), rng))
        views.append(game.view())
    never = [*set.intersection(*({*view.unseen} for view in views))]
    swapped = dict(zip(never, rng.sample(never, len(never)), strict=True))
    twin = Game(Deal(swapped.get(card, card) for card in game.deal.cards), **options)
    for action, view in zip(game.actions, views[1:], strict=True):
        twin.play(action)
        assert pickle.dumps(twin.view()) == pickle.dumps(view)
        assert not {card + 1 for card in never} & {*view.known.tolist()}


@pytest.mark.parametrize("memory", [0, 0.3, 1])
def test_memory_is_the_chance_that_a_card_stays_known(memory):
    games = Games(range(10_000, 11_000), undos=1, memory=memory)
    for action in DEAL, UNDO:
        games.play([action] * 1000)
    known = games.views().known
    assert (known[:, 14:21] > 0).mean() == pytest.approx(memory, abs=0.02)
    assert not known[:, :14].any() and not known[:, 21:].any()


def half_known():
    game = Game(DEAL_10000, restarts=1, memory=0.5, seed=2)
    for action in *[DEAL] * 5, RESTART:
        game.play(action)
    return game


def test_whatever_is_imagined_keeps_known_cards_in_place():
    game = half_known()
    view, real = game.view(), np.array(DEAL_10000.cards[21:])
    is_known = view.known[14:] > 0
    assert (
        0 < is_known[:7].sum() < 7 and View.parse(str(view)).known.tolist() == view.known.tolist()
    )
    batch = view.sample_games(20, RNG(0))
    games = [view.sample_game(RNG(0)), *map(batch.game, range(20))]
    stocks = np.array([each.deal.cards[21:] for each in games])
    assert ((stocks == real).all(axis=0) == is_known).all()
    assert all(each.view().known.tolist() == view.known.tolist() for each in games)

    after = Games.of([game]).views().afterstates([DEAL])
    tops = np.array([[pile[-1] for pile in each.columns] for each in after.outcomes(50, RNG(0))[0]])
    assert ((tops == real[:7]).all(axis=0) == is_known[:7]).all()
    cards = tops[:1].copy()
    cards[0, is_known.argmin()] = real[is_known][-1]
    with pytest.raises(ValueError, match="is known to lie elsewhere"):
        after.reveal(cards)
    with pytest.raises(ValueError, match="where another card is known to lie"):
        after.reveal(np.roll(tops[:1], 1))


def test_undo_takes_off_the_last_action_whatever_it_was():
    game = half_known()
    twin = game.copy()
    game.undo()
    assert (game.view().stock, game.view().restarts_left, twin.view().restarts_left) == (0, 1, 0)
    game.play("restart")
    assert game.view() == twin.view()


def test_without_second_chances_nothing_shows_of_them():
    games = Games([10_000], memory=0.5)
    games.play([DEAL])
    views = games.views()
    assert views.action_masks().shape == (1, 417) and views[0].action_mask().shape == (417,)
    assert not (views.known.any() or views.undos_left.any() or views.restarts_left.any())


@pytest.mark.parametrize(
    ("options", "actions", "message"),
    [
        ({}, [DEAL, UNDO], "No undo is left"),
        ({"undos": 1}, [UNDO], "No card has shown yet"),
        ({"undos": 1}, [DEAL, DEAL, UNDO, UNDO], "No undo is left"),
        ({"undos": 1}, [RESTART], "No restart is left"),
    ],
)
def test_a_chance_that_is_not_there_is_refused(options, actions, message):
    game, games = Game(DEAL_10000, **options), Games([DEAL_10000], **options)
    for action in actions[:-1]:
        game.play(action)
        games.play([action])
    with pytest.raises(ValueError, match=message):
        game.play(actions[-1])
    with pytest.raises(ValueError, match=message):
        games.play(actions[-1:])


@pytest.mark.parametrize(
    "options", [{"undos": -1}, {"restarts": 1.5}, {"undos": True}, {"memory": 2}, {"undos": 10**9}]
)
def test_bad_values_are_refused(options):
    for make in (
        lambda: Game(DEAL_10000, **options),
        lambda: Games([1], **options),
        lambda: gymnasium.make_vec("EasthavenRetry-v0", 2, **options),
    ):
        with pytest.raises((ValueError, TypeError), match=f"{next(iter(options))} must be"):
            make()


def test_the_environment_passes_both_checkers():
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    for options in {}, {"undos": 3, "memory": 0.5, "observation": "rich"}:
        check_env(gymnasium.make("EasthavenRetry-v0", **options).unwrapped)
        check_for_sb3(gymnasium.make("EasthavenRetry-v0", **options).unwrapped)


def test_by_default_the_environment_tells_nothing_and_allows_two_restarts():
    env = gymnasium.make("EasthavenRetry-v0", reward="progress")
    first, _ = env.reset(options={"deal": EASY_DEAL})
    rewards = [env.step(action)[1] for action in (7, DEAL)]
    observation, reward, *_ = env.step(RESTART)
    assert observation[:-1].tolist() == first[:-1].tolist() and rewards[0] > 0
    assert split_observation(observation).table["restarts"] == 1
    assert reward == pytest.approx(-sum(rewards))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_environment_is_its_games_one_by_one(mode):
    options = {"undos": 3, "memory": 0.5, "avoid_repeats": True, "auto_foundation": True}
    options |= {"observation": "rich", "max_episode_steps": 60}
    native = gymnasium.make_vec("EasthavenRetry-v0", 4, autoreset_mode=mode, **options)
    plain = gymnasium.make_vec("EasthavenRetry-v0", 4, "sync", {"autoreset_mode": mode}, **options)
    results, rng = [envs.reset(seed=3) for envs in (native, plain)], random.Random(0)
    for _ in range(200):
        (*values, info), (*others, other_info) = results
        masks = info["action_mask"]
        assert all(map(np.array_equal, [*values, masks], [*others, other_info["action_mask"]]))
        assert [view.observation("rich").tolist() for view in native.views()] == values[0][
            :, :-47
        ].tolist()
        actions = [restless_choice(np.flatnonzero(mask).tolist() or [0], rng) for mask in masks]
        results = [envs.step(actions) for envs in (native, plain)]
