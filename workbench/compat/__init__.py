"""Keeps programs working that were written for release 0.1.0, whose names have since moved or changed.

Every old name warns with its new name. `tables` lists them all, and `adapters` covers what needs more than a
new name. The agent and each of its workers import this package, so it imports nothing else of the product,
and the standard library only on demand.
"""

from workbench.compat.import_hook import install

__all__ = ["install"]
