"""The step `replica`, which builds a replica under writes and finds out whether it keeps up."""

from workbench.steps.replica.options import ReplicaOptions
from workbench.steps.replica.result import SUSTAINED_RATE, ReplicaResult
from workbench.steps.replica.step import Replica

__all__ = ["SUSTAINED_RATE", "Replica", "ReplicaOptions", "ReplicaResult"]
