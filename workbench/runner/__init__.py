"""Carrying out a plan."""

from workbench.runner.controls import Controls
from workbench.runner.run import execute, prepare_dataset

__all__ = ["Controls", "execute", "prepare_dataset"]
