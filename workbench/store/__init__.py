"""The result store: one SQLite file in the workspace."""

from workbench.store.store import RunSummary, Store

__all__ = ["RunSummary", "Store"]
