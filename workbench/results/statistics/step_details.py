"""Describes the raw measurements behind a step's figures in sentences."""

from collections.abc import Iterator

from workbench.model.step_result import StepResult
from workbench.model.units import format_bytes, format_seconds


def step_details(step: StepResult) -> Iterator[str]:
    """Yield sentences on the step's phases and CPU time, followed by the result's own details."""
    if step.phases:
        parts = ", ".join(f"{name} {format_seconds(seconds)}" for name, seconds in step.phases.items())
        yield f"The time of the {step.name}: {parts}."
    if step.phases and step.client_cpu_seconds is not None and step.server_cpu_seconds is not None:
        memory = (
            f" The tools held {format_bytes(step.client_memory_bytes)}." if step.client_memory_bytes else ""
        )
        yield (
            f"Its CPU: {step.client_cpu_seconds:.2f} s in the tools, "
            f"{step.server_cpu_seconds:.2f} s in the server.{memory}"
        )
    if step.emulator_cpu_seconds is not None:
        yield (
            f"In the step {step.name}, the disk emulator used {step.emulator_cpu_seconds:.2f} s of CPU, and "
            f"answered {step.late_request_share or 0:.1%} of the requests over a millisecond late."
        )
    yield from step.details()
