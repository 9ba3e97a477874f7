"""Bad requests get one clear error, and leave the game as it was."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from served_table import serving
from table_games import DEAL, WINNABLE

from easthaven_app.web import server
from easthaven_app.web.server import MOST_BYTES, names_for

JSON = {"content-type": "application/json"}


@pytest.fixture
def seated(tab):
    before = tab.start(WINNABLE)
    yield tab
    assert tab.load() == before


def test_illegal_moves_and_bad_fields(seated):
    cases = [
        ("move", {"action": 0}, "action 0 is not legal here"),
        ("move", {"action": 417}, "action 417 is not legal here"),
        ("move", {"action": 416.0}, "action must be a whole number"),
        ("move", {"action": True}, "action must be a whole number"),
        ("move", {"action": DEAL, "seconds": -1}, "seconds must be a number"),
        ("move", {"action": DEAL, "auto_play": "yes"}, "auto_play must be true or false"),
        ("redo", {}, "no move to redo"),
        ("restart", {"game": 10**30}, "game must be a whole number"),
        ("restart", {"game": 9, "replaces": 1}, "there is no game 9"),
        ("restart", {"keep": 3, "replaces": 1}, "has no move 4"),
        ("new", {"level": "soft"}, "unknown level 'soft'"),
        ("new", {"level": "easy", "rules": "house"}, "unknown rules preset 'house'"),
        ("new", {"level": "number", "rules": "kings", "number": "-1"}, "not a whole number"),
    ]
    for name, fields, cause in cases:
        refusal = seated.post(name, **fields)
        assert refusal.status_code == 400
        assert cause in refusal.json()["error"]


def test_bodies_that_are_no_json_object(seated):
    nan = b'{"game": 1, "revision": 0, "seconds": NaN}'
    for body in b"", b"{", b"\xff\xfe\xfa", b"[]", b"[" * MOST_BYTES, nan:
        assert seated.http.post("api/clock", content=body, headers=JSON).status_code == 400


_VALUES = st.none() | st.booleans() | st.integers(-1, 2**70) | st.integers(0, 3) | st.text()
_WORDS = st.sampled_from(["standard", "number", "agent", "own", "greedy", [], {}, 0.5])
_NAMES = """game revision action keep replaces replaces_revision level rules number line step agent
    seconds card target cards position columns face_down foundations"""
_ROUTES = """new restart move undo redo hint clock replay verdict hindsight record standing why-not
    review points position position-move position-hint"""


@settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    name=st.sampled_from(_ROUTES.split()),
    fields=st.dictionaries(st.sampled_from(_NAMES.split()), _VALUES | _WORDS),
)
def test_no_fields_crash_the_server(tab, name, fields):
    tab.load() or tab.start(WINNABLE)
    assert tab.post(name, **fields).status_code in (200, 400, 409)


def test_a_value_error_of_our_own_is_not_called_a_bad_request(tab, monkeypatch):
    monkeypatch.setattr("easthaven_app.web.routes.counted_games", lambda *_: int("x"))
    assert tab.post("record", rules="standard").status_code == 500


def test_of_several_tabs_that_move_at_once_one_succeeds(tab):
    tab.start(WINNABLE)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: tab.post("move", action=DEAL), range(4)))
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409, 409]
    assert "another tab" in tab.post("undo").json()["error"]
    assert tab.load()["moves"] == 1


def test_a_forgotten_tab_cannot_abandon_a_game(seated):
    assert seated.post("new", level="normal", rules="standard").status_code == 409


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("host", ["other.example", "localhost.other.example", "other.example@localhost", "[", ""]),
        ("origin", ["http://other.example", "null", "http://127.0.0.1"]),
    ],
)
def test_foreign_hosts_and_origins(seated, header, values):
    move = {"game": 1, "revision": 0, "action": DEAL}
    for value in values:
        assert seated.http.get("", headers={header: value}).status_code == 403
        refusal = seated.http.post("api/move", json=move, headers={header: value})
        assert refusal.status_code == 403
        assert header.title() in refusal.json()["error"]
        assert refusal.headers["x-content-type-options"] == "nosniff"


def test_the_table_answers_to_its_own_names(tab):
    page = tab.http.get("", headers={"host": "localhost:8052", "origin": "http://localhost:8052"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert names_for("0.0.0.0") - {"0.0.0.0"} > names_for("127.0.0.1")


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes a privilege there")
def test_static_files_may_be_links(tmp_path, monkeypatch):
    (tmp_path / "static").mkdir()
    (tmp_path / "static" / "index.html").symlink_to(server.STATIC / "index.html")
    monkeypatch.setattr(server, "STATIC", tmp_path / "static")
    with serving(tmp_path) as tab:
        tab.load()
        assert "<title>Easthaven" in tab.http.get("").text
        assert tab.http.get("%2e%2e/games.sqlite3").status_code == 404


def test_oversized_and_unmeasured_requests_and_forms(seated):
    def status(content, headers=JSON):
        return seated.http.post("api/table", content=content, headers=headers).status_code

    assert status(b"{}".ljust(MOST_BYTES)) == 200
    assert status(b"{}".ljust(MOST_BYTES + 1)) == 413
    assert status(iter([b"{}"])) == 411
    assert status(b"{}", {"content-type": "text/plain"}) == 415
