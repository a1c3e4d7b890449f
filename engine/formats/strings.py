"""Many strings packed as words at once, several times faster than token by token."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import numpy as np

from engine.formats.fields import Fields, words_of
from engine.words import Tokenisation, Words, offsets_of, split

_LEAST_WORDS = 100


def pack_strings(words: Sequence[str | Sequence[str]], tokenisation: Tokenisation) -> Words:
    """The same as `Words.of`."""
    if len(words) < _LEAST_WORDS:
        return Words.of(words, tokenisation)
    strings = cast(Sequence[str], words)
    try:
        text = (
            "".join(strings).encode("utf-32-le")
            if tokenisation == "characters"
            else "\n".join(strings).encode()
        )
    except (TypeError, UnicodeEncodeError):
        # Some word is a list of tokens, or has a token at fault, which this names.
        return Words.of(words, tokenisation)
    if tokenisation == "characters":
        points = np.frombuffer(text, np.int32)
        used = np.bincount(points) > 0
        alphabet = Words.of([list(map(chr, np.flatnonzero(used).tolist()))]).alphabet
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        return Words((np.cumsum(used, dtype=np.int32) - np.int32(1))[points], offsets_of(lengths), alphabet)
    if len(packed := pack_spaced(text, tokenisation)) == len(strings):
        return packed
    return pack_strings([string.replace("\n", " ") for string in strings], tokenisation)


def pack_spaced(text: bytes, tokenisation: Tokenisation) -> Words:
    """The words between the line feeds of UTF-8 text, split at `whitespace` or as `prose`."""
    fields = Fields.of(text)
    return words_of(fields.codes, fields.offsets, fields.names, partial(split, tokenisation=tokenisation))
