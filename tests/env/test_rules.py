import dataclasses
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_env import Rules
from easthaven_env.rules import PRESETS, rule_bits

EVERY_COMBINATION = [
    Rules(*fields)
    for fields in product(("runs", "single", "any"), ("any", "kings"), (True, False), (True, False))
]


def test_the_presets():
    assert {name: dataclasses.astuple(Rules.parse(name)) for name in PRESETS} == {
        "standard": ("runs", "any", True, False),
        "kings": ("runs", "kings", False, False),
        "single": ("single", "any", True, False),
        "takeback": ("runs", "any", True, True),
        "loose": ("any", "any", True, False),
    }
    assert Rules() == Rules.parse("standard")


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("kings,take_back=true", Rules("runs", "kings", False, True)),
        (" Kings , take_back = TRUE ", Rules("runs", "kings", False, True)),
        ("groups=single", Rules(groups="single")),
        ("spaces=kings,deal_with_gaps=false", PRESETS["kings"]),
        (Rules(take_back=True), Rules(take_back=True)),
    ],
)
def test_fields_change_a_preset(text, rules):
    assert Rules.parse(text) == rules


def test_every_combination_has_a_name_that_reads_back_and_bits_of_its_own():
    assert [Rules.parse(str(rules)) for rules in EVERY_COMBINATION] == EVERY_COMBINATION
    assert [str(rules) for rules in PRESETS.values()] == list(PRESETS)
    assert str(Rules("runs", "kings", False, True)) == "kings,take_back=true"
    assert len({rule_bits(rules) for rules in EVERY_COMBINATION}) == 24


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "unknown rules preset ''"),
        ("klondike", "'klondike'; choose from standard, kings, single, takeback, loose"),
        ("kings,single", "unknown rules field 'single'"),
        ("kings,take_back", "unknown value for take_back ''"),
        ("take_back=maybe", "'maybe'; choose from true, false"),
        ("groups=pairs", "'pairs'; choose from runs, single, any"),
        ("groups=any,groups=runs", "groups twice"),
    ],
)
def test_bad_text_names_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Rules.parse(text)


def test_wrong_types_are_refused():
    with pytest.raises(TypeError, match="preset's name"):
        Rules.parse(None)
    with pytest.raises(TypeError, match="take_back must be true or false"):
        Rules(take_back="false")
    with pytest.raises(ValueError, match="unknown spaces"):
        Rules(spaces=["kings"])
    with pytest.raises(dataclasses.FrozenInstanceError):
        Rules().take_back = True


FIELDS = st.builds(
    "{}={}".format,
    st.sampled_from(list(dataclasses.asdict(Rules()))),
    st.sampled_from(["true", "false", "any", "kings", "single", "1", ""]),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.sampled_from(list(PRESETS)) | FIELDS | st.text(), max_size=4).map(",".join))
def test_any_text_gives_rules_or_one_short_line(text):
    try:
        rules = Rules.parse(text)
    except ValueError as error:
        assert len(str(error).splitlines()) == 1 and len(str(error)) < 200
    else:
        assert rules in EVERY_COMBINATION
