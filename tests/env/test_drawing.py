import io
import logging
import pickle
import random

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageSequence

from easthaven_env import Deal, Game, View, solve
from easthaven_env.drawing import animation, draw_picture, draw_png, draw_text, sprites, table
from easthaven_env.envs.rendering import Renderer

DEAL = 416


def after(*actions):
    game = Game(Deal.pysol(1))
    for action in actions:
        game.play(action)
    return game


def random_views(rules, steps):
    game, rng = Game(Deal.numbered(10017), rules), random.Random(0)
    while not game.over and len(game.actions) < steps:
        yield game.view()
        game.play(rng.choice(game.legal_actions()))


def test_text():
    ace_of_spades_home, ace_of_hearts_home = 8 * 39 + 7, 8 * 26 + 7
    assert draw_text(after(DEAL, ace_of_spades_home, ace_of_hearts_home).view()) == (
        "Stock: 24 cards, 4 rounds left\n"
        "Foundations: -- -- AH AS\n"
        "\n"
        " 1   2   3   4   5   6   7\n"
        "##  ##  ##  ##  ##  ##  ##\n"
        "##  ##  ##  ##  ##  ##  ##\n"
        "KH  3H  2S  KS  9D  QD  JS\n"
        "        3C  4C  5C  TS  QH"
    )


def test_a_picture_is_a_fresh_rgb_array():
    view = after().view()
    first = draw_picture(view)
    assert (first.shape, first.dtype) == ((704, 864, 3), np.uint8)
    first[:] = 0
    assert draw_picture(view).all(axis=2).all()


def test_deals_that_look_alike_are_drawn_alike():
    cards = list(Deal.pysol(1).cards)
    hidden = [place for place in range(52) if place >= 28 or (place < 21 and place % 3 < 2)]
    for place, card in zip(hidden, [cards[place] for place in reversed(hidden)], strict=True):
        cards[place] = card
    game, twin = after(), Game(Deal(cards))
    for alike in (True, True, False):  # until the second round shows the difference
        assert (draw_text(game.view()) == draw_text(twin.view())) == alike
        assert np.array_equal(draw_picture(game.view()), draw_picture(twin.view())) == alike
        game.play(DEAL)
        twin.play(DEAL)


@pytest.mark.parametrize("rules", ["takeback", "kings"])
def test_positions_and_drawings_match_one_to_one(rules):
    views = list(random_views(rules, 40))
    texts = [draw_text(view) for view in views]
    pictures = [hash(draw_picture(view).tobytes()) for view in views]
    together = set(zip(views, texts, pictures, strict=True))
    assert len(together) == len(set(views)) == len(set(texts)) == len(set(pictures)) > 5


@pytest.mark.parametrize("showing", [10, 26])
def test_the_strip_that_shows_of_a_covered_card_tells_it_apart(showing):
    strips = {
        np.array(sprites.covered_face(card, showing))[:showing].tobytes() for card in range(52)
    }
    assert len(strips) == 52


def test_a_column_of_the_whole_pack_fits_in_the_picture():
    image = Image.new("RGB", (table.WIDTH, table.HEIGHT))
    table._lay_column(image, 0, [None, 51], tuple(range(50)), marked=())
    assert table.HEIGHT - 60 < image.getbbox()[3] < table.HEIGHT


def test_a_png_holds_the_picture():
    view = after(DEAL).view()
    assert np.array_equal(Image.open(io.BytesIO(draw_png(view))), draw_picture(view))


def test_each_known_card_shows_where_it_lies():
    view, pictures = after().view(), set()
    texts = [str(view).replace("?? ??", marks, 1) for marks in ("?? ??", "[AS] ??", "?? [AS]")]
    texts += [
        f"{view}\nKnown stock: {'?? ' * gap}{card}" for gap in (0, 1, 30) for card in ("AS", "AH")
    ]
    for text in texts:
        pictures.add(draw_picture(View.parse(text)).tobytes())
    assert len(pictures) == len(texts)


def test_a_mark_shows_on_face_up_cards_alone():
    view = after().view()
    assert np.array_equal(draw_picture(view, marked=view.unseen), draw_picture(view))
    assert not np.array_equal(draw_picture(view, marked=view.columns[0]), draw_picture(view))


def test_a_gif_decodes_to_its_frames(tmp_path):
    colours = np.array([(0, 100, 0), (252, 252, 252), (200, 0, 0)], np.uint8)
    pixels = [colours[np.random.default_rng(0).integers(3, size=(30, 40))] for _ in range(4)]
    pixels[1][5:9, 20:30] = colours[2]  # a patch, which the next frame takes away again
    frames = [Image.fromarray(frame) for frame in pixels]
    with (tmp_path / "a.gif").open("wb") as file:
        animation._write_frames(file, zip(frames, [100, 200, 300, 400], strict=True), frames[0])
    with Image.open(tmp_path / "a.gif") as written:
        assert written.info["loop"] == 0
        read = [frame.convert("RGB") for frame in ImageSequence.Iterator(written)]
    assert [frame.info["duration"] for frame in read] == [100, 200, 300, 400]
    assert np.array_equal([np.array(frame) for frame in read], pixels)


def test_the_gif_of_a_whole_game_is_small_and_true_to_the_table(tmp_path):
    game = Game(Deal.numbered(10002))
    scenes = [("the start", game.view())]
    for action in solve(game).actions:
        game.play(action)
        scenes.append((f"action {action}", game.view()))
    scenes.append(("the end", scenes[-1][1]))
    animation.write_gif(tmp_path / "game.gif", scenes)
    assert (tmp_path / "game.gif").stat().st_size < 6000 * len(scenes)
    with Image.open(tmp_path / "game.gif") as written:
        assert written.n_frames == len(scenes)
        written.seek(len(scenes) - 1)
        last = np.array(written.convert("RGB"), int)
    assert np.abs(last - np.array(animation._draw(*scenes[-1], marked=set()))).mean() < 2


def test_a_window_without_a_display_says_so_once(caplog):
    matplotlib.use("agg")
    window = pickle.loads(pickle.dumps(Renderer("human")))
    with caplog.at_level(logging.WARNING):
        for _ in range(3):
            window.render(after().view())
    window.close()
    assert caplog.text.count("cannot open a window") == 1


@pytest.mark.slow
def test_a_notebook_shows_the_game_and_later_plots(monkeypatch, tmp_path):
    from jupyter_client.manager import run_kernel

    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))

    def pictures(cell):
        messages = []
        kernel.execute_interactive(cell, output_hook=messages.append, timeout=120)
        return [it["msg_type"] for it in messages if "image/png" in it["content"].get("data", ())]

    with run_kernel() as kernel:
        assert pictures(
            "import gymnasium, easthaven_env\n"
            "env = gymnasium.make('Easthaven-v0', render_mode='human')\n"
            "env.reset(); env.step(416);"
        ) == ["display_data", "update_display_data"]
        assert pictures("env.step(416);") == ["display_data"]
        assert pictures("from matplotlib import pyplot; pyplot.plot([1, 2]);") == ["display_data"]
