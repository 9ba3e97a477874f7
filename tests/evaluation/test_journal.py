import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from easthaven_evaluation.runs.journal import JOURNAL, Journal

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-v1"
ROWS = [(2, [10, -1]), (0, [2**40, 5]), (1, [7, 8])]


def read(journal, deals=3, width=2):
    rows = np.zeros((deals, width), np.int64)
    return [(at, rows[at].tolist()) for at in np.flatnonzero(journal.read_into(rows)).tolist()]


def append(journal, rows):
    if rows:
        places, values = zip(*rows, strict=True)
        journal.append(places, np.array(values))


def written(folder, rows, **settings):
    with closing(Journal(folder)) as journal:
        journal.begin(settings)
        append(journal, rows)
    return journal


def test_a_journal_cut_at_any_byte_keeps_its_whole_lines_and_goes_on(tmp_path):
    journal = written(tmp_path, ROWS)
    content = (tmp_path / JOURNAL).read_bytes()
    for size in range(content.index(b"\n"), len(content) + 1):
        (tmp_path / JOURNAL).write_bytes(content[:size])
        whole = ROWS[: content[:size].count(b"]")]
        assert read(journal) == sorted(whole)
        append(journal, ROWS[len(whole) :])
        assert read(journal) == sorted(ROWS)


@pytest.mark.parametrize("damage", [b"11", b"\0\0", b'"x"', b"[" * 5000, b"\xff"])
def test_a_damaged_line_is_left_out(tmp_path, damage):
    journal, path = written(tmp_path, ROWS), tmp_path / JOURNAL
    path.write_bytes(path.read_bytes().replace(b"[2,10,", b"[2,%b," % damage))
    assert read(journal) == ROWS[1:]


@pytest.mark.parametrize(
    ("first_line", "cause"),
    [
        ('{"format": 1, "seed": 3}', "it has seed 3, not 4"),
        ('{"format": 3, "seed": 4}', "newer Easthaven"),
        ("my notes", "damaged"),
        ("[]", "damaged"),
        ("", "damaged"),
    ],
)
def test_any_other_journal_is_refused_untouched(tmp_path, first_line, cause):
    (tmp_path / JOURNAL).write_text(first_line)
    with pytest.raises(ValueError, match=cause):
        Journal(tmp_path).begin({"seed": 4})
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(JOURNAL, first_line)]


def test_a_folder_takes_one_run_at_a_time(tmp_path):
    with closing(Journal(tmp_path)) as first:
        first.begin({})
        with pytest.raises(ValueError, match="another run is at work"):
            Journal(tmp_path).begin({})
    assert read(written(tmp_path, ROWS)) == sorted(ROWS)


def test_format_1_is_still_read_and_written(tmp_path):
    settings = json.loads((FIXTURE / JOURNAL).read_text().splitlines()[0])
    del settings["format"]
    shutil.copytree(FIXTURE, tmp_path / "old")
    with closing(Journal(tmp_path / "old")) as journal:
        journal.begin(settings)
        rows = read(journal, 12, 22)
    assert len(rows) == 12
    written(tmp_path / "new", rows, **settings)
    assert (tmp_path / "new" / JOURNAL).read_bytes() == (FIXTURE / JOURNAL).read_bytes()
