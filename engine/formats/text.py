"""A file's bytes as text that every reader can rely on."""

import re
from collections.abc import Iterator
from itertools import islice

from engine.errors import InputError
from engine.words import WHITESPACE

_FILLED_LINE = re.compile(rb"\S[^\n]*")
_OTHER_ENCODING = "set `encoding` to the one that the file was saved in, such as cp1252 or utf-16"


def as_utf8(data: bytes, encoding: str = "utf-8", advice: str = _OTHER_ENCODING) -> bytes:
    """The text in UTF-8, with no byte order mark, and with every line break a line feed."""
    try:
        text = _without_marks(data.decode(encoding))
    except UnicodeDecodeError as error:
        before = _with_line_feeds(error.object[: error.start].decode(encoding, "replace").encode())
        cause = f"the byte 0x{error.object[error.start]:02X} is not {encoding} text; {advice}"
        raise InputError(cause, line=line_at(before, len(before))) from None
    except (LookupError, ValueError):
        raise InputError(f"the file cannot be read as {encoding[:40]!r}", field="encoding") from None
    text = _with_line_feeds(text)
    if (position := text.find(b"\0")) >= 0:
        raise InputError(f"a NUL character is not text; {advice}", line=line_at(text, position))
    return text


def line_at(text: bytes, position: int) -> int:
    return text.count(b"\n", 0, position) + 1


def opening_lines(text: bytes, count: int = 200) -> list[str]:
    """The starts of the first lines that are not blank, stripped: enough to tell a format by."""
    found = islice(_FILLED_LINE.finditer(text), count)
    return [line[0][:10_000].decode(errors="ignore").rstrip(WHITESPACE) for line in found]


def split_lines(text: bytes) -> list[str]:
    """Only a line feed ends a line: `splitlines` would also cut at characters that a word may hold."""
    lines = text.decode().split("\n")
    return lines if lines[-1] else lines[:-1]


def numbered_lines(text: bytes) -> Iterator[tuple[int, str]]:
    return enumerate(split_lines(text), 1)


def shown(value: str) -> str:
    """A piece of the user's text, quoted and short enough for a message."""
    return repr(value if len(value) <= 40 else value[:40] + "…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _without_marks(text: str) -> bytes:
    """Files that were joined end to end keep a byte order mark at the start of each."""
    text = text.removeprefix("\ufeff")
    return (text.replace("\n\ufeff", "\n").replace("\r\ufeff", "\r")).encode()


def _with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
