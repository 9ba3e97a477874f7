import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from table_page import DESKTOP, Hand


@pytest.fixture(scope="package")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse("Chromium is not installed; on Debian, run: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def hands(chromium):
    """A page with a mouse and one with a finger. A new page costs more than most tests."""
    pages = {False: chromium.new_page(), True: chromium.new_page(has_touch=True, is_mobile=True)}
    return {touch: Hand(page, touch) for touch, page in pages.items()}


@pytest.fixture
def open_page(hands, tab):
    """Any script error, and any request to another server, fails the test.

    Each table has a port of its own, and so its own storage. The page gets its `hand`.
    """
    faults = []
    with ExitStack() as cleanup:

        def open_page(size=DESKTOP, motion="reduce", url=tab.url):
            hand = hands[size is not DESKTOP]
            page, page.hand = hand.page, hand
            watchers = {
                "pageerror": lambda error: faults.append(error),
                "request": lambda sent: sent.url.startswith(url) or faults.append(sent.url),
                "console": lambda note: "Security Policy" in note.text and faults.append(note.text),
            }
            cleanup.callback(page.goto, "about:blank")
            cleanup.callback(page.unroute_all, behavior="ignoreErrors")
            for event, watcher in watchers.items():
                page.on(event, watcher)
                cleanup.callback(page.remove_listener, event, watcher)
            page.set_viewport_size(size)
            page.emulate_media(reduced_motion=motion)
            page.goto(url)
            expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
            return page

        yield open_page
    assert not faults
