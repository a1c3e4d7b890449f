"""Keeping Python's garbage collector out of bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many containers and no cycles, which the collector would walk again and again.

    Where threads overlap, the first to have paused resumes, so collection is never put off for long.
    """
    was_running = gc.isenabled()
    if was_running:
        gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
