"""What `compare` and `study` share: running a job as the flags say, and giving out its results."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from easthaven_evaluation import Results, Study, reports
from easthaven_evaluation.deal_numbers import deal_numbers
from easthaven_evaluation.referee import Job
from easthaven_evaluation.rows import Table
from easthaven_evaluation.running.journal import Journal
from easthaven_evaluation.running.runner import RunOptions, run_job


def run_and_report(
    job: Job,
    deals: Sequence[int],
    summarise: Callable[[Job, Sequence[int], Table], Results | Study],
    args: argparse.Namespace,
    timeout: float | None = None,
) -> None:
    deals = deal_numbers(deals)
    with _journal_in(args.out) as journal:
        options = RunOptions(args.workers, True, timeout, journal, args.ray)
        results = summarise(job, deals, run_job(job, deals, options))
        if journal is not None:
            reports.write_all(args.out, results, journal.settings)
            print(f"easthaven: the report is {args.out / reports.PAGE}", file=sys.stderr)
    print(json.dumps(results.to_dict()) if args.json else results)


@contextmanager
def _journal_in(folder: Path | None) -> Iterator[Journal | None]:
    if folder is None:
        yield None
        return
    with closing(Journal(folder, reports.FILES)) as journal:
        try:
            yield journal
        except (KeyboardInterrupt, OSError) as stop:
            if journal.has_results:
                stop.add_note(f"finished deals are kept in {folder}, and the same command goes on")
            raise
