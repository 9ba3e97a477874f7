import os
import shutil

import pytest
from served_table import serving

from easthaven_app.web import routes


@pytest.fixture
def tab(tmp_path, monkeypatch):
    """A table of its own, whose Normal deals are 10002, 10003 and so on."""
    numbers, draw_deals = iter(range(10_002, 11_000)), routes.draw_deals

    def draw_in_order(level, count, rules):
        return [next(numbers)] if level == "normal" else draw_deals(level, count, rules, seed=0)

    monkeypatch.setattr(routes, "draw_deals", draw_in_order)
    with serving(tmp_path) as served:
        yield served


@pytest.fixture(scope="module")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse("Chromium is not installed; on Debian, run: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
