"""From a file's bytes to plain text, however it was saved."""

import json
import re
import unicodedata

from easthaven_env.checks import InputError

SIZE_LIMIT = 64 * 1024  # bytes, or characters of a str

_EMOJI_SELECTORS = "\ufe0e\ufe0f"
_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def plain_text(content: str | bytes) -> str:
    """Without byte-order marks and other invisible characters, and with ordinary spaces."""
    if not isinstance(content, str | bytes | bytearray):
        raise TypeError(f"a deal's text must be str or bytes, not {type(content).__name__}")
    if len(content) > SIZE_LIMIT:
        raise InputError(f"too large for a deal: the limit is {SIZE_LIMIT // 1024} KiB")
    text = content if isinstance(content, str) else _decode(content)
    if "\0" in text:
        raise InputError("this is not text; save the deal as plain text or CSV")
    return "".join(
        unicodedata.normalize("NFKC", character)  # one by one: a run of accents takes square time
        for character in _TERMINAL_COLOURS.sub("", text)
        if unicodedata.category(character) != "Cf" and character not in _EMOJI_SELECTORS
    )


def _decode(content: bytes) -> str:
    """UTF-8, 16 or 32. What is none of them, such as Windows' dashes and quotes, parts cards."""
    return content.decode(json.detect_encoding(content), "replace").replace("\ufffd", " ")
