"""Where a step's writes went."""

from workbench.records import StepResult

DESTINATIONS = {
    "data": "Data pages",
    "log": "Log",
    "doublewrite": "Doublewrite",
    "undo": "Undo",
    "flush": "Memtable flushes",
    "compaction": "Compaction",
    "binary_log": "Binary log",
    "file_growth": "Zero-filled growth (derived)",
    "unattributed": "Unattributed",
}
DERIVED = ("file_growth",)


def breakdown(step: StepResult) -> dict[str, int] | None:
    """The engine's account, and whatever else reached storage."""
    if step.written_by is None or step.written_bytes is None:
        return step.written_by
    return step.written_by | {"unattributed": max(step.written_bytes - sum(step.written_by.values()), 0)}
