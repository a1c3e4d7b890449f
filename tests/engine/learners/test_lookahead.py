import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from benchmarks.programs import wait_until
from engine.learners.lookahead import Lookahead
from engine.learners.run import Run


def square(number, run):
    return number * number


def touch(path, run):
    path.touch()
    return os.getpid()


def once_there(path, run):
    return wait_until(path.exists, 20)


def until_stopped(folder, run):
    (folder / "begun").touch()
    wait_until(run.should_stop, 20)
    (folder / "stopped").touch()
    return "stopped"


def kill_if_helper(searcher, run):
    if os.getpid() != searcher:
        os.kill(os.getpid(), signal.SIGKILL)
    return "done at home"


def fail(run):
    raise ValueError("no luck")


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
def test_each_task_gets_its_own_result_in_whatever_order_they_were_foretold(threads):
    tasks = [partial(square, number) for number in range(30)]
    with Lookahead(Run(threads=threads)) as lookahead:
        results = [lookahead.result(task, tasks[:at:-1]) for at, task in enumerate(tasks)]
    assert results == [number * number for number in range(30)]


def test_an_upcoming_task_is_done_meanwhile_and_only_once(tmp_path):
    later = partial(touch, tmp_path / "done")
    with Lookahead(Run(threads=2)) as lookahead:
        assert lookahead.result(partial(once_there, tmp_path / "done"), [later])
        (tmp_path / "done").unlink()
        assert lookahead.result(later) != os.getpid()
    assert not (tmp_path / "done").exists()


def test_one_thread_does_nothing_ahead(tmp_path):
    with Lookahead(Run()) as lookahead:
        assert (
            lookahead.result(partial(touch, tmp_path / "a"), [partial(touch, tmp_path / "b")]) == os.getpid()
        )
    assert not (tmp_path / "b").exists()


def test_a_task_that_is_no_longer_upcoming_is_stopped(tmp_path):
    with Lookahead(Run(threads=2)) as lookahead:
        lookahead.result(partial(once_there, tmp_path / "begun"), [partial(until_stopped, tmp_path)])
        assert not (tmp_path / "stopped").exists()
        assert lookahead.result(partial(once_there, tmp_path / "stopped"))


def test_a_task_hears_that_the_run_is_cancelled(tmp_path):
    with Lookahead(Run(threads=2, cancelled=(tmp_path / "begun").exists)) as lookahead:
        assert lookahead.result(partial(until_stopped, tmp_path)) == "stopped"


def test_a_tasks_error_reaches_the_search():
    with Lookahead(Run(threads=2)) as lookahead, pytest.raises(ValueError, match="no luck"):
        lookahead.result(fail)


def test_the_search_goes_on_alone_if_a_helper_is_killed():
    with Lookahead(Run(threads=2)) as lookahead:
        assert lookahead.result(partial(kill_if_helper, os.getpid())) == "done at home"
        assert lookahead.result(partial(square, 3)) == 9


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_no_helper_outlives_the_search(ending):
    program = f"""
import os
from engine.learners.lookahead import Lookahead, Run
with Lookahead(Run(threads=3)):
    print(flush=True)
    input()
    {ending}
input()
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as search:
        search.stdout.readline()
        helpers = psutil.Process(search.pid).children()
        os.write(search.stdin.fileno(), b"\n")
        _, alive = psutil.wait_procs(helpers, 20)
        search.kill()
    assert (len(helpers), alive) == (3, [])
