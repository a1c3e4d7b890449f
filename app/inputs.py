"""What samples and corpora have in common: their limits, their summary, and being stored."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from sqlalchemy.orm import Session

from app.limits import Limits
from app.schemas import Tokens
from app.storage import chunks
from app.storage.database import Database
from app.storage.models import Document, InputRow
from engine.errors import InputError
from engine.formats.strings import pack_spaced, pack_strings
from engine.formats.text import as_utf8, split_lines
from engine.words import WHITESPACE, Tokenisation, Words, choose_tokenisation, split

Row = TypeVar("Row", bound=InputRow)
Given = Sequence[str | Sequence[str]]

PREVIEW_WORDS, PREVIEW_TOKENS = 10, 100
_ALPHABET_SHOWN = 200
_INNER_SPACE = re.compile(f"[^{WHITESPACE}][{WHITESPACE}]++[^{WHITESPACE}]")


class Prepared(NamedTuple):
    """Packed before any transaction begins, so that none waits for it."""

    summary: Document
    parts: chunks.Parts

    def add(self, session: Session, model: type[Row], name: str | None, *, inline: bool) -> Row:
        row = model(id=model.new_id(), name=name, inline=inline, summary=self.summary)
        session.add(row)
        chunks.write(session, row.id, self.parts)
        return row

    def store(self, database: Database, model: type[Row], name: str | None) -> Row:
        with database.writing() as session:
            return self.add(session, model, name, inline=False)


def tokenisation_for(words: Given, tokens: Tokens) -> Tokenisation:
    return choose_tokenisation(words) if tokens == "auto" else tokens


def pack_given(words: Given, tokens: Tokens, limits: Limits, place: Callable[[int], str]) -> Words:
    """Words from a request, where `place` names the field of each. `auto` decides string by string."""
    limits.check("max_words", len(words), "there are {} words", field=place(0).partition("[")[0])
    if tokens == "auto":
        # Words are left whole where they can be, since strings pack far faster than lists.
        words = [
            split(word, "whitespace") if isinstance(word, str) and _INNER_SPACE.search(word) else word
            for word in words
        ]
    tokenisation: Tokenisation = "characters" if tokens == "auto" else tokens
    try:
        return pack_strings(words, tokenisation)
    except InputError:
        index = next(n for n, word in enumerate(words) if _is_faulty(word))
        try:
            Words.of([words[index]], tokenisation)
        except InputError as error:
            raise InputError(error.cause, field=place(index)) from None
        raise


def pack_lines(data: bytes, tokens: Tokens, limits: Limits) -> Words:
    """The word on each line of UTF-8 text. A blank line is the empty word."""
    text = as_utf8(data, advice="send the words as UTF-8 text")
    count = text.count(b"\n", 0, -1) + bool(text)
    limits.check("max_words", count, "there are {} words")
    if tokens in ("auto", "characters"):
        return pack_given(split_lines(text), tokens, limits, "lines[{}]".format)
    return pack_spaced(text, tokens).between(0, count)


def _is_faulty(word: str | Sequence[str]) -> bool:
    return "\0" in word if isinstance(word, str) else not all(word) or "\0" in "".join(word)


def check_words(words: Words, limits: Limits, length_limit: str, place: Callable[[int], str]) -> None:
    limits.check("max_words", len(words), "there are {} words")
    lengths = words.lengths
    if len(overlong := np.flatnonzero(lengths > getattr(limits, length_limit))):
        index = int(overlong[0])
        raise limits.excess(length_limit, int(lengths[index]), place(index) + " has {} tokens")


def summarise(words: Words, format: str, tokenisation: Tokenisation, notes: Sequence[str]) -> Document:
    return {
        "format": format,
        "tokens": tokenisation,
        "word_count": len(words),
        "token_count": len(words.tokens),
        "longest": int(words.lengths.max(initial=0)),
        "alphabet_size": len(words.alphabet),
        "alphabet": words.alphabet[:_ALPHABET_SHOWN],
        "notes": list(notes),
    }
