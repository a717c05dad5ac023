"""What the commands that run trials share: the runtime, the signals, the progress and the closing output."""

import signal
from pathlib import Path

import typer

from workbench import api
from workbench.agent.signals import on_termination
from workbench.cli.output import (
    EXIT_FAILED,
    EXIT_INTERRUPTED,
    print_plan,
    print_results,
    print_written,
    stdout,
)
from workbench.cli.progress import TerminalProgress
from workbench.experiment.plan import Plan
from workbench.model.errors import BadInput, Failure
from workbench.model.records import Run, Status
from workbench.model.variant import one_of
from workbench.results.statistics.comparison import Comparison
from workbench.runner import Controls
from workbench.runtimes import RUNTIME_CHOICES, choose_runtime
from workbench.runtimes.base import Runtime


def runtime_named(name: str) -> Runtime:
    try:
        return choose_runtime(one_of(RUNTIME_CHOICES)(name))
    except (ValueError, Failure) as error:
        raise BadInput(f"--runtime: {error}") from None


def controls_for_signals() -> Controls:
    """Return controls that Ctrl-C, SIGTERM and SIGHUP stop.

    A signal only requests the stop, so that a second Ctrl-C cannot cut the clean-up short.
    """
    controls = Controls()
    signal.signal(signal.SIGINT, lambda *_: controls.stop())
    on_termination(lambda *_: controls.stop())
    return controls


def run_with_progress(run_plan: Plan) -> Run:
    print_plan(run_plan)
    with TerminalProgress() as progress:
        return api.run(run_plan, progress, controls=controls_for_signals())


def report_and_exit(finished: Run, output: Path | None) -> None:
    print_results(Comparison.of(finished))
    if output:
        api.write_report(finished, output)
        print_written(output)
    else:
        stdout.print(f"For a report: workbench report {finished.id} -o report.html")
    raise typer.Exit({Status.DONE: 0, Status.CANCELLED: EXIT_INTERRUPTED}.get(finished.status, EXIT_FAILED))
