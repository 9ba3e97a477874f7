"""Running an experiment, from its first deal or from where its journal stops.

The solver and each agent fill their own *part* of every deal's row, a chunk of deals at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from easthaven_agents.playing import ENDINGS, Ending
from easthaven_env import InputError, Verdict
from easthaven_env.checks import whole_number
from easthaven_env.kernels import Array
from easthaven_env.solver import check_budget
from easthaven_evaluation.parallel.executors import MOST_WORKERS, Executor, open_executors
from easthaven_evaluation.parallel.scheduler import Chunks, progress_bar, share_out
from easthaven_evaluation.parallel.worker import Call
from easthaven_evaluation.results import ImpossibleWinError
from easthaven_evaluation.runs.experiment import Experiment, is_built_in, stored_chances
from easthaven_evaluation.runs.journal import (
    FORMAT,
    VERDICTS,
    Journal,
    Rows,
    code_digest,
    columns_of,
    versions,
)
from easthaven_evaluation.runs.referee import Measured, Referee, retrace

SOLVER = 0  # agent `i` fills part `i + 1`
MOST_DEALS_A_CHUNK = 8192  # so that memory stays flat
# How much of each part is done again to notice a change; ten times as long if a file has changed.
FEWEST_REPEATS, REPEAT_SECONDS = 16, 1.0


def run_experiment(
    experiment: Experiment,
    journal: Journal | None,
    workers: int,
    progress: bool,
    ray: str | None,
    timeout: float | None = None,
    isolate: bool = False,
) -> tuple[Experiment, Rows]:
    """Returns the experiment with its agents' second chances, and its rows.

    The other arguments are those of `evaluate`, and none of them changes the rows.
    """
    config, sheet = experiment.config, Scoresheet(experiment)
    asked = whole_number(workers, "workers", 1, MOST_WORKERS)
    workers = min(asked, len(experiment.deals))
    if ray is None and config.budget is not None:
        check_budget(config.budget, workers)
    if journal is not None:
        journal.begin(experiment.settings())
        sheet.done[:] = journal.read_into(sheet.rows)

    with open_executors(
        partial(Referee, config),
        workers,
        ray,
        isolate=(isolate or asked > 1) and not config.all_built_in,
        timeout=timeout,
        files=config.files(),
        check=partial(_check_new_worker, sheet),
    ) as executors:
        descriptions = [executor.submit("describe") for executor in executors]
        sheet.batch_sizes[1:], sheet.files, chances = descriptions[0].result()
        sheet.experiment = replace(experiment, second_chances=chances)
        if journal is not None:
            _join(journal, sheet, lambda *call: executors[0].submit(*call).result())
        with progress_bar(len(sheet.rows), int(sheet.done[SOLVER].sum()), progress) as bar:
            for part, places, measured in measure_missing(sheet, executors):
                whole = sheet.fill(part, places, measured)
                if journal is not None and whole:
                    journal.append(whole, sheet.rows[whole])
                bar.update(len(whole))
    return sheet.experiment, sheet.rows


class Scoresheet:
    """A run's rows as they fill. A *place* is a deal's index among the run's deals."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.parts = experiment, range(1 + len(experiment.config.names))
        self.rows = np.zeros((len(experiment.deals), columns_of(self.parts[-1]).stop), np.int64)
        self.done = np.zeros((len(self.parts), len(experiment.deals)), np.bool_)
        self.batch_sizes, self.files = [1 for _ in self.parts], list[str]()
        # By place, for rows that are not whole yet: each winner's name, and its actions.
        self._wins: dict[int, list[tuple[str, list[int]]]] = {}

    def batches_with(self, part: int, wanted: Array) -> Array:
        """The numbers of the part's batches that hold a wanted deal.

        A batch is always the same deals, because a game may depend on its neighbours: through a
        shared generator, or in how a network rounds.
        """
        return np.unique(np.flatnonzero(wanted) // self.batch_sizes[part])

    def call_for(self, part: int, batches: Array, fully: bool) -> tuple[Array, Sequence[Any]]:
        """The places in these batches, and the call of a `Referee` that measures them."""
        size, deals = self.batch_sizes[part], self.experiment.deals
        places = (np.sort(batches)[:, None] * size + np.arange(min(size, len(deals)))).ravel()
        places = places[places < len(deals)]
        chosen = [deals[place] for place in places.tolist()]
        return places, ("measure", part - 1, chosen, fully) if part else ("solve", chosen)

    def fill(self, part: int, places: Array, measured: Measured) -> list[int]:
        """Returns the places whose rows this has made whole."""
        config, new = self.experiment.config, ~self.done[part, places]
        for row, actions in measured.wins.items():
            self._wins.setdefault(int(places[row]), []).append((config.names[part - 1], actions))
        places = places[new]
        self.rows[places, columns_of(part)], self.done[part, places] = measured.rows[new], True
        whole = places[self.done[:, places].all(axis=0)].tolist()
        for place in whole if self._wins else ():
            for name, actions in self._wins.pop(place, ()):
                if VERDICTS[self.rows[place, 0]] == Verdict.IMPOSSIBLE:
                    deal = self.experiment.deals[place]
                    line = [actions[at] for at in retrace(deal, config.rules, actions).surviving]
                    raise ImpossibleWinError(
                        f"agent {name!r} on deal {deal} won under the "
                        f"rules {config.rules}, though the solver called the deal impossible. "
                        f"This is a fault in Easthaven; please report it, with {line}"
                    )
        return whole


def measure_missing(
    sheet: Scoresheet, executors: Sequence[Executor]
) -> Iterator[tuple[int, Array, Measured]]:
    """The part that is furthest behind goes next, so that whole rows come early."""
    sizes = sheet.batch_sizes
    missing = [sheet.batches_with(part, ~sheet.done[part]) for part in sheet.parts]
    chunks = [
        Chunks(missing[p], len(executors), MOST_DEALS_A_CHUNK // sizes[p]) for p in sheet.parts
    ]

    # The solver and the planner take longest to compile, so two workers begin with one each.
    players = enumerate(sheet.experiment.config.players, 1)
    planners = [part for part, each in players if is_built_in(each) and each.name == "planner"]
    order = sorted(sheet.parts, key=lambda part: part not in (SOLVER, *planners))

    def calls() -> Iterator[tuple[tuple[int, int, Array], Sequence[Any]]]:
        while waiting := [part for part in order if len(chunks[part].left)]:
            part = min(waiting, key=lambda part: chunks[part].left[0] * sizes[part])
            places, call = sheet.call_for(part, batches := chunks[part].take(), fully=True)
            yield (part, len(batches), places), call

    for (part, batches, places), measured in share_out(executors, calls()):
        chunks[part].note_time(batches, measured.seconds)
        yield part, places, measured


def _join(journal: Journal, sheet: Scoresheet, call: Call) -> None:
    experiment, chances = sheet.experiment, sheet.experiment.second_chances
    if not journal.has_results:
        facts: dict[str, Any] = {"files": sheet.files, "curves": experiment.curves}
        journal.settings |= facts | {"versions": versions(), "code": code_digest()}
        if experiment.config.without_luck or any(chances) or str in map(type, experiment.deals):
            journal.settings |= {"format": FORMAT, "second_chances": [*map(vars, chances)]}
    elif stored_chances(journal.settings) != chances:
        raise InputError(
            f"{journal.folder} holds another run: its agents had other second chances; "
            "choose a new --out"
        )
    elif change := _find_change(sheet, call, journal.settings.get("files") != sheet.files):
        raise InputError(
            f"{journal.folder} holds another run: {change}, so it has changed since or does "
            "not repeat; choose a new --out"
        )


def _check_new_worker(sheet: Scoresheet, call: Call) -> None:
    """It loads the agents' files as they are now."""
    gone = {*sheet.files} - {*call("describe").files}
    names = ", ".join(sorted(digest.partition(" ")[2] for digest in gone))
    if change := f"{names} changed during the run" if names else _find_change(sheet, call, False):
        raise InputError(f"a worker died, and no new one can take over: {change}")


def _find_change(sheet: Scoresheet, call: Call, files_changed: bool) -> str | None:
    """Does some finished deals again, and says who does otherwise now; None if nobody does."""
    for part in sheet.parts:
        done = sheet.done[part].copy()
        chunks = Chunks(
            np.random.default_rng(0).permutation(sheet.batches_with(part, done)), most=32
        )
        deals, allowance = 0, REPEAT_SECONDS * (10 if files_changed and part != SOLVER else 1)
        while len(chunks.left) and (deals < FEWEST_REPEATS or allowance > 0):
            places, request = sheet.call_for(part, batches := chunks.take(), fully=False)
            found = call(*request)
            was, now = _gist(part, sheet.rows[places, columns_of(part)]), _gist(part, found.rows)
            if (differs := (was != now).any(axis=1) & done[places]).any():
                deal = sheet.experiment.deals[places[differs.argmax()]]
                if part == SOLVER:
                    return f"the solver no longer does the same on deal {deal}"
                name = sheet.experiment.config.names[part - 1]
                return f"agent {name!r} plays deal {deal} differently now"
            deals, allowance = deals + len(places), allowance - found.seconds
            chunks.note_time(len(batches), found.seconds)
    return None


def _gist(part: int, rows: Rows) -> Rows:
    """Times differ. So do two endings: the first release called a policy's dead end resigning."""
    if part == SOLVER:
        return rows
    return np.column_stack([rows[:, 0] == ENDINGS.index(Ending.WON), rows[:, 1:3]])
