"""Which numbered deals a run takes."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from easthaven_env.internal import InputError, whole_number

MOST_DEALS = 10_000_000


def deal_numbers(deals: Iterable[int] | int) -> Sequence[int]:
    """From a count, a range, or any other collection of different numbers."""
    if isinstance(deals, int | np.integer):
        deals = range(whole_number(deals, "the number of deals"))
    if isinstance(deals, str) or not isinstance(deals, Iterable):
        raise TypeError(f"deals must be a count or deal numbers, not {type(deals).__name__}")
    if not isinstance(deals, range):
        deals = [whole_number(each, "a deal's number") for each in islice(deals, MOST_DEALS + 1)]
        if len(set(deals)) < len(deals):
            raise InputError("a deal is given twice, which would make the intervals too narrow")
    if not deals:
        raise InputError("there are no deals")
    if deals[MOST_DEALS:]:
        raise InputError(f"a run takes at most {MOST_DEALS:,} deals")
    whole_number(min(deals[0], deals[-1]), "a deal's number")
    return deals


def describe_deals(deals: Sequence[int]) -> str | list[int]:
    """As `--deals` takes them, where it can."""
    is_span = isinstance(deals, range) and deals.step == 1
    return f"{deals[0]}:{deals[-1] + 1}" if is_span else list(deals)


def read_deals(described: str | list[int]) -> Sequence[int]:
    """The opposite of `describe_deals`."""
    is_span = isinstance(described, str)
    return deal_numbers(range(*map(int, str(described).split(":"))) if is_span else described)  # type: ignore[arg-type]
