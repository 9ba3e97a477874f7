"""From a file's bytes to plain text, however it was saved."""

import codecs
import re
import unicodedata

from easthaven_env.checks import InputError

SIZE_LIMIT = 64 * 1024  # bytes, or characters of a str

# UTF-32 comes first, because its mark begins with UTF-16's.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_EMOJI_SELECTORS = "\ufe0e\ufe0f"
_TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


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
    """A wrong guess cannot change a card: it garbles a title, or gives an unknown card."""
    for marks, encoding in _MARKS:
        if content.startswith(marks):
            return content.decode(encoding, "replace")
    if content.count(0) > len(content) // 8:
        little_endian = content[1::2].count(0) > content[::2].count(0)
        return content.decode("utf-16-le" if little_endian else "utf-16-be", "replace")
    return _STRAY_BYTES.sub(_as_windows_text, content.decode("utf-8", "surrogateescape"))


def _as_windows_text(stray: re.Match[str]) -> str:
    """Bytes that are not UTF-8 are most often Windows' dashes, quotes and no-break spaces."""
    return stray[0].encode("utf-8", "surrogateescape").decode("cp1252", "replace")
