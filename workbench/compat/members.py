"""Gives classes and functions the old names of their members and parameters."""

from workbench.compat.lookup import warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any
else:
    Any, Callable = object, list  # only for annotations


class _Alias:
    """The old name of a method or an attribute.

    Every class that defines the new name has an alias of its own, which leads to that class's definition.
    So `super().old_name()` reaches the next class, and does not come back to the caller.
    """

    def __init__(self, owner: type, old: str, new: str) -> None:
        self._owner, self._old, self._new = owner, old, new

    def __get__(self, instance: object, cls: type) -> object:
        if instance is None and not hasattr(cls, self._new):  # only instances have the attribute
            return self
        self.warn()
        if self._new in getattr(instance, "__dict__", ()) or self._new not in vars(self._owner):
            return getattr(cls if instance is None else instance, self._new)
        member = vars(self._owner)[self._new]
        return member.__get__(instance, cls) if hasattr(member, "__get__") else member

    def __set__(self, instance: object, value: object) -> None:
        self.warn()
        setattr(instance, self._new, value)

    def warn(self) -> None:
        warn(f"{self._owner.__name__}.{self._old}", f"{self._owner.__name__}.{self._new}")


def add_old_members(base: Any, renamed: dict[str, str]) -> None:
    """Give a class and all its subclasses, present and future, the old names of its members."""

    def adapt(cls: type) -> None:
        for old, new in renamed.items():
            # A subclass overrides the old name either itself or through a mixin.
            owner = next(one for one in cls.__mro__ if old in vars(one) or new in vars(one))
            if new not in vars(owner) and not isinstance(vars(owner)[old], _Alias):
                setattr(cls, new, vars(owner)[old])
                setattr(cls, old, alias := _Alias(cls, old, new))
                alias.warn()
            elif new in vars(cls) and old not in vars(cls):
                setattr(cls, old, _Alias(cls, old, new))

    for old, new in renamed.items():
        setattr(base, old, _Alias(base, old, new))
    if fields := {old: new for old, new in renamed.items() if new in getattr(base, "__match_args__", ())}:
        accept_keywords(base, "__new__" if issubclass(base, tuple) else "__init__", fields)
    for_subclasses(base, adapt)


def for_subclasses(base: Any, adapt: Callable[[Any], None]) -> None:
    """Call `adapt` with each subclass that exists, and with each later one when it is defined."""
    earlier = vars(base).get("__init_subclass__")

    def on_subclass(cls: Any, /, **keywords: object) -> None:
        (earlier.__get__(None, cls) if earlier else super(base, cls).__init_subclass__)(**keywords)
        adapt(cls)

    base.__init_subclass__ = classmethod(on_subclass)
    subclasses = base.__subclasses__()
    for cls in subclasses:
        adapt(cls)
        subclasses += cls.__subclasses__()


def wrap(owner: Any, name: str, around: Callable[..., object]) -> None:
    """Replace a function or a method by one that calls `around(original, *arguments, **keywords)`."""
    from functools import wraps

    member = vars(owner)[name]
    is_decorated = isinstance(member, classmethod | staticmethod)
    original = member.__func__ if is_decorated else member

    @wraps(original)
    def wrapper(*arguments: object, **keywords: object) -> object:
        return around(original, *arguments, **keywords)

    setattr(owner, name, type(member)(wrapper) if is_decorated else wrapper)


def accept_keywords(owner: Any, name: str, renamed: dict[str, str]) -> None:
    def call(original: Any, /, *arguments: object, **keywords: object) -> object:
        for old in renamed.keys() & keywords.keys():
            warn(f"The parameter {old} of {original.__qualname__}", renamed[old])
            keywords[renamed[old]] = keywords.pop(old)  # `dataclasses.replace` passes both names
        return original(*arguments, **keywords)

    wrap(owner, name, call)


def restore(
    cls: type, name: str, new: str, function: Callable[..., object], is_property: bool = False
) -> None:
    """Put back a method or a property that has no successor of the same shape."""

    def member(*arguments: object, **keywords: object) -> object:
        warn(f"{cls.__name__}.{name}", new)
        return function(*arguments, **keywords)

    setattr(cls, name, property(member) if is_property else member)
