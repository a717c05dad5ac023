"""Finds today's object for an old name, and warns the program that used the name."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any
else:
    Any = ModuleType = object  # only for annotations


_PACKAGES = ("workbench", "workbench_ui")


class Program:
    """What is known about the running program."""

    has_old_imports = False
    """Whether it has imported a module that is gone. No released program can do without them."""


def deprecation_message(old: str, new: str) -> str:
    return f"{old} is deprecated in Storage Workbench. Use {new} instead."


def warn(old: str, new: str) -> None:
    """Warn at the line of the program that used the old name."""
    import warnings

    frame = sys._getframe()
    between = ("abc", "dataclasses", "importlib._bootstrap", "_frozen_importlib")
    while frame.f_back and ((caller := frame.f_globals.get("__name__", "")) in between or is_compat(caller)):
        frame = frame.f_back
    warnings.warn_explicit(
        deprecation_message(old, new),
        DeprecationWarning,
        frame.f_code.co_filename,
        frame.f_lineno,
        frame.f_globals.get("__name__", "<string>"),
        frame.f_globals.setdefault("__warningregistry__", {}),
    )


def is_product(module: str) -> bool:
    return module.partition(".")[0] in _PACKAGES


def is_compat(module: str) -> bool:
    return module.startswith("workbench.compat.")


def load(module: str) -> ModuleType:
    __import__(module)
    return sys.modules[module]


def find(path: str) -> Any:
    """Return the object that has this full name today."""
    module, _, name = path.rpartition(".")
    return getattr(load(module), name)
