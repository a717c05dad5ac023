"""Parses the `[dataset]` table of an experiment file."""

import codecs
import re
from collections import Counter
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

from workbench.databases.dialects import DIALECTS
from workbench.datasets import BUILTINS
from workbench.datasets.database_url import parse_url, password_in
from workbench.datasets.dump_source import DumpSource
from workbench.datasets.dumps.origin import Origin
from workbench.datasets.inputs.contents import inspect_files
from workbench.datasets.live_source import LiveSource
from workbench.datasets.source import DatasetSource
from workbench.datasets.table_options import TEXT_STYLES, TableOptions, parse_type, table_name
from workbench.datasets.tabular_source import TabularSource
from workbench.experiment.toml_table import TomlTable, one_or_more
from workbench.experiment.user_paths import existing_file_or_folder
from workbench.model.errors import BadInput
from workbench.model.units import TIB, format_bytes, parse_size
from workbench.model.variant import one_of, parse_bool, parse_text, size_at_least, whole_number

MAX_ROWS = 10**10
MAX_FILES = 10_000
MAX_FILE_BYTES = 4 * TIB


class _SourceKind(NamedTuple):
    title: str
    keys: tuple[str, ...]


_BUILTIN = _SourceKind("a built-in dataset", ("builtin", "rows", "seed"))
_LIVE = _SourceKind("a live database's url", ("url", "tables", "rows", "mapping"))
_DUMP = _SourceKind("a dump", ("files", "dialect", "encoding", "mapping", "rows", "most_size", "tables"))
_TABULAR = _SourceKind("CSV, TSV, JSON Lines and Parquet files", ("files", "encoding", "table", "rows"))
_KINDS = (_BUILTIN, _LIVE, _DUMP, _TABULAR)
DATASET_KEYS = tuple(dict.fromkeys(key for kind in _KINDS for key in kind.keys))


def read_dataset(table: TomlTable, folder: Path) -> DatasetSource:
    """Return the source that `[dataset]` describes. Relative paths start from `folder`."""
    if isinstance(listed := table.values.get("files"), list) and len(listed) > MAX_FILES:
        raise table.error("files", f"there are {len(listed):,}; the limit is {MAX_FILES:,}.")
    files: tuple[Path, ...] = table.get(
        "files", one_or_more(lambda value: _parse_data_file(value, folder)), ()
    )
    encoding = table.get("encoding", _parse_encoding, None)
    if files:
        try:
            contents = inspect_files(files, encoding)
        except BadInput as error:
            raise table.error("files", str(error)) from None
        kind = _DUMP if contents.origin else _TABULAR
    else:
        kind = _LIVE if "url" in table.values else _BUILTIN
    for key in table.values:
        if key not in kind.keys:
            owners = " or ".join(other.title for other in _KINDS if key in other.keys)
            raise table.error(key, f"this belongs to {owners}, not to {kind.title}. Remove it.")
    rows = table.get("rows", whole_number(1, MAX_ROWS), None)
    tables: tuple[str, ...] = table.get("tables", one_or_more(parse_text), ())
    if kind is _TABULAR:
        names = tuple(table_name(Path(name)) for name in contents.table_files)
        return TabularSource(files, _options_of_tables(table, names, encoding), names, rows=rows)
    if kind is _DUMP and (origin := contents.origin):
        if (dialect := table.get("dialect", one_of(DIALECTS), origin.family)) != origin.family:
            origin = Origin(dialect)
        most_bytes = table.get("most_size", lambda value: parse_size(size_at_least("1M")(value)), None)
        if most_bytes and not rows:
            raise table.error("most_size", "this limits a sample. Give the sample's rows too.")
        return DumpSource(
            files, **asdict(origin), encoding=encoding, tables=tables, rows=rows, most_bytes=most_bytes
        )
    if kind is _LIVE:
        return LiveSource(
            table.get("url", parse_url, ""),
            tables,
            rows or LiveSource.rows,
            password_in(table.values["url"]),
        )
    builtin = BUILTINS[table.get("builtin", one_of(BUILTINS), "wiki")]
    return builtin(
        rows=rows or builtin.rows,
        seed=table.get("seed", whole_number(0, 2**63), builtin.seed),
    )


def read_mapping(table: TomlTable) -> tuple[tuple[str, str], ...]:
    """Return `[dataset.mapping]` as pairs of a column type and its replacement."""
    mapping = table.table("mapping", None)
    return tuple((key.strip().lower(), mapping.get(key, _parse_mapped_type, "")) for key in mapping.values)


def _parse_data_file(value: Any, folder: Path) -> Path:
    file = existing_file_or_folder(parse_text(value), folder)
    if file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(
            f"{file.name} is over the limit of {format_bytes(MAX_FILE_BYTES)}. Use a part of it."
        )
    return file


def _parse_encoding(value: Any) -> str:
    try:
        "".encode(name := parse_text(value))  # this also refuses the codecs that are not for text
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError('this must be the name of an encoding, like "utf-8" or "windows-1252".') from None


def _options_of_tables(
    table: TomlTable, names: tuple[str, ...], encoding: str | None
) -> tuple[TableOptions, ...]:
    """Return the options of each file, from the tables `[dataset.table.NAME]`."""
    if repeated := [name for name, count in Counter(map(str.lower, names)).items() if count > 1]:
        raise table.error(
            "files",
            "each file becomes a table of its name, and two files have the same name. "
            f'Rename one of those that are called "{repeated[0]}".',
        )
    tables = table.table("table", names)
    keys = [field.name for field in fields(TableOptions)]
    return tuple(_parse_table_options(tables.table(name, keys), encoding) for name in names)


def _parse_table_options(table: TomlTable, encoding: str | None) -> TableOptions:
    types = table.table("types", None)
    return TableOptions(
        types=tuple((column, types.get(column, parse_type, "")) for column in types.values),
        key=table.get("key", one_or_more(parse_text, may_be_empty=True), None),
        indexes=table.get("indexes", one_or_more(one_or_more(parse_text), may_be_empty=True), ()),
        delimiter=table.get("delimiter", _parse_delimiter, None),
        style=table.get("style", one_of(TEXT_STYLES), None),
        header=table.get("header", parse_bool, None),
        skip_lines=table.get("skip_lines", whole_number(0, 1000), None),
        decimal_mark=table.get("decimal_mark", one_of((".", ",")), None),
        date_format=table.get("date_format", parse_text, None),
        encoding=table.get("encoding", _parse_encoding, encoding),
        skip_last_lines=table.get("skip_last_lines", whole_number(0, 1000), 0),
        keep_returns=table.get("keep_returns", parse_bool, False),
    )


def _parse_delimiter(value: Any) -> str:
    delimiter = "\t" if str(value).lower() in ("tab", "\\t") else str(value)
    if len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
        raise ValueError('this must be one character, like ";" or "\\t".')
    return delimiter


def _parse_mapped_type(value: Any) -> str:
    """Check only the form of a type's name, since it may be a type of any server."""
    if not re.fullmatch(r"[a-z][a-z0-9 ]*(\(\d+(, ?\d+)?\))?", kind := parse_text(value).lower()):
        raise ValueError('this must be the name of a type, like "text" or "decimal(20,4)".')
    return kind
