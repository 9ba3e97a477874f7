"""One agent that plays given deals for `replay`, `record` and the table, as `evaluate` would."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from easthaven_agents.internal import Ending
from easthaven_env import Deal, Rules
from easthaven_env.internal import whole_number
from easthaven_evaluation.parallel.executors import TIMEOUT, check_timeout, open_executors
from easthaven_evaluation.runs.experiment import Lineup, RunConfig
from easthaven_evaluation.runs.referee import Referee


class Player(NamedTuple):
    """`play(deals, place, names)` gives each game's ending and actions. An error speaks of a game
    by `place` and its name, as in "on deal 7".
    """

    name: str
    batch_size: int
    play: Callable[[Sequence[Deal | int], str, Sequence[Any]], list[tuple[Ending, list[int]]]]


@contextmanager
def open_player(
    agent: Any, rules: Rules | str, seed: int = 0, timeout: float | None = TIMEOUT
) -> Iterator[Player]:
    """With a timeout, someone's own agent runs in a watched worker."""
    name, player = Lineup.single(agent)
    job = RunConfig(Rules.parse(rules), None, (name,), (player,), whole_number(seed, "the seed"))
    isolate = check_timeout(timeout) is not None and not job.all_built_in
    with open_executors(partial(Referee, job), isolate=isolate, timeout=timeout) as (executor,):
        (batch_size,), _ = executor.submit("describe").result()
        yield Player(name, batch_size, lambda *game: executor.submit("lines", 0, *game).result())
