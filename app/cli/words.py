"""The commands that put words to a grammar, and draw words from it."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click

from app.cli import parameters as p
from app.cli.exits import Exit
from app.cli.terminal import note, visible, write, write_json, write_json_lines, write_lines, write_table
from app.cli.watching import see_through
from app.cli.wording import SPACED, joined, rejection
from app.client import Client, Refused
from app.client.shapes import Inspection, Tokens, Verdict
from engine.errors import ExportError, InputError

Judged = Iterator[tuple[list[str], list[Verdict]]]

_BATCH_WORDS = 50_000


@click.command()
@p.reference("grammar")
@click.argument("words", nargs=-1, help="The words; by default, the lines of stdin.")
@click.option("--file", "-f", help="A UTF-8 file with a word on each line.")
@click.option("--corpus", help="An uploaded corpus, to parse as a job.")
@click.option("--sample", help="An uploaded sample, to parse as a job.")
@click.option(
    "--trees/--no-trees", default=True, help="Give trees. Without, words are only recognised, much faster."
)
@p.flag("--explain", help="Say how far each rejected word could be right.")
@p.splitting
@p.flag("--json", "as_json", help="Print JSON Lines, with probabilities.")
def parse(
    grammar: str,
    words: tuple[str, ...],
    file: str | None,
    corpus: str | None,
    sample: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Parse words: a line for each, with the verdict, the word and its tree."""
    if sum(map(bool, (words, file, corpus, sample))) > 1:
        raise click.UsageError("give only one of WORDS, --file, --corpus and --sample")
    client = p.connect()
    if corpus or sample:
        judged = _judge_stored(client, grammar, corpus, sample, settings)
    else:
        judged = _judge(client, grammar, words or _lines(file or "-"), settings)
    status = Exit.DONE
    for batch, verdicts in judged:
        if as_json:
            write_json_lines({"word": word, **verdict} for word, verdict in zip(batch, verdicts, strict=True))
        else:
            write(["".join(map(_row, batch, verdicts)).encode()])
        if not all(verdict["accepted"] for verdict in verdicts):
            status = max(status, Exit.REFUSED if any("error" in each for each in verdicts) else Exit.REJECTED)
    sys.exit(status)


def _row(word: str, verdict: Verdict) -> str:
    if verdict["accepted"]:
        return f"accepted\t{visible(word)}\t{visible(verdict['tree'] or '')}\n"
    if "error" in verdict:
        return f"refused\t{visible(word)}\t{visible(verdict['error'])}\n"
    return f"rejected\t{visible(word)}\t{rejection(verdict)}\n"


def _lines(file: str) -> Iterator[str]:
    if file == "-" and sys.stdin.isatty():
        note("Type a word on each line, and end with Ctrl-D.")
    with io.TextIOWrapper(sys.stdin.buffer if file == "-" else Path(file).open("rb"), "utf-8-sig") as lines:
        try:
            yield from (line.removesuffix("\n") for line in lines)
        except UnicodeDecodeError:
            advice = "`gramsmith upload corpus` reads other encodings and gzip, for use with --corpus"
            raise InputError(f"the words are not UTF-8 text; {advice}") from None


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, _BATCH_WORDS)), [])


def _judge(client: Client, grammar: str, words: Iterable[str], settings: dict[str, Any]) -> Judged:
    # By id, so that every batch meets the same grammar even if a newer one takes its name.
    summary = client.grammars.summary(grammar)
    for batch in _batches(words):
        try:
            verdicts = client.grammars.parse(summary, batch, **settings)
        except Refused as refusal:
            if refusal.limit != "max_parse_seconds":
                raise
            verdicts = list(
                client.jobs.results(see_through(client, client.jobs.parse(summary, batch, **settings)))
            )
        yield batch, verdicts


def _judge_stored(
    client: Client, grammar: str, corpus: str | None, sample: str | None, settings: dict[str, Any]
) -> Judged:
    job = see_through(client, client.jobs.parse(grammar, corpus=corpus, sample=sample, **settings))
    if job["corpus_id"]:
        tokens, words = client.corpora.get(job["corpus_id"])["tokens"], client.corpora.words(job["corpus_id"])
    else:
        stored = client.samples.get(job["sample_id"] or "")
        tokens, words = stored["tokens"], (each["word"] for each in client.samples.words(stored))
    return zip(
        _batches(joined(word, tokens) for word in words), _batches(client.jobs.results(job)), strict=True
    )


@click.command()
@p.reference("grammar")
@click.argument("word", help="One word.")
@click.option("--best", "-k", default=1, help="How many of the best trees to give.")
@p.flag("--count", help="Count the derivations.")
@p.flag("--table", help="Give the CYK table.")
@p.flag("--svg", help="Print only the k-th best tree, as SVG.")
@p.splitting
@p.as_json
def inspect(
    grammar: str,
    word: str,
    best: int,
    count: bool,
    table: bool,
    svg: bool,
    tokens: Tokens | None,
    as_json: bool,
) -> None:
    """Give one word's best trees, derivations and CYK table, or say why it is rejected."""
    grammars = p.connect().grammars
    found = grammars.inspect(grammar, word, k=best, count=count, table=table, tokens=tokens)
    if svg and found["accepted"]:
        write([grammars.draw(grammar, word, rank=best - 1, tokens=tokens).encode()])
    elif svg:
        note(f"rejected: {rejection(found)}")
    elif as_json:
        write_json(found)
    else:
        _write_inspection(found)
    sys.exit(Exit.DONE if found["accepted"] else Exit.REJECTED)


def _write_inspection(found: Inspection) -> None:
    if found["accepted"]:
        write_lines([f"accepted, with log probability {found['log_probability']:.4f}"])
    else:
        write_lines([f"rejected: {rejection(found)}"])
    if found["derivations"] is not None:
        write_lines([f"derivations: {found['derivations']}"])
    write_table((f"{each['log_probability']:.4f}", each["tree"]) for each in found["trees"])
    if found["table"]:
        rows = [
            [length, *(",".join(cell) or "." for cell in row)] for length, row in enumerate(found["table"], 1)
        ]
        write_table([(), *reversed(rows), ["", *found["word"]]])


@click.command()
@p.reference("grammar")
@click.option("--count", "-n", type=int, help="How many.", show_default="10")
@click.option("--min-length", type=int, help="The fewest tokens.", show_default="0")
@click.option("--max-length", type=int, help="The most tokens.", show_default="20")
@p.seed
@p.flag("--all", "every", help="All words, shortest first; 1,000 unless --count.")
@p.flag("--json", "as_json", help="Print each word as a JSON list of tokens.")
def generate(grammar: str, every: bool, as_json: bool, **settings: int | None) -> None:
    """Print random words of a grammar's language, or all its short ones."""
    made = p.connect().grammars.generate(grammar, mode="all" if every else "random", **settings)
    if as_json:
        write_json_lines(made["words"])
    else:
        _check_fit_on_lines(made["words"], "[ \t-\r]" if made["tokens"] in SPACED else "[\n\r]")
        write(["".join(joined(word, made["tokens"]) + "\n" for word in made["words"]).encode()])
    if made["truncated"]:
        note(f"There are more than these {len(made['words']):,}; raise --count to see them.")


def _check_fit_on_lines(words: Iterable[Sequence[str]], separators: str) -> None:
    for token in set().union(*words):
        if re.search(separators, token):
            raise ExportError(f"the token {token!r} would be cut in two on a line of text; use --json")
