"""What the workloads share. A workload is a step that repeats an operation on many connections."""

from workbench.steps.workload.base import Workload
from workbench.steps.workload.measurement import DEFAULT_SECONDS, Operation
from workbench.steps.workload.options import GroupedOptions, WorkloadOptions
from workbench.steps.workload.result import Traffic, WorkloadResult, p99, throughput, traffic_of

__all__ = [
    "DEFAULT_SECONDS",
    "GroupedOptions",
    "Operation",
    "Traffic",
    "Workload",
    "WorkloadOptions",
    "WorkloadResult",
    "p99",
    "throughput",
    "traffic_of",
]
