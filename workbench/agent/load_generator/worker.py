"""One worker process of the load generator.

The worker reads its assignment from the first line of its input, connects and replies. Each later line gives
a time to wait before it replies with its statistics, and whether writers are to stop. The first such line
starts the work. A line may instead ask for one slice of a workload, which then runs only for that time.
"""

import json
import resource
import sys
import time
from dataclasses import replace
from typing import TypedDict, final

from workbench.agent.load_generator.clients import ClientTask, TaskClient, WriterClient
from workbench.agent.load_generator.event_loop import WorkloadLoop, WorkloadSpec
from workbench.agent.load_generator.mix_loop import MixLoop
from workbench.agent.load_generator.stats import LoadStats
from workbench.agent.session import Login


@final
class ClientsAssignment(TypedDict):
    """The clients that one worker runs, each given by its tasks."""

    login: Login
    clients: list[list[ClientTask]]


@final
class WorkloadAssignment(TypedDict):
    """One worker's share of a workload. The worker is number `worker` of `workers`, counted from 0."""

    login: Login
    spec: WorkloadSpec
    worker: int
    workers: int


Assignment = ClientsAssignment | WorkloadAssignment


def _reply(stats: LoadStats) -> None:
    print(json.dumps(vars(stats)), flush=True)


def _connect(assignment: Assignment) -> list[TaskClient | WorkloadLoop]:
    if "spec" in assignment:
        return [(MixLoop if "weights" in assignment["spec"] else WorkloadLoop)(**assignment)]
    return [_connect_client(assignment["login"], tasks) for tasks in assignment["clients"]]


def _connect_client(login: Login, tasks: list[ClientTask]) -> TaskClient:
    first = tasks[0]
    return WriterClient(login, first) if "writer" in first else TaskClient(login, tasks)


def _wait(clients: list[TaskClient | WorkloadLoop], seconds: float, stop: bool) -> None:
    deadline = time.monotonic() + seconds
    for client in clients:
        client.stopping = stop
        if client.ident is None:
            client.start()
    for client in clients:
        client.join(max(deadline - time.monotonic(), 0))


def _run_slice(clients: list[TaskClient | WorkloadLoop], seconds: float, is_last: bool) -> None:
    [loop] = clients
    assert isinstance(loop, WorkloadLoop)
    if seconds:
        loop.run_slice(seconds)
    if is_last:
        loop.finish()


def main() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    try:
        clients = _connect(json.loads(sys.stdin.readline()))
    except Exception as error:
        failed = LoadStats()
        failed.record_error(error)
        _reply(failed)
        return
    _reply(LoadStats())
    idle_cpu_seconds = time.process_time()
    for line in sys.stdin:
        seconds, stop, is_slice = json.loads(line)
        (_run_slice if is_slice else _wait)(clients, seconds, stop)
        total = LoadStats.merged([client.stats() for client in clients])
        _reply(replace(total, cpu_seconds=time.process_time() - idle_cpu_seconds))


if __name__ == "__main__":
    main()
