"""A view's cards, together with hidden ones that are known."""

from types import SimpleNamespace


def knowing(view, known):
    names = "columns", "face_down", "foundations", "stock", "rounds_left", "rules"
    return SimpleNamespace(known=known, **{name: getattr(view, name) for name in names})
