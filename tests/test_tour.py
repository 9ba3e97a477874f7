"""The tour runs in a real kernel, and each cell shows a picture, a table or words."""

import json
import re
from pathlib import Path

import psutil
import pytest
from long_runs import has_ended, wait_until
from served_table import Tab

TOUR = json.loads((Path(__file__).parents[1] / "examples/tour.ipynb").read_bytes())
CELLS = [cell for cell in TOUR["cells"] if cell["cell_type"] == "code"]
PICTURE, TABLE = "image/png", "<table"
SHOWN = {  # by a cell's last line
    "game": [PICTURE],
    "view": [PICTURE],
    "games, games.views()": ["Games: a batch of 1,000", "Views: a batch of 1,000"],
    'advise(view, effort="low")': [PICTURE, TABLE],
    "solve(game)": ["verdict"],
    "results": [TABLE, "Mine"],
    "results.to_frame().head()": [TABLE, "Mine won"],
    "replay(Mine(), 10_001, timeout=None)": ["image/gif"],
    "analyse(Mine(), range(10_000, 10_003), worst=1)": [PICTURE, TABLE],
    "tuning": ["4 generations", "paired 95% interval"],
    "env.close()": [PICTURE],
    "curve": [PICTURE],
    "table = play(port=0, browser=False)": ["The table is at http://127.0.0.1:"],
}


def test_it_stores_no_outputs():
    assert not any(cell["outputs"] or cell["execution_count"] for cell in CELLS)


@pytest.mark.slow
def test_each_cell_shows_itself_and_the_table_ends_with_the_kernel(monkeypatch, tmp_path):
    from jupyter_client.manager import run_kernel

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path))

    def shown(code):
        messages = []
        reply = kernel.execute_interactive(code, output_hook=messages.append, timeout=600)
        assert reply["content"]["status"] == "ok", "\n".join(reply["content"]["traceback"])
        return str([each["content"] for each in messages if each["msg_type"] != "execute_input"])

    with run_kernel() as kernel:
        for cell in CELLS:
            output = shown("".join(cell["source"]))
            assert [part for part in SHOWN[cell["source"][-1]] if part not in output] == []
            assert not re.findall(r"\w+ at 0x|\w*Warning: .{80}", output)
        assert "True" in shown("curve.points[-1]['interval'][0] > curve.points[0]['interval'][1]")
        assert " at 0x" not in shown(
            "table, results['Mine'], games.views().afterstates([416] * 1000)"
        )
        assert Tab(re.search(r"http://[\d.:]+/", output)[0]).start(10_000)["deal"] == "10000"

        pid = shown("import os; print('pid', os.getpid())")
        process = psutil.Process(int(re.search(r"pid (\d+)", pid)[1]))
        family = [process, *process.children(recursive=True)]
        kernel.shutdown()
        wait_until(lambda: all(map(has_ended, family)), seconds=60)
