"""The planner, `advise` and `analyse` answer as in `pins.json`, until one is meant to change."""

import json

import pins
import pytest

PINNED = json.loads(pins.FILE.read_text())


def assert_close(found, pinned):
    """Another processor may add up floats in another order."""
    if isinstance(pinned, dict):
        assert found.keys() == pinned.keys()
        found, pinned = [found[name] for name in pinned], [*pinned.values()]
    if isinstance(pinned, list):
        for pair in zip(found, pinned, strict=True):
            assert_close(*pair)
    else:
        assert found == (pytest.approx(pinned, abs=1e-3) if isinstance(pinned, float) else pinned)


@pytest.mark.filterwarnings("ignore:.*trained")
@pytest.mark.parametrize("index", range(len(pins.PLAYERS)))
def test_the_planner_plays_as_pinned(index):
    assert pins.planners_games(*pins.PLAYERS[index]) == PINNED["planner"][index]


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "games"), pins.ADVISED.items())
def test_advice_is_as_pinned(rules, games):
    assert_close(pins.advice(rules, games), PINNED["advice"][rules])


@pytest.mark.slow
@pytest.mark.parametrize("index", range(len(pins.ANALYSED)))
def test_an_analysis_is_as_pinned(index):
    assert_close(pins.analysis(*pins.ANALYSED[index]), PINNED["analysis"][index])
