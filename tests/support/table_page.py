"""Reading and touching the browser table's page."""

import time

from playwright.sync_api import expect
from table_games import play_until

DESKTOP = {"width": 900, "height": 560}
UPRIGHT = {"width": 360, "height": 680}
SIDEWAYS = {"width": 740, "height": 360}
TINY = {"width": 568, "height": 260}

expect.set_options(timeout=120_000)  # only a failing test, or one that compiles, waits so long


def card(page, number):
    return page.locator(f"[data-card='{number}']")


def slot(page, pile):
    return page.locator(f"[data-pile='{pile}'] .slot")


def target(page, move):
    return slot(page, "clubs" if move.to_foundation else move.target + 1)


def box(locator):
    [found] = locator.evaluate_all("nodes => nodes.map(node => node.getBoundingClientRect())")
    return found


def point(locator):
    """Near the top, which shows even on a covered card."""
    found = box(locator)
    return found["x"] + found["width"] / 2, found["y"] + 8


def settle(page):
    """Until the page has no command left to finish, or one of them asks a question."""
    busy = "#board[aria-busy=true]"
    asking = "#confirm-dialog[open], #cards-dialog[open]"
    page.evaluate(
        """async ([busy, asking]) => {
            const deadline = performance.now() + 60000;
            do await new Promise(go => setTimeout(go, 4));
            while (document.querySelector(busy) && !document.querySelector(asking)
                && performance.now() < deadline);
        }""",
        [busy, asking],
    )


def look_again(page):
    """As when the person comes back to this tab."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    settle(page)


class Hand:
    """A finger or a mouse. Its events carry their own times, whatever the machine's load."""

    def __init__(self, page, touch):
        self.page, self.touch = page, touch
        self._browser = page.context.new_cdp_session(page)
        self._time = time.time()
        self.wait = settle  # after each gesture

    def tap(self, place, times=1, between=None):
        """Several taps come a tenth of a second apart. `between` is waited for after each."""
        at = self._begin(place)
        for count in range(1, times + 1):
            self._send("down", at, count)
            self._send("up", at, count)
            (between or self.wait)(self.page)

    def drag(self, source, destination, before_release=None):
        start = self._begin(source)
        end = destination if isinstance(destination, tuple) else point(destination)
        self._send("down", start)
        self._send("move", end)
        if before_release:
            before_release()
        self._send("up", end)
        self.wait(self.page)

    def _begin(self, place):
        self._time = max(self._time, time.time()) + 1
        return place if isinstance(place, tuple) else point(place)

    def _send(self, kind, at, count=1):
        self._time += 0.05
        place = {"x": at[0], "y": at[1]}
        if self.touch:
            name = {"down": "touchStart", "move": "touchMove", "up": "touchEnd"}[kind]
            device, event = "Touch", {"touchPoints": [] if kind == "up" else [place]}
        else:
            name = {"down": "mousePressed", "move": "mouseMoved", "up": "mouseReleased"}[kind]
            device, event = "Mouse", place | {"button": "left", "clickCount": count}
        event |= {"type": name, "timestamp": self._time}
        self._browser.send(f"Input.dispatch{device}Event", event)


def touch(page, control):
    """Scrolls to a control in a dialog, and taps it."""
    expect(control).to_be_visible()
    control.evaluate("node => node.scrollIntoView({ block: 'center' })")
    page.hand.tap(control)


def enter(page, field):
    touch(page, field)
    expect(field).to_be_focused(timeout=5000)


def type_into(page, field, text):
    enter(page, field)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)


def paste_into(page, field, text):
    page.context.grant_permissions(["clipboard-write", "clipboard-read"])
    enter(page, field)
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("ControlOrMeta+v")


def pick(page, menu, label):
    """A tap opens the browser's own list, which only keys can reach."""
    enter(page, menu)
    page.keyboard.type(label)
    page.keyboard.press("Enter")
    expect(menu.locator("option:checked")).to_contain_text(label, timeout=5000)


def slide(page, slider, value):
    """Taps the track where the value lies."""
    least, most = (int(slider.get_attribute(end)) for end in ("min", "max"))
    slider.scroll_into_view_if_needed()
    track, thumb = box(slider), 16
    x = track["x"] + thumb / 2 + (track["width"] - thumb) * (value - least) / (most - least)
    page.hand.tap((x, track["y"] + track["height"] / 2))
    expect(slider).to_have_value(str(value), timeout=5000)


def choose(page, **settings):
    page.hand.tap(page.locator("#open-settings"))
    for name, value in settings.items():
        control = page.locator(f"[data-setting={name}]")
        if name == "zoom":
            slide(page, control, value)
        elif control.is_checked() != value:
            touch(page, control)
    touch(page, page.locator("#settings-dialog .close"))
    expect(page.locator("#settings-dialog")).to_be_hidden()


def move_of(game, action):
    return next(move for move in game.view().moves() if move.action == action)


def columns_on(page):
    return page.locator(".pile").evaluate_all(
        """piles => piles.slice(-7).map(pile => [...pile.querySelectorAll("[data-card]")]
            .sort((a, b) => a.style.zIndex - b.style.zIndex).map(card => +card.dataset.card))"""
    )


def expect_table(page, game):
    expect(page.locator("#moves")).to_have_text(str(len(game.actions)))
    assert columns_on(page) == [list(cards) for cards in game.view().columns]


def out_of_sight(page, selector):
    """The matches that are off the screen, or under something else."""
    return page.evaluate(
        """(selector) => [...document.querySelectorAll(selector)].filter(node => {
            const { x, y, width, height } = node.getBoundingClientRect();
            const found = document.elementFromPoint(x + width / 2, y + 0.85 * height);
            return !(node.closest(".card") ?? node).contains(found);
        }).map(node => (node.closest(".card") ?? node).outerHTML.slice(0, 120))""",
        selector,
    )


def reach(tab, wanted, rules="standard"):
    deal, game = play_until(wanted, rules)
    tab.start(deal, rules)
    tab.play(game.actions)
    return game
