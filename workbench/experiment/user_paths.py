"""Resolves and checks the files and folders that an experiment names. Errors are ValueErrors."""

import os
from difflib import get_close_matches
from pathlib import Path

from workbench.model.errors import shortened

_MAX_PATH_LENGTH, _MAX_NAME_LENGTH = 4096, 255
BACKSLASH_HINT = "A backslash in double quotes begins an escape. Put a Windows path in single quotes."


def existing_file(text: str, base: Path) -> Path:
    """Return the absolute path of a readable file. A relative path starts from `base`."""
    path = _resolve_existing(text, base)
    if not path.is_file():
        raise ValueError(f"{path} is not a file.")
    if not os.access(path, os.R_OK):
        raise ValueError(f"you may not read {path}.")
    return path


def existing_file_or_folder(text: str, base: Path) -> Path:
    """Return the absolute path of a folder or of a readable file. A relative path starts from `base`."""
    path = _resolve_existing(text, base)
    return path if path.is_dir() else existing_file(text, base)


def local_or_remote_folder(text: str, base: Path) -> Path:
    """Return a folder's path, and check that it exists only if the path is relative.

    An absolute path may be on another machine, so it is checked later, when the plan knows the machine.
    That machine runs Linux, so on Windows too such a path needs no drive.
    """
    _check_length(text)
    return Path(text) if Path(text).root else existing_folder(text, base)


def existing_folder(text: str, base: Path) -> Path:
    """Return the absolute path of an existing folder. A relative path starts from `base`."""
    path = _resolve_existing(text, base)
    if not path.is_dir():
        raise ValueError(f'{path} is not a folder. Name a folder on the disk, such as "{path.parent}".')
    return path


def _check_length(text: str) -> None:
    if len(text) > _MAX_PATH_LENGTH or any(len(name) > _MAX_NAME_LENGTH for name in text.split("/")):
        raise ValueError(f'"{shortened(text)}" is too long for a path.')


def _resolve_existing(text: str, base: Path) -> Path:
    """Resolve the path. If it does not exist, the error suggests the most similar path that does."""
    _check_length(text)
    try:
        path = (base / Path(text).expanduser()).resolve()
        if path.exists():
            return path
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{text} cannot be reached: {error}") from None
    if not text.isprintable():
        raise ValueError(f"{text!r} does not exist. {BACKSLASH_HINT}")
    if not (folder := next((parent for parent in path.parents if parent.is_dir()), None)):
        raise ValueError(f"{path} does not exist, and neither does its drive.")
    siblings = [entry.name for entry in folder.glob("*")]
    similar = get_close_matches(path.relative_to(folder).parts[0], siblings, n=1)
    raise ValueError(f'{path} does not exist. The nearest is "{folder.joinpath(*similar)}".')
