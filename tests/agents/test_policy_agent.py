import inspect
import os
import pickle
import zlib
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import pytest
from one_game import play_game

from easthaven_agents import PolicyAgent, make_agent, play_out
from easthaven_agents.loading.specs import AgentSpec
from easthaven_agents.shipped import shipped_model
from easthaven_env import Deal, Game, Games
from easthaven_evaluation import evaluate

SHIPPED = shipped_model("ppo", "standard", ".onnx")
FIXTURE = Path(__file__).parents[1] / "fixtures/training-v1/policy.onnx"
VIEW = Game(Deal.numbered(10_000)).view()


def fussy(observations, masks):
    """Depends on every byte that it is shown."""
    seeds = [zlib.crc32(row) for row in np.hstack([observations, masks]).astype(np.uint8)]
    noise = np.array([np.random.default_rng(seed).random(417) for seed in seeds])
    return noise - 0.5 * (np.arange(417) == 416)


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


@pytest.mark.parametrize("rules", ["standard", "takeback"])
@pytest.mark.parametrize("auto_foundation", [False, True])
def test_a_batch_plays_as_one_game_after_another(rules, auto_foundation):
    agent = PolicyAgent(fussy, avoid_repeats=True, auto_foundation=auto_foundation)
    games = Games(range(10_000, 10_012), rules)
    play_out(agent, games)
    for number, view in enumerate(games.views(), 10_000):
        play_game(agent, game := Game(Deal.numbered(number), rules))
        assert game.view() == view


def test_a_function_is_called_with_hundreds_of_rows_and_an_empty_mask_is_stuck():
    rows = []

    def eager(observations, masks):
        rows.append(len(masks))
        return np.where(masks, np.arange(417.0), 0), "values"

    results = evaluate([PolicyAgent(eager, avoid_repeats=True)], range(10_000, 10_400), budget=None)
    assert max(rows) > 300
    assert results.to_dict()["agents"][0]["resigned"] == 0


def test_ppo_plays_as_any_other_policy_file():
    named, file = evaluate(["ppo", SHIPPED], range(10_000, 10_050), budget=None).agents
    assert named.steps.tolist() == file.steps.tolist()


def test_a_policy_that_goes_round_in_circles_gets_a_hint():
    never_deals = PolicyAgent(lambda _, masks: -1.0 * masks * np.arange(417))
    with pytest.warns(UserWarning, match="capped at 1,000 actions in .* avoid_repeats=True"):
        evaluate([never_deals], range(10_000, 10_010), "loose", budget=None)


def test_sampling_follows_the_policy_and_the_games_seeds():
    view = Game(Deal.numbered(10_002)).view()
    first, *_, last = view.legal_actions()
    logits = np.full(417, -np.inf)
    logits[[first, last]] = np.log([0.8, 0.2])
    agent = PolicyAgent(lambda _, masks: np.tile(logits, (len(masks), 1)), sample=True)
    views = view.sample_games(4000, np.random.default_rng(0)).views()
    actions = agent.act_batch(views)
    assert set(actions) == {first, last}
    assert np.mean(actions == last) == pytest.approx(0.2, abs=0.02)
    assert agent.act_batch(views[::-7]).tolist() == actions[::-7].tolist()


class Counting:
    """Deals at every third step of a game."""

    def initial_state(self):
        return np.zeros(1)

    def __call__(self, observations, masks, steps):
        deals = np.arange(417) == 416
        return np.where(steps % 3 == 2, deals, ~deals).astype(float), steps + 1


class CountingAlone:
    def reset(self):
        self.steps = np.zeros((1, 1))

    def __call__(self, observations, masks):
        logits, self.steps = Counting()(observations, masks, self.steps)
        return logits


def test_a_policy_with_a_memory_starts_each_game_afresh():
    agents = [
        PolicyAgent(Counting(), avoid_repeats=True, batch_size=7),
        PolicyAgent(CountingAlone(), avoid_repeats=True),
    ]
    batched, alone = evaluate(agents, range(10_000, 10_020), budget=None).agents
    assert batched.steps.tolist() == alone.steps.tolist()
    assert len(set(batched.steps)) > 5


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


def test_it_takes_the_options_that_build_an_environment():
    parameters = inspect.signature(type(gymnasium.make_vec("Easthaven-v0"))).parameters
    options = {name: each.default for name, each in parameters.items()} | {"rules": "kings"}
    with pytest.warns(UserWarning, match="trained for the rules kings"):
        assert PolicyAgent(fussy, **options).act(VIEW) == PolicyAgent(fussy).act(VIEW)
    with pytest.raises(TypeError, match="unknown option 'avoid_repeat'"):
        PolicyAgent(fussy, avoid_repeat=True)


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


def own_policy(path, size=239, output="logits", rows="B", opset=18, **metadata):
    """An ONNX file as someone else might write it. Its logits are the mask."""
    value, kinds = onnx.helper.make_tensor_value_info, onnx.TensorProto
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Cast", ["action_mask"], [output], to=kinds.FLOAT)],
        "own",
        [
            value("observation", kinds.UINT8, [rows, size]),
            value("action_mask", kinds.BOOL, [rows, 417]),
        ],
        [value(output, kinds.FLOAT, [rows, 417])],
    )
    model = onnx.helper.make_model(
        graph, ir_version=9, opset_imports=[onnx.helper.make_opsetid("", opset)]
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
        ({"opset": 999}, "needs a newer onnxruntime"),
        ({"size": 100}, "another observation, of 100 bytes"),
        ({"output": "scores"}, "is not a policy"),
        ({"avoid_repeats": "maybe"}, "avoid_repeats"),
    ],
)
def test_a_file_for_something_else_is_refused(changes, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        PolicyAgent(own_policy(tmp_path / "p.onnx", **changes))


def test_a_file_for_one_row_at_a_time_plays(tmp_path):
    paths = [
        own_policy(tmp_path / f"{rows}.onnx", rows=rows, avoid_repeats="true") for rows in (1, "B")
    ]
    one, many = evaluate(paths, range(10_000, 10_004), budget=None).agents
    assert one.steps.tolist() == many.steps.tolist()


def test_external_weights_are_the_models_own_whatever_their_name(tmp_path, monkeypatch):
    for folder, source in ("mine", SHIPPED), ("other", FIXTURE):
        model = onnx.load(source)
        kept = {each.key: each.value for each in model.metadata_props if each.key != "sha256"}
        onnx.helper.set_model_props(model, kept)
        (tmp_path / folder).mkdir()
        path = tmp_path / folder / "p.onnx"
        onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    monkeypatch.chdir(tmp_path / "other")
    mine, weights = tmp_path / "mine/p.onnx", tmp_path / "mine/weights.bin"
    split, whole = evaluate([mine, SHIPPED], range(10_000, 10_005), budget=None).agents
    assert split.steps.tolist() == whole.steps.tolist()
    assert AgentSpec.parse(mine).files() == [mine, weights]
    weights.unlink()
    with pytest.raises(ValueError, match="keeps its weights in other files"):
        PolicyAgent(mine)


def test_onnxruntimes_telemetry_is_off_unless_the_user_has_chosen(monkeypatch):
    PolicyAgent(FIXTURE)  # imports onnxruntime, so that the choice below reaches only us
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    PolicyAgent(FIXTURE)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "0"
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    PolicyAgent(FIXTURE)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
