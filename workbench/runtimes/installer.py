"""Install a server for a runtime, in a helper process so that stopping need not wait for a download."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from filelock import FileLock

from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.model.paths import user_cache
from workbench.runtimes import conda
from workbench.runtimes.base import LineSink, Software
from workbench.runtimes.helper_process import run_in_helper_process


def install(
    work: Callable[[Software], None], software: Software, output: LineSink, cancel: CancelToken
) -> None:
    """Run `work`, and keep all that it prints in a log. A failure names the log, and quotes its end."""
    (folder := user_cache() / "install-logs").mkdir(exist_ok=True)
    log_file = folder / f"{re.sub(r'[^A-Za-z0-9.]+', '-', software.name)[-100:]}.log"
    with log_file.open("w", encoding="utf-8", buffering=1) as log:

        def on_line(line: str) -> None:
            with suppress(ValueError):  # after a stop, the last lines may come when the log is closed
                print(line, file=log)
            output(line)

        try:
            run_in_helper_process(
                f"Installing {software.name}", partial(_install_under_lock, work, software), on_line, cancel
            )
        except Failure as failure:
            first, _, tail = str(failure).partition("\n")
            raise Failure(f"{first.rstrip(':.')}. Its log is {log_file}, and ends with:\n{tail}") from None


def _install_under_lock(work: Callable[[Software], None], software: Software) -> None:
    try:
        with FileLock(conda.cache_folder() / f"{software.fingerprint}.lock"):  # another installer waits here
            work(software)
    except Failure as failure:
        sys.exit(str(failure))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    os._exit(0)  # rattler's threads can crash the interpreter while it shuts down, which would be a failure
