"""Works on an experiment's TOML as text: splits it into tokens, enforces limits, and edits single values.

The text need not be valid TOML. Every function here takes time in proportion to the text's length.
"""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

import tomlkit

from workbench.datasets.database_url import is_database_url, without_password, without_passwords
from workbench.experiment.user_paths import BACKSLASH_HINT
from workbench.model.errors import BadInput

MAX_DEPTH = 16
MAX_NUMBER_LENGTH = 100
MAX_KEY_LENGTH = 500
KeyPath = tuple[str, ...]

# An unclosed string ends with its line or with the text, so the pattern never has to backtrack.
_TOKEN = re.compile(
    r'''(?P<string>"""(?:[^"\\]++|\\[\s\S]?|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.?)*+"?'''
    r"""|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?)"""
    r"""|(?P<comment>#.*)|(?P<word>[^ \t\r\n"'#\[\]{}=,]+)|(?P<mark>[\[\]{}=,\n])"""
)


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Yield the tokens. A token's `lastgroup` is string, comment, word or mark. A dotted key is one word."""
    return _TOKEN.finditer(text)


def load(text: str) -> dict[str, Any]:
    """Parse the text. The limits are checked first, because the parser has none of its own."""
    for token, path, is_key in _walk(text):
        if len(path) > MAX_DEPTH:
            problem = f"keys and lists are nested more than {MAX_DEPTH} deep"
        elif is_key and len(token[0]) > MAX_KEY_LENGTH:
            problem = f"a key is longer than {MAX_KEY_LENGTH} characters"
        elif not is_key and token.lastgroup == "word" and len(token[0]) > MAX_NUMBER_LENGTH:
            problem = f"a number, or other value without quotes, is over {MAX_NUMBER_LENGTH} characters long"
        else:
            continue
        line = text.count("\n", 0, token.start()) + 1
        raise BadInput(f"line {line}: {problem}.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        is_repeated = str(error).startswith(("Cannot declare", "Cannot overwrite"))
        hint = "Give each table and each key only once." if is_repeated else _syntax_hint(text)
        raise BadInput(f"this is not valid TOML: {error}. {hint}") from None


def rewrite_strings(
    text: str, rewrite_value: Callable[[KeyPath, str], str], rewrite_comment: Callable[[str], str]
) -> str:
    """Return the text with each string value and each comment passed through a function.

    `rewrite_value` also receives the value's key. Whatever comes back unchanged keeps its exact spelling.
    """
    pieces = []
    copied_to = 0
    for token, path, is_key in _walk(text):
        if token.lastgroup == "string" and not is_key and (value := _decode_string(token[0])) is not None:
            changed = rewrite_value(tuple(filter(None, path)), value)
            new = token[0] if changed == value else _encode_string(changed)
        elif token.lastgroup != "mark":  # in valid TOML, only a comment can hold a URL here
            new = rewrite_comment(token[0])
        else:
            continue
        pieces += [text[copied_to : token.start()], new]
        copied_to = token.end()
    return "".join([*pieces, text[copied_to:]])


def without_source_password(text: str) -> str:
    """Return the text as it is stored and saved: without the passwords of database URLs.

    SQL and commands in the text are left unchanged.
    """

    def rewrite_value(path: KeyPath, value: str) -> str:
        return without_password(value) if path == ("dataset", "url") or is_database_url(value) else value

    return rewrite_strings(text, rewrite_value, without_passwords)


def _syntax_hint(text: str) -> str:
    """Return a hint for invalid TOML. Text pasted from a web page often has look-alike characters."""
    for token in tokens(text):
        if token.lastgroup == "word" and not token[0].isascii():
            character = next(character for character in token[0] if not character.isascii())
            line = text.count("\n", 0, token.start()) + 1
            name = unicodedata.name(character, "unknown").lower()
            return f'Line {line} has the character U+{ord(character):04X}, {name}, outside plain quotes (").'
    if re.search(r'"([A-Za-z]:|\.+)\\', text):
        return BACKSLASH_HINT
    return 'Text goes in quotes, like "16k".'


def _walk(text: str) -> Iterator[tuple[re.Match[str], KeyPath, bool]]:
    """Yield each token, the key that it is in or under, and whether the token is part of that key.

    Each list around a value adds an empty name to its path. A path is truncated once it exceeds MAX_DEPTH.
    """
    table: KeyPath = ()
    path, is_key, is_header = table, True, False
    enclosing: list[tuple[str, KeyPath]] = []
    for token in tokens(text):
        mark = token["mark"]
        if mark == "\n" and not enclosing:
            table = path if is_header else table
            path, is_key, is_header = table, True, False
        elif mark == "[" and is_key and not enclosing:
            path, is_header = (), True
        elif mark in ("[", "{"):
            enclosing.append((mark, path))
            path, is_key = (*path, ""), mark == "{"
        elif mark in ("]", "}") and enclosing:
            path, is_key = enclosing.pop()[1], False
        elif mark == "," and enclosing and enclosing[-1][0] == "{":
            path, is_key = (*enclosing[-1][1], ""), True
        elif mark == "=":
            is_key = False
        elif is_key and token["word"]:
            path = (*path, *filter(None, token[0].split(".")))
        elif is_key and token["string"]:
            path = (*path, _decode_string(token[0]) or "")
        path = path[: MAX_DEPTH + 1]
        yield token, path, is_key and not token["comment"]


def _decode_string(string: str) -> str | None:
    try:
        return str(tomllib.loads(f"value = {string}")["value"])
    except tomllib.TOMLDecodeError:
        return None


def _encode_string(value: str) -> str:
    has_lines = "\n" in value and "\r" not in value and not value.startswith("\n")
    return tomlkit.string(value, multiline=has_lines).as_string()
