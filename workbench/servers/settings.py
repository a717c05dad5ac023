"""Server variables: which may be set, how they become options, and whether they took effect."""

import re
from contextlib import suppress
from typing import Any

from workbench.errors import Failure
from workbench.records import Setting
from workbench.units import parse_size
from workbench.variant import Value

COMMON: dict[str, Value] = {
    "log_bin": False,
    "innodb_flush_log_at_trx_commit": 1,
    "innodb_strict_mode": True,  # otherwise a table option that cannot be met is only a warning
    # A server that reloads its cache is never cold.
    "innodb_buffer_pool_dump_at_shutdown": False,
    "innodb_buffer_pool_load_at_startup": False,
    "max_allowed_packet": "1G",
}

_CONFINING = re.compile(
    r"(loose_|skip_|enable_|disable_)*(datadir|basedir|tmpdir|socket|port|user|pid_file|log_error|init_file"
    r"|.*_address|.*_port|networking|grant_tables|mysqlx.*|secure_file_priv|local_infile|plugin_dir|wsrep_.*)"
)
_TRUE, _FALSE = {"on", "true", "yes", "1"}, {"off", "false", "no", "0"}


def parse_name(name: str) -> str:
    variable = name.strip().lower().replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", variable):
        raise ValueError("this is not the name of a server variable.")
    if _CONFINING.fullmatch(variable):
        raise ValueError("the workbench sets this itself, to keep the server private and inside its folder.")
    if variable == "innodb_page_size":
        raise ValueError("set the axis page_size instead.")
    return variable


def parse_value(value: Any) -> Value:
    if not isinstance(value, str | int | float):
        raise ValueError("a setting is text, a number, true or false.")
    if isinstance(value, str) and (re.search(r"/|\.\.", value) or not value.isprintable()):
        raise ValueError("a setting cannot hold a path or a line break: the server stays inside its folder.")
    return value


def spell(value: Value) -> str:
    return ("ON" if value else "OFF") if isinstance(value, bool) else str(value)


def as_options(settings: dict[str, Value]) -> list[str]:
    options = []
    for name, value in settings.items():
        text = spell(value)
        if name == "log_bin":  # its argument is a file name, so "OFF" would switch it on
            options += ["--skip-log-bin"] if text.lower() in _FALSE else ["--log-bin=binlog", "--server-id=1"]
        else:
            options.append(f"--{name.replace('_', '-')}={_number(text) if _is_size(text) else text}")
    return options


def prove(settings: dict[str, Value], variables: dict[str, str]) -> dict[str, Setting]:
    """Each setting beside what the server made of it. Rounding is recorded; anything else fails."""
    proven = {}
    for name, value in settings.items():
        requested, effective = spell(value), variables.get(name)
        if effective is None:
            raise Failure(f"The server ignored the setting {name}: it has no variable of that name.")
        if name == "log_bin":
            requested = "OFF" if requested.lower() in _FALSE else "ON"
        numbers = _number(requested), _number(effective)
        if None not in numbers:
            proven[name] = Setting(requested, effective, rounded=numbers[0] != numbers[1])
        elif _means_the_same(requested.lower(), effective.lower()):
            proven[name] = Setting(requested, effective)
        else:
            raise Failure(f"The server runs with {name} = {effective}, not {requested}.")
    return proven


def _is_size(text: str) -> bool:
    return text[-1:].isalpha() and _number(text) is not None


def _number(text: str) -> float | None:
    if re.fullmatch(r"-?\d+\.\d*|-\d+", text):
        return float(text)
    with suppress(ValueError):
        return parse_size(text)
    return None


def _means_the_same(requested: str, effective: str) -> bool:
    if {requested, effective} <= _TRUE or {requested, effective} <= _FALSE:
        return True
    # A list of flags is read back with those that it implies or leaves alone.
    return requested == effective or set(requested.replace(" ", "").split(",")) <= set(effective.split(","))
