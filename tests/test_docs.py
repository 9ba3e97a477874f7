"""Every example in the manual runs, as in each release's, and every link leads somewhere."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
CARDS = sorted(ROOT.glob("agents/weights/*.md"))
RELEASED = sorted(ROOT.glob("tests/fixtures/manual-v*/*.txt"))

# For the examples that call an agent "mine.py:Mine" without showing it.
ANY_AGENT = """
class Mine:
    def __init__(self, depth=1, patience=30):
        pass

    def act(self, view):
        return view.legal_actions()[-1] if view.stock else None
"""


def examples_in(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def pages_with(language):
    """A released page is left out only if a current one has all its examples, in a row."""
    current = [pytest.param(page, id=page.name) for page in PAGES]
    kept = ["".join(examples_in(page, language)) for page in PAGES]
    old = [
        pytest.param(page, id=f"{page.parent.name}-{page.stem}")
        for page in RELEASED
        if not any("".join(examples_in(page, language)) in each for each in kept)
    ]
    return [page for page in current + old if examples_in(page.values[0], language)]


@pytest.fixture
def in_its_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.setenv("EASTHAVEN_DATA", str(tmp_path / "data"))
    Path("mine.py").write_text(ANY_AGENT)
    for example in examples_in(page, "python"):
        if saved_as := re.match(r"# (\w+\.py)\n", example):
            Path(saved_as[1]).write_text(example, encoding="utf-8")
    shown = r"Save this as `(\S+)`:\n\n```(?:text|csv)\n(.*?)^```"
    for name, text in re.findall(shown, page.read_text(encoding="utf-8"), re.M | re.S):
        Path(name).write_text(text, encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("python"))
def test_a_pages_python_examples_run_in_order(page, in_its_folder):
    Path("examples.py").write_text("\n".join(examples_in(page, "python")), encoding="utf-8")
    runpy.run_path(str(Path("examples.py").absolute()), run_name="__main__")


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("sh"))
def test_a_pages_shell_examples_run_in_order_at_small_sizes(page, in_its_folder):
    """Only `easthaven` really runs: the other commands install, serve or measure."""
    small = f'easthaven() {{ "{sys.executable}" -P "{ROOT}/tests/support/small_run.py" "$@"; }}'
    idle = [f"{name}() {{ :; }}" for name in ("make", "pip", "python", "python3", "tensorboard")]
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/bin/activate").touch()
    script = "\n".join(["set -e", small, *idle, *examples_in(page, "sh")])
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=os.environ)
    assert done.returncode == 0, done.stderr


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + CARDS, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links]
    assert [file for file, _ in targets if not file.exists()] == []
    assert [(file.name, at) for file, at in targets if at and at not in anchors_in(file)] == []


def test_the_manual_has_at_most_twenty_pages_and_both_lists_give_them_in_one_order():
    listed = (ROOT / "README.md").read_text(encoding="utf-8").partition("| guide |")[2]
    navigation = (ROOT / "zensical.toml").read_text(encoding="utf-8")
    in_readme, in_site = (re.findall(r"docs/([\w-]+\.md)", text) for text in (listed, navigation))
    assert in_readme == in_site and len(in_site) <= 20
    assert sorted(in_site) == sorted(page.name for page in ROOT.glob("docs/**/*.md"))
