"""One process of the load generator, with a thread for each connection.

It reads its job, connects and replies. Each later line is a time to wait before it replies with its
tally, and whether writers are to stop; the first such line starts the work.
"""

import json
import sys
import time
from dataclasses import asdict, replace

from workbench.agent.client import Client, Writer
from workbench.agent.session import ServerError
from workbench.agent.tally import Tally


def _reply(tally: Tally) -> None:
    print(json.dumps(asdict(tally)), flush=True)


def main() -> None:
    job = json.loads(sys.stdin.readline())
    try:
        clients = [
            (Writer if "writer" in tasks[0] else Client)(job["login"], tasks) for tasks in job["clients"]
        ]
    except ServerError as error:
        _reply(Tally(error=str(error)))
        return
    _reply(Tally())
    idle_cpu_seconds = time.process_time()
    for line in sys.stdin:
        seconds, stop = json.loads(line)
        deadline = time.monotonic() + seconds
        for client in clients:
            client.stopping = stop
            if client.ident is None:
                client.start()
        for client in clients:
            client.join(max(deadline - time.monotonic(), 0))
        total = Tally.merged([client.tally() for client in clients])
        _reply(replace(total, cpu_seconds=time.process_time() - idle_cpu_seconds))


if __name__ == "__main__":
    main()
