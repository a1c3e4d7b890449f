"""Other cores work on what a search will probably ask for next, before it asks.

The search itself stays one sequence of steps, so it takes the same course on any number of cores. Its tasks
run mostly in Python, which threads would take turns at, so they go to forked processes.
"""

import ctypes
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from itertools import count
from typing import Any, Self, TypeVar

from engine.learners.run import Run

Result = TypeVar("Result")
# It can be pickled, its result depends on nothing else, and it ends soon once its run should stop.
Task = Callable[[Run], Result]

# A search cannot tell enough of its future to keep more busy.
_MOST_PROCESSES = 4
_SECONDS_A_POLL = 0.05

# In a helping process: the ticket of the task that each slot is to go on with.
_tickets: Any = None


class Lookahead:
    """Tasks are told apart by identity. With one thread, nothing is forked and nothing is done ahead."""

    def __init__(self, run: Run) -> None:
        self._run, self._size = run, min(run.threads, _MOST_PROCESSES)
        self._pool: ProcessPoolExecutor | None = None
        self._started: dict[Task[Any], Future[Any]] = {}
        self._slots: dict[Future[Any], int] = {}
        self._numbers = count(1)

    def __enter__(self) -> Self:
        # A daemon may have no children.
        if self._size > 1 and not multiprocessing.current_process().daemon:
            forking = multiprocessing.get_context("fork")
            self._tickets = forking.RawArray(ctypes.c_int64, self._size)
            self._pool = ProcessPoolExecutor(self._size, forking, _begin_helping, (self._tickets,))
            # This forks them all now, before a listener's thread has a grammar to work on and holds locks.
            self._pool.submit(int)
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._keep_only(())
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None

    def result(self, task: Task[Result], upcoming: Iterable[Task[Any]] = ()) -> Result:
        """What the task gives. `upcoming` are all that may still be asked for, the soonest first."""
        if self._pool:
            # If a helper was killed, the search loses only speed.
            with suppress(BrokenExecutor):
                return self._await(self._pool, task, [task, *upcoming])
            self.__exit__()
        return task(self._run)

    def _await(self, pool: ProcessPoolExecutor, task: Task[Result], wanted: list[Task[Any]]) -> Result:
        self._keep_only(wanted)
        while task not in self._started or not self._started[task].done():
            self._slots = {future: slot for future, slot in self._slots.items() if not future.done()}
            free = set(range(self._size)).difference(self._slots.values())
            for each, slot in zip([each for each in wanted if each not in self._started], free, strict=False):
                self._tickets[slot] = ticket = next(self._numbers)
                self._started[each] = future = pool.submit(_help, each, slot, ticket)
                self._slots[future] = slot
            if self._run.should_stop():
                self._tickets[:] = [0] * self._size
            wait(self._slots, _SECONDS_A_POLL, FIRST_COMPLETED)
        result: Result = self._started.pop(task).result()
        return result

    def _keep_only(self, wanted: Iterable[Task[Any]]) -> None:
        for task in self._started.keys() - wanted:
            if (slot := self._slots.get(self._started.pop(task))) is not None:
                self._tickets[slot] = 0


def _begin_helping(tickets: Any) -> None:
    global _tickets
    _tickets = tickets
    # The search's own process hears of an interrupt too, and decides.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _help(task: Task[Result], slot: int, ticket: int) -> Result:
    return task(Run(cancelled=lambda: _tickets[slot] != ticket))
