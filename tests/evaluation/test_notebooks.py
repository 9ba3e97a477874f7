"""What results show in a notebook, and their pandas frames."""

import base64
import html
import io
import re

import numpy as np
import pytest
from PIL import Image

from easthaven_agents import make_agent
from easthaven_evaluation import evaluate, measure_habits, replay, study

DEALS = range(10_000, 10_008)
NAME = '<img src=x onerror="alert(1)"> & co'


@pytest.fixture(scope="module")
def results():
    agents = {NAME: "heuristic", "runs": ["greedy", "random"], "theirs": [0] * len(DEALS)}
    return evaluate(agents, DEALS, budget=1000, hindsight=True)


def test_the_tables_have_every_word_that_is_printed_and_names_stay_text(results):
    for shown in results, study(DEALS, budget=1000), measure_habits(DEALS):
        page = shown._repr_html_()
        assert "<table>" in page and "<img" not in page
        assert html.unescape(re.sub("<[^>]*>", " ", page)).split() == str(shown).split()


def test_a_replay_is_an_animation_of_the_whole_game():
    agent = make_agent("greedy")
    agent.name = NAME
    game = replay(agent, 10_000, timeout=None)
    page = game._repr_html_()
    assert page.count("<img") == 1 and html.escape(NAME) in page
    gif = base64.b64decode(re.search('base64,([^"]*)', page)[1])
    assert Image.open(io.BytesIO(gif)).n_frames == len(game.scenes) + 1


def test_a_frame_has_a_row_for_each_deal_and_leaves_out_what_was_not_measured(results):
    pytest.importorskip("pandas")
    frame = results.to_frame()
    assert frame["deal"].tolist() == [*DEALS]
    assert frame["verdict"].tolist() == results.verdicts.tolist()
    assert frame[f"{NAME} won"].tolist() == results[NAME].won.tolist()
    assert frame[f"{NAME} steps"].mean() == results[NAME].steps.mean()
    found = results["runs #1"].losing_steps
    assert frame["runs #1 losing_step"].dropna().tolist() == found[found > 0].tolist() != []
    assert frame["theirs steps"].isna().all()
    found = study([2**70, 5], budget=10)
    assert found.to_frame()["deal"].tolist() == [2**70, 5]
    assert np.array_equal(found.to_frame()["aces_face_down"], found.aces_face_down)
