"""Execute plans: queue and run the trials, record their results, resume runs, and clean up."""

from workbench.runner.controls import Controls
from workbench.runner.entry_points import (
    check_plan,
    execute,
    plan_search,
    prepare_dataset,
    probe_disk_exclusively,
    resume,
)
from workbench.runner.housekeeping import clean, remove_leftovers_if_idle
from workbench.runner.resuming import can_resume, why_not_resume
from workbench.runner.sql_check import check_sql

__all__ = [
    "Controls",
    "can_resume",
    "check_plan",
    "check_sql",
    "clean",
    "execute",
    "plan_search",
    "prepare_dataset",
    "probe_disk_exclusively",
    "remove_leftovers_if_idle",
    "resume",
    "why_not_resume",
]
