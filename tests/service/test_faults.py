import json
import os
import signal
from urllib.parse import urlsplit

import psutil
import pytest

from benchmarks.faults import STACKS, fault_run
from benchmarks.programs import wait_until
from benchmarks.stack import running_service
from benchmarks.workloads import endless_job, grammar_job


@pytest.mark.parametrize("name", STACKS)
def test_every_job_survives_a_kill_of_each_part(installed, name):
    with installed(running_service(lease_s=3, **STACKS[name])) as service:
        report = fault_run(service, jobs=15, kills=5, seed=0)
    assert report.faults == []
    assert len(report.kills) >= 4


def test_a_job_that_keeps_killing_its_process_fails_with_the_reason_and_keeps_its_best(stack):
    id = stack.call("POST", "/v1/jobs", json=endless_job())["id"]
    wait_until(lambda: stack.http.get(f"/v1/jobs/{id}/grammar").is_success)

    def pids():
        lines = [line for line in stack.logs().splitlines() if id in line and '"task started"' in line]
        return [json.loads(line)["pid"] for line in lines]

    for attempt in range(5):
        os.kill(wait_until(lambda attempt=attempt: pids()[attempt:])[0], signal.SIGKILL)
    job = stack.wait_for(stack.call("GET", f"/v1/jobs/{id}"))
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", 5, "worker_lost")
    assert "SIGKILL" in job["error"]["detail"]
    assert job["grammar_id"] and job["result"]["stopped"] == "failed"
    stack.run_job(grammar_job())


def test_outages_are_named_lose_no_job_and_show_no_secret(distributed, refused):
    distributed.redis.program.kill()
    try:
        job = distributed.call("POST", "/v1/jobs", json=grammar_job())
        replies = [distributed.http.get("/readyz")]
        distributed.postgres.program.stop()
        replies += [distributed.http.get(path) for path in ("/readyz", f"/v1/jobs/{job['id']}")]
        replies.append(distributed.http.post("/v1/jobs", json=grammar_job()))
        assert "gramsmith_database_up 0.0" in distributed.http.get("/metrics").text
    finally:
        distributed.postgres.start()
        distributed.redis.start()
    for reply, part in zip(replies, ("broker", "database", "database", "database"), strict=True):
        assert part in refused(reply, 503)["detail"]
    assert distributed.wait_for(job)["status"] == "succeeded"
    distributed.wait_until_ready()

    distributed.http.get("/v1/jobs/open-sesame")
    wait_until(lambda: "/v1/jobs/***" in distributed.logs())
    seen = distributed.logs() + "".join(reply.text for reply in replies)
    for secret in (
        "open-sesame",
        *(urlsplit(each.url).password for each in (distributed.postgres, distributed.redis)),
    ):
        assert secret not in seen


def test_a_worker_that_was_full_when_redis_died_takes_tasks_again(installed):
    with installed(running_service(redis=True, workers=1, concurrency=1)) as service:
        id = service.call("POST", "/v1/jobs", json=endless_job())["id"]
        wait_until(lambda: service.call("GET", f"/v1/jobs/{id}")["status"] == "running")
        service.redis.program.kill()
        assert service.wait_for(service.call("POST", f"/v1/jobs/{id}/cancel"))["status"] == "cancelled"
        wait_until(lambda: "broker" in service.programs["worker-1"].log.read_text(), 10)
        service.redis.start()
        job = service.call("POST", "/v1/jobs", json=grammar_job(), headers={"Prefer": "wait=30"})
    assert job["status"] == "succeeded"


def test_a_new_pool_child_does_not_hold_the_workers_connection_to_redis(distributed):
    worker, port = (
        psutil.Process(distributed.programs["worker-1"].process.pid),
        urlsplit(distributed.redis.url).port,
    )
    distributed.run_job(grammar_job())
    old = worker.children()
    old[0].kill()
    child = wait_until(lambda: [each for each in worker.children() if each not in old and each.nice()])[0]

    def connections(process):
        return [each for each in process.net_connections() if each.raddr and each.raddr.port == port]

    assert connections(worker)
    assert not connections(child)
