"""Makes up each module that is gone, and adds the old names to a remaining module when it is loaded."""

import sys

from workbench.compat.adapters import ADAPTERS, REBUILT
from workbench.compat.lookup import Program, deprecation_message, find, load, warn
from workbench.compat.members import accept_keywords, add_old_members
from workbench.compat.tables import MOVED, NEW_KEYWORDS, NEW_MEMBERS, NEW_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
    from typing import Any
else:
    ModuleType = type(sys)
    Any, CodeType, ModuleSpec, Sequence = object, object, object, list  # only for annotations

_PATCHED = {*NEW_NAMES, *REBUILT, *NEW_MEMBERS, *NEW_KEYWORDS, *ADAPTERS}


def install() -> None:
    """Add the import hook. It goes first, or a `__pycache__` left in an old package's folder would win."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


class _Finder:
    """The import hook."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _PATCHED:
            return None
        from importlib.machinery import ModuleSpec, PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:  # a folder without an __init__.py has none
            spec.loader = _patching_loader(name, spec.origin)
            return spec
        if name not in MOVED:
            return None
        loader: Any = _MovedLoader()
        is_package = any(old.startswith(f"{name}.") for old in MOVED)
        return ModuleSpec(name, loader, origin=__file__, is_package=is_package)


class _MovedModule(ModuleType):
    """A module that is gone. Assigning to one of its names, such as a limit, changes the name of today."""

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("__") or f"{self.__name__}.{name}" in MOVED:  # set by the import system
            super().__setattr__(name, value)
        else:
            setattr(*self._locate(name), value)

    def __delattr__(self, name: str) -> None:
        delattr(*self._locate(name))

    def _locate(self, name: str) -> tuple[ModuleType, str]:
        new = NEW_NAMES[self.__name__].get(name, f"{MOVED[self.__name__]}.{name}")
        warn(f"{self.__name__}.{name}", new)
        module, _, name = new.rpartition(".")
        return load(module), name


class _MovedLoader:
    """Makes up a module that is gone."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _MovedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        Program.has_old_imports = True
        _add_old_names(module)

    def get_code(self, name: str) -> CodeType:
        """Return the code for `python -m`, which runs the new module."""
        import warnings

        old, new = name.removesuffix(".__main__"), MOVED[name].removesuffix(".__main__")
        message = deprecation_message(f"python -m {old}", f"python -m {new}")
        warnings.warn_explicit(message, DeprecationWarning, old, 1, "__main__")
        return compile(f"import runpy; runpy.run_module({new!r}, {{}}, '__main__', True)", old, "exec")


def _patching_loader(name: str, file: str) -> Any:
    from importlib.machinery import SourceFileLoader

    class PatchingLoader(SourceFileLoader):
        def exec_module(self, module: ModuleType) -> None:
            super().exec_module(module)
            _patch(name, module)

    return PatchingLoader(name, file)


def _patch(name: str, module: ModuleType) -> None:
    """Add the old names to a module of today and to its classes."""
    if name in NEW_NAMES or name in REBUILT:
        _add_old_names(module)
    for path, renamed in NEW_KEYWORDS.get(name, {}).items():
        class_name, _, function = path.rpartition(".")
        accept_keywords(getattr(module, class_name) if class_name else module, function, renamed)
    for class_name, renamed in NEW_MEMBERS.get(name, {}).items():
        add_old_members(getattr(module, class_name), renamed)
    if name in ADAPTERS:
        ADAPTERS[name](module)


def _add_old_names(module: ModuleType) -> None:
    old_module = module.__name__
    new_module, renamed = MOVED.get(old_module), NEW_NAMES.get(old_module, {})
    rebuilt = REBUILT.get(old_module, {})
    built: dict[str, object] = {}

    def public_names() -> list[str]:
        current = vars(load(new_module or old_module))
        unchanged = current.get("__all__") or [name for name in current if not name.startswith("_")]
        return sorted({*unchanged, *renamed, *rebuilt})

    def get(name: str) -> object:
        old = f"{old_module}.{name}"
        if name in rebuilt:
            new, build = rebuilt[name]
            if name not in built:
                built[name] = build()
            value = built[name]
        elif name in renamed:
            value = find(new := renamed[name])
        elif old in MOVED:
            return load(old)
        elif new_module and name == "__all__":
            return public_names()
        elif new_module and not name.startswith("__") and hasattr(load(new_module), name):
            value = find(new := f"{new_module}.{name}")
        else:
            raise AttributeError(f"module {old_module!r} has no attribute {name!r}")
        warn(old, new)
        return value

    vars(module)["__getattr__"] = get
    if new_module:
        vars(module)["__dir__"] = public_names
    elif exported := vars(module).get("__all__"):
        # `import *` reads the list, but nothing else should advertise the old names.
        vars(module)["__all__"] = _Exported(exported, [*renamed])


class _Exported(list[str]):
    """An `__all__` that gives a released program's `import *` the old names too."""

    def __init__(self, names: list[str], old_names: list[str]) -> None:
        super().__init__(names)
        self._old_names = old_names

    def __getitem__(self, index: Any) -> Any:
        return [*self, *(self._old_names if Program.has_old_imports else ())][index]
