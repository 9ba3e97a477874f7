import pickle
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest

from easthaven_agents import PolicyAgent, make_agent
from easthaven_agents.playing import play_game
from easthaven_agents.shipped import shipped_model
from easthaven_env import Deal, Game
from easthaven_evaluation import evaluate

SHIPPED = shipped_model("ppo", "standard", ".onnx")
FIXTURE = Path(__file__).parents[1] / "fixtures/training-v1/policy.onnx"
VIEW = Game(Deal.numbered(10_000)).view()


def fussy(observations, masks):
    """Depends on every byte that it is shown."""
    seed = [*observations[0].tolist(), *np.flatnonzero(masks[0]).tolist()]
    return np.random.default_rng(seed).random(masks.shape) - 0.5 * (np.arange(417) == 416)


@pytest.mark.parametrize("rules", ["standard", "takeback"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"avoid_repeats": True},
        {"observation": "rich", "avoid_repeats": True, "auto_foundation": True},
    ],
    ids=str,
)
def test_it_plays_the_game_that_the_policy_would_in_its_environment(rules, options):
    env, agent = (
        gymnasium.make("Easthaven-v0", rules=rules, **options),
        PolicyAgent(fussy, **options),
    )
    for number in range(10_000, 10_004):
        game = Game(Deal.numbered(number), rules)
        agent.reset()
        observation, info = env.reset(options={"deal": number})
        for _ in range(60):
            while options.get("auto_foundation") and game.view().safe_action() is not None:
                game.play(agent.act(game.view()))
            assert game.view() == env.unwrapped.view()
            if not (mask := info["action_mask"]).any():
                assert agent.act(game.view()) is None
                break
            action = np.where(mask, fussy(observation[None], mask[None])[0], -9).argmax()
            game.play(agent.act(game.view()))
            observation, *_, info = env.step(action)


@pytest.mark.parametrize(
    ("logits", "cause"), [(np.zeros(417), "shaped"), (np.full((1, 417), np.nan), "NaN")]
)
def test_senseless_logits_are_refused(logits, cause):
    with pytest.raises(ValueError, match=cause):
        PolicyAgent(lambda *_: logits).act(VIEW)


def test_a_policy_must_be_one_and_match_its_observation():
    with pytest.raises(TypeError, match="a policy is"):
        PolicyAgent(17)
    with pytest.raises(ValueError, match="reads the rich observation"):
        PolicyAgent(SHIPPED, observation="compact")


def test_the_shipped_policies_are_far_above_greedy():
    for rules, least in ("standard", 25), ("kings", 8):
        results = evaluate(["ppo", "greedy"], range(10_000, 10_100), rules, budget=None)
        assert results["ppo"].won.sum() > results["greedy"].won.sum() + least


def test_a_policy_file_of_version_0_plays_and_survives_a_copy():
    agent = make_agent(FIXTURE)
    games = Game(Deal.numbered(10_000)), Game(Deal.numbered(10_000))
    play_game(agent, games[0])
    play_game(pickle.loads(pickle.dumps(agent)), games[1])
    assert games[0].actions == games[1].actions
    assert games[0].view().stock < 31


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-4000],
        lambda content: content[:60_000] + b"\x01\x02\x03\x04" + content[60_004:],
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "p.onnx").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(ValueError, match=r"p\.onnx is damaged"):
        PolicyAgent(tmp_path / "p.onnx")


def own_policy(path, size=239, output="logits", **metadata):
    """An ONNX file as someone else might write it. Its logits are the mask."""
    value, kinds = onnx.helper.make_tensor_value_info, onnx.TensorProto
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Cast", ["action_mask"], [output], to=kinds.FLOAT)],
        "own",
        [
            value("observation", kinds.UINT8, ["B", size]),
            value("action_mask", kinds.BOOL, ["B", 417]),
        ],
        [value(output, kinds.FLOAT, ["B", 417])],
    )
    model = onnx.helper.make_model(
        graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", 18)]
    )
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def test_anyones_file_with_the_right_inputs_plays(tmp_path):
    assert PolicyAgent(own_policy(tmp_path / "p.onnx")).act(VIEW) == VIEW.legal_actions()[0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"observation_version": "7"}, "observation version '7'"),
        ({"size": 100}, "another observation, of 100 bytes"),
        ({"output": "scores"}, "is not a policy"),
        ({"avoid_repeats": "maybe"}, "avoid_repeats"),
    ],
)
def test_a_file_for_something_else_is_refused(changes, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        PolicyAgent(own_policy(tmp_path / "p.onnx", **changes))
