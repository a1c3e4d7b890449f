"""Parsing many words on several cores, for a request or for a job."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from app.grammars.schemas import ParseSettings
from app.grammars.verdicts import Verdicts
from app.limits import Limits
from engine.errors import LimitError
from engine.learners.run import Run
from engine.parsing.parser import Parser
from engine.spans import cuts
from engine.words import Words, offsets_of

_SECONDS_A_PART = 0.1
_PARTS_A_THREAD = 16
_TOKENS_A_PART = 500_000


@dataclass(frozen=True)
class Batch:
    """A word that is too long gets an error of its own, and the others are parsed."""

    parser: Parser
    words: Words
    settings: ParseSettings
    errors: dict[int, str]
    seconds: float

    @classmethod
    def of(cls, parser: Parser, words: Words, settings: ParseSettings, limits: Limits) -> "Batch":
        """`errors` has the refusal of each length that is too great, and `seconds` estimates the work."""
        errors, lengths, fitting = {}, words.lengths, words
        for length in np.flatnonzero(np.bincount(lengths))[::-1].tolist():
            try:
                check_length(parser, length, limits)
                break
            except LimitError as error:
                errors[length] = error.cause
        if errors:
            fitting = words.take(lengths < min(errors))
        return cls(
            parser, words, settings, errors, parser.cost(fitting, settings.is_weighted or settings.explain)
        )

    def verdicts(self, threads: int, should_stop: Callable[[], bool]) -> Iterator[Verdicts]:
        """Those of one run of words after another."""
        count = min(self.seconds // _SECONDS_A_PART, _PARTS_A_THREAD * threads)
        count = max(count, len(self.words.tokens) // _TOKENS_A_PART)
        parts = [(0, len(self.words))]
        if count >= 2:
            load = offsets_of((self.words.lengths + 1) ** 2)
            parts = cuts(load, int(load[-1] // count) + 1)
        return Run(threads=threads).map(lambda part: self._parse(*part, should_stop), parts)

    def _parse(self, first: int, last: int, should_stop: Callable[[], bool]) -> Verdicts:
        if should_stop():
            raise LimitError(f"parsing was stopped at its time limit, after {first:,} words")
        words = self.words.between(first, last)
        if not self.errors:
            return Verdicts.of(self.parser, words, self.settings, should_stop)
        lengths = words.lengths
        fits = lengths < min(self.errors)
        errors = {index: self.errors[lengths[index]] for index in np.flatnonzero(~fits).tolist()}
        return Verdicts.of(self.parser, words.take(fits), self.settings, should_stop).among(words, errors)


def check_length(parser: Parser, length: int, limits: Limits) -> None:
    limits.check("max_word_tokens", length, "the word has {} tokens")
    parser.check_length(length)
