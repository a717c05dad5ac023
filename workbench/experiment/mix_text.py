"""Writes a mix as the TOML that a user can edit."""

from collections.abc import Iterable

import tomlkit
from tomlkit.items import Array

from workbench.steps.mix.queries import MixQuery


def mix_array(queries: Iterable[MixQuery]) -> Array:
    """Return the value of the key `mix`, with one query on each line."""
    array = tomlkit.array().multiline(True)
    for query in queries:
        entry = tomlkit.inline_table()
        entry.update(name=query.name, weight=query.weight, sql=query.sql)
        array.append(entry)
    return array


def mix_toml(step: str, queries: Iterable[MixQuery], comments: Iterable[str]) -> str:
    """Return the key `mix` to put in place of a step's `log`, with some sentences as comments above it."""
    comments = (f"Put this in place of the key log of the step {step}.", *comments)
    lines = [f"# {' '.join(comment.split())}" for comment in comments]
    return "\n".join([*lines, f"mix = {mix_array(queries).as_string()}"])
