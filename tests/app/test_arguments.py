import argparse

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_app.arguments import (
    LARGEST_NUMBER,
    add_shared,
    parse_deals,
    parse_number,
    parse_seconds,
)

numbers = st.integers(0, LARGEST_NUMBER)
spellings = st.sampled_from(["{}", "{:,}", "{:_}", " {} ", "00{}"])
typing = st.text("0123456789:,_-+.e \t\n٣x", max_size=12) | st.text(max_size=8)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@seeded
@given(numbers, spellings)
def test_a_number_reads_back_however_it_is_grouped(number, spelling):
    assert parse_number(spelling.format(number)) == number


@seeded
@given(numbers, numbers, spellings)
def test_a_range_is_half_open_or_named_as_empty_or_reversed(first, last, spelling):
    text = f"{spelling.format(first)}:{spelling.format(last)}"
    if first < last:
        assert parse_deals(text) == range(first, last)
    else:
        with pytest.raises(ValueError, match="empty" if first == last else "reversed"):
            parse_deals(text)


@seeded
@given(typing)
def test_any_text_gives_the_range_that_it_spells_or_one_line(text):
    try:
        deals = parse_deals(text)
    except ValueError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert deals == range(*(int(part.replace(",", "")) for part in text.split(":")))
        assert 0 <= deals.start < deals.stop


def test_a_count_starts_at_deal_0():
    assert parse_deals("3,000") == range(3000)


@pytest.mark.parametrize(
    "text", ["", "0", "-5", "1,5", "3.000", "1e3", ":5", "5:", "1:2:3", "9" * 19, "9" * 5000]
)
def test_doubtful_ranges_are_refused_briefly(text):
    with pytest.raises(ValueError) as refusal:
        parse_deals(text)
    assert len(str(refusal.value)) < 150


@pytest.mark.parametrize("text", ["0", "-1", "nan", "inf", "soon"])
def test_seconds_are_finite_and_above_zero(text):
    assert parse_seconds("0.5") == 0.5
    with pytest.raises(ValueError, match="seconds above 0"):
        parse_seconds(text)


def test_the_default_number_of_workers_respects_a_limit(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky reads a container's quota likewise
    parser = argparse.ArgumentParser()
    add_shared(parser, "--workers")
    assert parser.parse_args([]).workers == 1
