"""Carrying out a plan."""

from workbench.runner.controls import Controls
from workbench.runner.run import execute, prepare_dataset, probe_alone

__all__ = ["Controls", "execute", "prepare_dataset", "probe_alone"]
