"""Nothing is trained or tuned on deals 0..9999, on which the figures are published."""

from functools import partial

import pytest

from easthaven_env import deals, draw_deals
from easthaven_training import train_planner, train_ppo, training_run, tune

SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    "work",
    [
        pytest.param(lambda out: draw_deals("easy", 3, seed=0), id="levels"),
        pytest.param(lambda out: tune("heuristic", minutes=0.01), id="tune", marks=SLOW),
        pytest.param(partial(train_ppo, steps=1, imitate=0.5, threads=1), id="ppo", marks=SLOW),
        pytest.param(partial(train_planner, minutes=1e-4, workers=1), id="planner", marks=SLOW),
    ],
)
def test_it_asks_for_none_of_them(work, tmp_path, monkeypatch):
    asked, shuffled = [], deals._shuffled
    monkeypatch.setattr(deals, "_shuffled", lambda number: asked.append(number) or shuffled(number))
    monkeypatch.setattr(training_run, "HELD_OUT", training_run.HELD_OUT[:10])
    work(tmp_path)
    assert asked and min(asked) >= 10_000
