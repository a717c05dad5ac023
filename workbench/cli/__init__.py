"""The command `workbench`: its entry point, which turns errors into messages and exit statuses."""

import io
import signal
import sys

from workbench.cli.window import exec_window_if_possible
from workbench.model.errors import BadInput, Cancelled, Failure


def main() -> None:
    """Run the command line. The imports come late, so that they do not delay the window's opening."""
    if len(sys.argv) == 1:
        exec_window_if_possible()
    import sqlite3

    try:  # each of these modules adds its commands
        from workbench.cli import commands, desktop_entry, dumps, recommend, schedule, stored_runs  # noqa: F401
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    from workbench.cli.arguments import app
    from workbench.cli.output import EXIT_BAD_INPUT, EXIT_FAILED, EXIT_INTERRUPTED, stderr

    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.platform == "win32":  # which would write a redirected output in its own code page
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        sys.stdout.reconfigure(errors="replace")  # a terminal may not have all of the user's characters
    try:
        app(prog_name="workbench")
    except (BadInput, Failure) as error:
        stderr.print(str(error), style="red")
        sys.exit(EXIT_BAD_INPUT if isinstance(error, BadInput) else EXIT_FAILED)
    except (OSError, sqlite3.Error) as error:  # a full disk, or an engine that has gone away
        stderr.print(f"The work could not go on: {error}", style="red")
        sys.exit(EXIT_FAILED)
    except Cancelled:
        sys.exit(EXIT_INTERRUPTED)
