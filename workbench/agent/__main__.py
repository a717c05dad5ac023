"""Answer JSON lines from the app until it goes away, then leave nothing behind."""

import json
import os
import signal
import sys
import threading
from typing import Any

from workbench.agent.connection import describe
from workbench.agent.service import Service


def say(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def answer(service: Service, request: dict[str, Any]) -> None:
    try:
        say(result=getattr(service, request["call"])(**request["arguments"]))
    except Exception as error:
        say(error=describe(error), kind=type(error).__name__)


def main() -> None:
    service = Service(lambda text: say(progress=text))
    try:
        # Requests run aside, so that the end of the input is seen even while one of them hangs.
        for line in sys.stdin:
            threading.Thread(target=answer, args=(service, json.loads(line)), daemon=True).start()
    finally:
        service.remove_folders()
        if os.getpgrp() == os.getpid():
            # Our own group: the workers and, locally, the server. In Docker it ends with our PID namespace.
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)


if __name__ == "__main__":
    main()
