import shutil
from pathlib import Path

import numpy as np
import pytest
from one_game import play_game
from playouts import EASY_DEAL, playout

from easthaven_agents import make_agent
from easthaven_agents.planner.agent import PlannerAgent
from easthaven_agents.planner.features import FACTS, MOST_FACTS, SURVEY, list_facts
from easthaven_agents.planner.search import new_tree, static_value
from easthaven_agents.planner.weights import load_weights, save_weights
from easthaven_agents.playing import Ending
from easthaven_agents.shipped import shipped_model
from easthaven_env import Deal, Game, solve
from easthaven_env.rules import PRESETS
from easthaven_env.view import position_of
from easthaven_evaluation import evaluate

SHIPPED = shipped_model("planner", "standard", ".npz")
FIXTURE = Path(__file__).parents[1] / "fixtures/planner-v1.npz"


def facts_of(view):
    facts = np.zeros(MOST_FACTS, np.int16)
    return facts[: list_facts(position_of(view), np.zeros(1, SURVEY)[0], facts)]


def value_of(network, view):
    tree = new_tree(network, 1)
    tree.nodes["position"][0] = position_of(view)
    chance = static_value(tree)
    assert tree.nodes["position"]["key"][0] == view.key, "a static value must not play on the root"
    return chance


@pytest.mark.parametrize("rules", PRESETS)
def test_facts_are_in_range_and_blind_to_the_names_of_suits(rules):
    swapped = [13 * (1, 0, 3, 2)[card // 13] + card % 13 for card in range(52)]
    for deal in EASY_DEAL, Deal.numbered(10_000), Deal.numbered(10_001):
        mirror = Game(Deal(swapped[card] for card in deal.cards), rules)
        for game in playout(deal, rules, seed=0):
            for action in game.actions[len(mirror.actions) :]:
                mirror.play(action if action == 416 else 8 * swapped[action // 8] + action % 8)
            facts = facts_of(game.view())
            assert 0 < facts.min() <= facts.max() < FACTS
            assert sorted(facts) == sorted(facts_of(mirror.view()))


def test_its_confidence_grows_along_an_easy_win():
    network, game = load_weights(SHIPPED)[0], Game(EASY_DEAL)
    at_first = value_of(network, game.view())
    for action in solve(game).actions[:-12]:
        game.play(action)
    assert at_first < value_of(network, game.view()) > 0.95


def test_more_effort_wins_more_and_beats_the_heuristic():
    agents = ["planner:effort=1", "heuristic", "planner"]
    least, heuristic, normal = evaluate(agents, range(10_000, 10_200), budget=None).won.sum(axis=1)
    assert normal > max(least, heuristic) + 10


@pytest.mark.parametrize("number", range(10_000, 10_008))
def test_it_wins_an_endgame_that_can_be_won(number):
    game = Game(Deal.numbered(number))
    line = solve(game).actions
    for action in line:
        if len(game.view().unseen) <= 1:
            break
        game.play(action)
    assert not line or play_game(PlannerAgent(), game) == Ending.WON


def test_high_effort_repeats_and_cannot_tell_hidden_cards_apart():
    cards = Deal.numbered(10_002).cards
    games = Game(Deal(cards)), Game(Deal([*cards[:49], *cards[49:][::-1]]))
    for game in games:
        agent = make_agent("planner:effort=high")
        while game.view().stock > 3:
            game.play(agent.act(game.view()))
    assert games[0].actions == games[1].actions


@pytest.mark.parametrize("effort", [0, -1, 2.5, True, "huge", 10**9])
def test_a_bad_effort_is_refused(effort):
    with pytest.raises(ValueError, match="effort must be low, normal, high or"):
        PlannerAgent(effort=effort)


def test_it_says_when_its_weights_are_for_other_rules():
    with pytest.warns(UserWarning, match="trained for the rules standard, and plays single"):
        PlannerAgent("single").act(Game(EASY_DEAL, "single").view())


def test_weights_of_version_1_still_mean_what_they_did():
    network, card = load_weights(FIXTURE)
    views = [Game(Deal.numbered(number)).view() for number in range(10_000, 10_003)]
    assert [value_of(network, view) for view in views] == pytest.approx(card["glances"], abs=1e-4)


def test_a_run_folder_plays_with_its_own_weights(tmp_path):
    shutil.copy(FIXTURE, tmp_path / "planner.npz")
    agents = [
        f"{tmp_path}:effort=50",
        PlannerAgent(effort=50, weights=FIXTURE),
        "planner:effort=50",
    ]
    results = evaluate(agents, range(10_000, 10_005), budget=None)
    assert list(results[0].steps) == list(results[1].steps) != list(results[2].steps)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:5000] + bytes(100) + content[5100:],
        lambda content: b"not weights",
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "w.npz").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(ValueError, match=r"w\.npz is damaged"):
        PlannerAgent(weights=tmp_path / "w.npz")


def test_another_version_a_pickle_and_a_missing_file_are_refused(tmp_path):
    path = tmp_path / "w.npz"
    with pytest.raises(ValueError, match="there is no file"):
        load_weights(path)
    save_weights(path, load_weights(SHIPPED)[0], {"rules": "standard", "version": 99})
    with pytest.raises(ValueError, match="has version 99"):
        load_weights(path)
    np.savez(path, card=np.array([{}], dtype=object))
    with pytest.raises(ValueError, match="pickle"):
        load_weights(path)
