"""The steps that a trial can measure."""

from workbench.workloads.base import Step
from workbench.workloads.load import Load
from workbench.workloads.range import Range
from workbench.workloads.update import Update

STEPS: dict[str, Step] = {step.name: step for step in (Load(), Range(), Update())}
