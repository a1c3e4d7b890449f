"""What the service adds to the engine: latency, behaviour under load, and a corpus of a million sentences."""

# Every lambda here is called before its loop goes on.
# ruff: noqa: B023

import asyncio
import lzma
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np
import orjson
import psutil
from sqlalchemy import insert, select

from app.settings import Settings
from app.storage.database import Database
from app.storage.models import JobRow
from benchmarks.measure import arguments, print_table, timed
from benchmarks.programs import wait_until
from benchmarks.stack import Service, running_service
from benchmarks.workloads import endless_job, grammar_job, sentences
from engine.formats.brackets import bracket_lines
from engine.formats.grammars import read_grammar
from engine.formats.strings import pack_strings
from engine.parsing.parser import Parser

Row = tuple[str, str, str]
_ARITHMETIC = "E -> E '+' T | T\nT -> T '*' F | F\nF -> '(' E ')' | 'x'"


def _wall(work: Callable[[], object], repeats: int = 1) -> float:
    return timed(work, repeats, time.perf_counter)[0]


def _median_ms(work: Callable[[], object], repeats: int) -> float:
    return 1000 * statistics.median(_wall(work) for _ in range(repeats))


def start(service: Service, _: Path) -> Iterator[Row]:
    service.programs["serve"].stop()
    service.programs["serve"].start()
    yield "A second start, until `/readyz`", f"{_wall(service.wait_until_ready):.1f} s", "5 s"


def tiny(service: Service, _: Path) -> Iterator[Row]:
    words = {"kind": "grammar", "positive": ["ab", "aabb"], "negative": ["a", "ba"]}
    requests = {
        "auto": words,
        "ga-table": words | {"algorithm": "ga-table"},
        "treebank": {"kind": "treebank", "sentences": sentences(3), "selection": "leaf"},
    }
    for name, request in requests.items():
        runs = [timed(lambda: service.run_job(request), 1, time.perf_counter) for _ in range(21)]
        whole = statistics.median(seconds for seconds, _ in runs)
        own = statistics.median(job["result"]["seconds"] for _, job in runs)
        figures = f"{1000 * whole:.0f} ms ({1000 * own:.0f} in the task); first {1000 * runs[0][0]:.0f} ms"
        yield f"A tiny job ({name}), POST to succeeded", figures, "300 ms"


def word(service: Service, _: Path) -> Iterator[Row]:
    path = f"/v1/grammars/{service.call('POST', '/v1/grammars', content=_ARITHMETIC)['id']}/parse"
    pairs = [
        (
            _wall(lambda: service.call("GET", "/healthz")),
            _wall(lambda: service.call("POST", path, json={"words": ["x+x*x"]})),
        )
        for _ in range(1000)
    ]
    health, parse = 1000 * np.median(pairs, axis=0)
    yield (
        "One short word with its tree",
        f"{parse:.2f} ms; `/healthz` {health:.2f} ms",
        f"{2 * health + 1:.2f} ms",
    )


def batch(service: Service, _: Path) -> Iterator[Row]:
    induced = service.run_job({"kind": "treebank", "sentences": sentences(2000), "selection": "leaf"})
    small = service.call("POST", "/v1/grammars", content=_ARITHMETIC)["id"]
    drawn = service.call("POST", f"/v1/grammars/{small}/generate", json={"count": 10_000, "max_length": 30})
    for name, id, words in (
        ("small", small, [" ".join(each) for each in drawn["words"]]),
        ("induced", induced["grammar_id"], sentences(10_000, seed=1)),
    ):
        parser = Parser(read_grammar(service.http.get(f"/v1/grammars/{id}").content).grammar)
        body, path = orjson.dumps({"words": words}), f"/v1/grammars/{id}/parse"
        engine = _wall(lambda: bracket_lines(parser.parse(pack_strings(words, "whitespace")).trees), 2)
        http = _wall(lambda: service.http.post(path, content=body).raise_for_status(), 2)
        figures = f"{1000 * http:,.0f} ms; engine {1000 * engine:,.0f} ms ({http / engine - 1:+.0%})"
        yield f"10,000 words with trees, {name} grammar, one core", figures, "+30% from 1 s"


def cores(service: Service, _: Path) -> Iterator[Row]:
    def parse_job(on: Service) -> float:
        id = on.call("POST", "/v1/grammars", content="S -> S S [0.4] | 'a' [0.3] | 'b' [0.3]")["id"]
        request = {"kind": "parse", "grammar_id": id, "words": ["ab" * 60] * 20_000}
        return _wall(lambda: on.run_job(request), 2)

    with running_service(job_threads=1) as narrow:
        one, two = parse_job(narrow), parse_job(service)
    yield "A large parse job, one core and two", f"{one:.1f} s and {two:.1f} s ({one / two:.2f}x)", "1.7x"


def polling(service: Service, _: Path) -> Iterator[Row]:
    ids = [service.call("POST", "/v1/jobs", json=endless_job(seed=seed))["id"] for seed in range(2)]
    wait_until(lambda: service.call("GET", "/v1/jobs?status=running")["total"] == 2)

    async def poll(client: int, pause: float, seconds: list[float]) -> None:
        """A bare connection, since 50 httpx clients would take more of the two cores than the service."""
        reader, writer = await asyncio.open_connection("127.0.0.1", service.http.base_url.port)
        request = f"GET /v1/jobs/{ids[client % 2]} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        await asyncio.sleep(pause * client / 50)
        until = time.perf_counter() + 8
        while (began := time.perf_counter()) < until:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(head)
            await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            seconds.append(time.perf_counter() - began)
            await asyncio.sleep(pause)
        writer.close()

    async def all_poll(pause: float) -> list[float]:
        seconds: list[float] = []
        await asyncio.gather(*(poll(client, pause, seconds) for client in range(50)))
        return seconds

    for name, pause in (("every 100 ms", 0.1), ("without a pause", 0.0)):
        seconds = asyncio.run(all_poll(pause))
        median, p99 = 1000 * np.percentile(seconds, [50, 99])
        figures = f"p99 {p99:.0f} ms, median {median:.1f} ms, no error in {len(seconds):,}"
        yield f"50 clients polling {name}, both cores learning", figures, "100 ms"
    slowest = max(_wall(lambda: service.call("POST", f"/v1/jobs/{id}/cancel")) for id in ids)
    yield "Cancelling a running job", f"{1000 * slowest:.0f} ms", "2 s"


def listing(service: Service, _: Path) -> Iterator[Row]:
    job = service.run_job(grammar_job())
    database = Database(Settings(data_dir=service.folder / "gramsmith-data"))
    with database.writing() as session:
        row = session.execute(select(JobRow.__table__).where(JobRow.id == job["id"])).one()._asdict()
        session.execute(insert(JobRow), [row | {"id": JobRow.new_id()} for _ in range(10_000)])
    for query in ("", "?status=succeeded&kind=grammar", "?limit=1000"):
        milliseconds = _median_ms(lambda: service.call("GET", f"/v1/jobs{query}"), 21)
        yield f"`GET /v1/jobs{query}` among 10,000", f"{milliseconds:.1f} ms", ""


def million(service: Service, data: Path) -> Iterator[Row]:
    totals = []
    for count in (100_000, 1_000_000):
        seconds, figures = _from_text_to_trees(service, data, count, "leaf")
        totals.append(seconds)
        yield f"{count:,} sentences, `ps2` + `leaf`", figures, "4 GB"
    yield "Ten times the sentences", f"{totals[1] / totals[0]:.1f}x the time", "12x"


def million_auto(service: Service, data: Path) -> Iterator[Row]:
    figures = _from_text_to_trees(service, data, 1_000_000, "auto")[1]
    yield "1,000,000 sentences, the default learner", figures, "1,200 s, 6 GB"


def _from_text_to_trees(service: Service, data: Path, count: int, selection: str) -> tuple[float, str]:
    with lzma.open(data / "text" / "novels.txt.xz") as source:
        text = b"".join(islice(source, count))
    api = psutil.Process(service.programs["serve"].process.pid)
    with _peak_memory(service) as peak:
        upload, corpus = timed(
            lambda: service.call("POST", "/v1/corpora", content=text), 1, time.perf_counter
        )
        request = {"kind": "treebank", "corpus_id": corpus["id"], "selection": selection}
        learning, job = timed(lambda: service.run_job(request), 1, time.perf_counter)
        began, trees, sizes = time.perf_counter(), 0, [api.memory_info().rss]
        with service.http.stream("GET", f"/v1/treebanks/{job['treebank_id']}?format=brackets") as reply:
            for block in reply.iter_raw(2**22):
                trees += block.count(b"\n")
                sizes.append(api.memory_info().rss)
        download = time.perf_counter() - began
    if trees != corpus["word_count"] or job["result"]["stopped"] != "settled":
        raise RuntimeError(f"{trees} trees came back for {corpus['word_count']} sentences: {job['result']}")
    times = f"{upload:.1f} s up, {learning:.1f} s job, {download:.1f} s down"
    memory = f"{peak[0] / 2**30:.2f} GB; the download adds {(max(sizes) - sizes[0]) / 2**20:.0f} MB"
    return upload + learning + download, f"{times}; {memory}"


@contextmanager
def _peak_memory(service: Service) -> Iterator[list[int]]:
    """The most resident memory that the service's processes have together, shared pages counted in each."""
    peak, done, serve = [0], threading.Event(), service.programs["serve"]

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                processes = [psutil.Process(serve.process.pid), *serve.descendants()]
                peak[0] = max(peak[0], sum(process.memory_info().rss for process in processes))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


PARTS = {
    part.__name__: part for part in (start, tiny, word, batch, cores, polling, listing, million, million_auto)
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    given = parser.parse_args()

    def rows() -> Iterator[Row]:
        for name in given.only:
            with running_service(job_threads=1 if name == "batch" else 2) as service:
                yield from PARTS[name](service, given.data)

    print_table(["What", "Measured", "Target"], rows())


if __name__ == "__main__":
    main()
