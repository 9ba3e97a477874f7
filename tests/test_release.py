"""The version has one source, and everything that shows it agrees."""

import re
import subprocess
import sys
import tomllib
from importlib import import_module, metadata
from pathlib import Path

import pytest

from easthaven_evaluation.runs.journal import versions

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
VERSION = metadata.version("easthaven")


@pytest.mark.parametrize("package", PROJECT["tool"]["setuptools"]["package-dir"])
def test_each_package_has_the_version(package):
    assert import_module(package).__version__ == VERSION, "install the checkout again"


def test_the_citation_and_a_runs_record_have_it():
    citation = (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert re.findall(r"^version: (.*)", citation, re.M) == [VERSION]
    assert versions()["easthaven"] == VERSION


def test_the_command_prints_it_without_loading_numba():
    code = "import sys, easthaven_app.cli as cli; cli.main(['--version']); print(*sys.modules)"
    printed, *loaded = subprocess.check_output([sys.executable, "-Pc", code], text=True).split()
    assert printed == VERSION and not {"numba", "numpy"} & set(loaded)
