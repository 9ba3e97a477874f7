import base64
import csv
import json
import shutil
from html.parser import HTMLParser
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

import pytest

from easthaven_agents import make_agent
from easthaven_app.cli import main
from easthaven_evaluation import analyse, evaluate, reports, study
from easthaven_evaluation.runs.journal import JOURNAL, versions
from easthaven_evaluation.tables import as_text

FIXTURE = Path(__file__).parents[1] / "fixtures" / "run-v1"
SETTINGS = json.loads((FIXTURE / JOURNAL).read_text().splitlines()[0])
NAMES = ['=SUM(A1),"x"', "<script>alert(1)</script>", "$\\oops$ & 日本\n\udc80"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)

    def texts_of_plots(self):
        assert all(each.startswith("data:image/svg+xml;base64,") for each in self.addresses)
        pictures = [base64.b64decode(each.partition(",")[2]) for each in self.addresses]
        return [list(ElementTree.fromstring(picture).itertext()) for picture in pictures]


def test_format_1_gives_the_same_files_from_the_same_journal(tmp_path):
    shutil.copy(FIXTURE / JOURNAL, tmp_path)
    assert main(["report", str(tmp_path)]) == 0

    def figures(folder):
        text = (folder / reports.SUMMARY).read_text()
        return json.loads(text, parse_float=lambda number: round(float(number), 9))

    old = figures(FIXTURE)
    agents = [agent | {"second_chances": None} for agent in old["agents"]]
    assert figures(tmp_path) == old | {"agents": agents, "groups": []}
    assert (tmp_path / reports.CSV).read_text() == (FIXTURE / reports.CSV).read_text()
    page = Page(tmp_path / reports.PAGE)
    assert len(page.texts_of_plots()) == 4
    assert "Where games were lost, in hindsight" in page.texts


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_the_page_its_plots_and_the_spreadsheet(tmp_path):
    results = evaluate(dict.fromkeys(NAMES, "greedy"), range(10_000, 10_003), budget=500)
    reports.write_report(tmp_path, results, SETTINGS | {"files": ["0123 <i>.py"]})
    shown = [*NAMES[:2], "$\\oops$ & 日本\\n\\udc80"]

    page = Page(tmp_path / reports.PAGE)
    assert not page.tags & {"script", "i", "link"}
    assert set(shown) <= set(page.texts) and set(shown) <= set(page.texts_of_plots()[0])
    with (tmp_path / reports.CSV).open(encoding="utf-8-sig", newline="") as file:
        head, *rows = csv.reader(file)
    assert head[3::4] == [f"'{shown[0]} won", f"{shown[1]} won", f"{shown[2]} won"]
    assert [row[0] for row in rows] == ["10000", "10001", "10002"]
    summary = json.loads((tmp_path / reports.SUMMARY).read_text())
    assert [row["name"] for row in summary["agents"]] == NAMES
    assert len(str(results).splitlines()) == 15


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("+1", "'+1"),
        ("-x", "'-x"),
        (" @x", "' @x"),
        ("\t=x", "\\t=x"),
        ("a;=1+1", "a;'=1+1"),
        ("./ppo:slip=0.1", "./ppo:slip=0.1"),
    ],
)
def test_no_cell_starts_a_formula(name, cell):
    assert as_text(name) == cell


def test_a_study_of_one_deal_has_a_whole_report(tmp_path):
    found = study([10_000], budget=1)
    reports.write_report(tmp_path, found, SETTINGS)
    assert (tmp_path / reports.CSV).read_text().splitlines() == [
        "deal,verdict,positions,no_opening_move,aces_face_down",
        f"10000,undecided,1,{found.no_opening_move[0]:d},{found.aces_face_down[0]}",
    ]
    verdicts, effort = Page(tmp_path / reports.PAGE).texts_of_plots()
    assert "100.0%" in verdicts and "positions stored" in effort


def test_a_report_needs_no_solver_and_plots_a_groups_learning_curves(tmp_path):
    for seed in 0, 1:
        shutil.copytree(FIXTURE.with_name("training-v1"), tmp_path / f"runs/seed-{seed}")
    out = tmp_path / "out"
    evaluate({"_mine": tmp_path / "runs"}, range(10_000, 10_003), budget=None, out=out)
    page = Page(out / reports.PAGE)
    assert {"Groups", "Learning curves"} <= set(page.texts)
    assert {"_mine", "wins on held-out deals"} <= set(page.texts_of_plots()[1])


def test_a_spreadsheet_that_is_open_costs_only_its_own_update(tmp_path, monkeypatch):
    replace = Path.replace

    def replace_as_on_windows(draft, path):
        if path.name == reports.CSV:
            raise PermissionError(13, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    monkeypatch.setattr("easthaven_env.files._PAUSES", [])
    with pytest.warns(UserWarning, match="results.csv is open in another program"):
        assert study([10_000], budget=1, out=tmp_path).finished
    assert {*reports.FILES} - {file.name for file in tmp_path.iterdir()} == {reports.CSV}


def test_onnxruntime_may_come_from_its_gpu_distribution(monkeypatch):
    def version(name):
        if name == "onnxruntime":
            raise metadata.PackageNotFoundError(name)
        return f"that of {name}"

    monkeypatch.setattr(metadata, "version", version)
    monkeypatch.setattr(metadata, "packages_distributions", lambda: {"onnxruntime": ["ort-gpu"]})
    assert versions()["onnxruntime"] == "that of ort-gpu"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["folder", "page.html"])
def test_an_analysis_replaces_only_one_of_the_same_games(name, tmp_path):
    def analysed(agent="greedy", deals=(10_000,), **options):
        agent = make_agent(agent)
        agent.name = options.pop("called", 'my "<agent>"')
        analyse(agent, deals, worst=0, out=tmp_path / name, **options)
        return {file: file.read_bytes() for file in tmp_path.rglob("*.*")}

    before = analysed()
    for change in {"called": "other"}, {"seed": 1}, {"deals": [10_001]}, {"agent": "heuristic"}:
        with pytest.raises(ValueError, match="holds another report, of other games by 'my "):
            analysed(**change)
        assert {file: file.read_bytes() for file in before} == before
    assert analysed(deals=[10_000, 10_001]) != before
