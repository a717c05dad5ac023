"""Presents a user's file to DuckDB as the text columns c0, c1, ..., and traces errors back to its lines."""

import re
import shutil
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import duckdb

from workbench.datasets.importer.text_copy import (
    MAX_ROW_BYTES,
    RETURN_PLACEHOLDER,
    JsonRows,
    file_encoding,
    keeping_returns,
    outfile_as_tsv,
    whole_lines,
)
from workbench.datasets.importer.text_format import TextFormat, detect_format, without_escaped_breaks
from workbench.datasets.inputs.data_files import DataFile
from workbench.datasets.inputs.formats import encoding_title
from workbench.datasets.table_options import TableOptions
from workbench.model.errors import BadInput
from workbench.model.units import format_count

_SAMPLE_CHARACTERS = 1 << 19
_TOTAL = re.compile(
    r"\W*(?:grand |sub-?)?(?:totals?|totale?|totaal|sum(?:m[ea])?|gesamt\w*)\W*", re.IGNORECASE
)
_ESCAPE_CODES = {"t": 9, "n": 10, "r": 13, "0": 0, "b": 8, "f": 12, "v": 11, "Z": 26}
_PARQUET_TYPES = {
    r"BOOLEAN|TINYINT|SMALLINT|BIGINT|FLOAT|DOUBLE|DATE|JSON|DECIMAL\(\d+,([12]?\d|30)\)": r"\g<0>",
    r"UTINYINT|USMALLINT|INTEGER": "int",
    r"UINTEGER": "bigint",
    r"UBIGINT": "decimal(20,0)",
    r"TIMESTAMP(_\w+| WITH TIME ZONE)?": "datetime(6)",
    r"TIME": "time(6)",
    r"UUID": "char(36)",
    r"BLOB": "longblob",
    r"VARCHAR": "string",
}


def sql_string(value: str) -> str:
    """Return the value as a string literal in DuckDB's SQL."""
    return "'" + value.replace("'", "''") + "'"


class InputFile(ABC):
    """A file to import."""

    names: list[str]
    """The columns' names as the file gives them. They are empty if the file has no header."""
    query: str
    """A SELECT that gives every column as text, under the names c0, c1, ..."""
    decimal_mark = "."
    encoding: str | None = None
    """The encoding in which the file is read, if it is text."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []

    def declared_type(self, position: int) -> str | None:
        """Return the column's type according to the file, or None if the format has no types.

        The type `string` stands for text whose length has yet to be measured.
        """
        return None

    def column_sql(self, position: int, kind: str) -> str:
        """Return the SQL that reads the column in order to store it as the type `kind`."""
        return f"hex(encode(c{position}))" if kind == "longblob" else f"c{position}"

    @abstractmethod
    def locate_value(self, position: int, value: str | None) -> str:
        """Return the file's name for a message, with the first line on which the column has this value."""

    def explain_error(self, error: duckdb.Error) -> BadInput:
        """Return the error to show the user for one of DuckDB's errors."""
        return BadInput(f"{self.name} cannot be read: {str(error).splitlines()[0]}")


class ParquetFile(InputFile):
    """A Parquet file, whose columns have types."""

    def __init__(self, file: DataFile, scratch: Path, database: duckdb.DuckDBPyConnection) -> None:
        super().__init__(file.name)
        link = scratch / "rows.parquet"
        if (
            file.path and file.name == file.plain_name and sys.platform != "win32"
        ):  # links need a privilege there
            link.symlink_to(file.path)  # DuckDB would treat * and [ in the file's own name as a pattern
        else:
            with file.open() as content, link.open("wb") as copy:
                shutil.copyfileobj(content, copy)
        try:
            described = database.sql(f"DESCRIBE FROM read_parquet({sql_string(str(link))})").fetchall()
        except duckdb.Error as error:
            raise BadInput(str(self.explain_error(error)).replace(str(link), file.name)) from None
        self.names, self._types = [row[0] for row in described], [row[1] for row in described]
        casts = (
            "hex({})" if kind == "BLOB" else "to_json({})::VARCHAR" if re.search(r"\]$|^STRUCT|^MAP", kind)
            else "{}::VARCHAR" for kind in self._types
        )  # fmt: skip
        columns = (f"{cast.format(f'#{n + 1}')} AS c{n}" for n, cast in enumerate(casts))
        self.query = f"SELECT {', '.join(columns)} FROM read_parquet({sql_string(str(link))})"

    def declared_type(self, position: int) -> str:
        for pattern, replacement in _PARQUET_TYPES.items():
            if match := re.fullmatch(pattern, self._types[position]):
                return match.expand(replacement).lower()
        raise BadInput(
            f'{self.name}: no server has a faithful type for "{self.names[position]}", which is '
            f'{self._types[position]}. Choose one under the table\'s types, such as "json" or "text".'
        )

    def column_sql(self, position: int, kind: str) -> str:
        return f"c{position}" if self._types[position] == "BLOB" else super().column_sql(position, kind)

    def locate_value(self, position: int, value: str | None) -> str:
        return self.name


class _CopiedText(InputFile):
    """A text file. DuckDB reads a normalised copy of it in the scratch folder."""

    _layout: TextFormat
    _has_short_rows = False

    def __init__(self, file: DataFile, scratch: Path, options: TableOptions) -> None:
        super().__init__(file.name)
        self._copy = scratch / "rows.txt"
        self._has_returns = False
        self.encoding = options.encoding or file_encoding(file)
        self._pieces = whole_lines(file, self.encoding)
        if not options.encoding and not self.encoding.startswith("utf"):
            self.notes.append(
                f"It is not UTF-8, so it was read as {encoding_title(self.encoding)}. "
                "If its letters look wrong, name the right `encoding`."
            )

    def locate_value(self, position: int, value: str | None) -> str:
        def holds(number: int, values: list[str]) -> bool:
            if len(values) <= position or not any(values) or (number == 1 and self._layout.has_header):
                return False
            return values[position].strip() in (("", "\\N") if value is None else (value.strip(),))

        return self._locate_row(holds)

    def explain_error(self, error: duckdb.Error) -> BadInput:
        if not (record := re.search(r"CSV Error on Line: (\d+)", str(error))):
            return super().explain_error(error)
        if re.search(r"Original Line: +\n", str(error)):
            cause = "this line holds only spaces. Remove it."
        elif match := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error)):
            cause = (
                f"this row has {'fewer' if int(match[2]) < int(match[1]) else 'more'} than {match[1]} values."
            )
            if int(record[1]) <= 3:
                cause += " If the table begins further down, set skip_lines."
        elif "unterminated quote" in str(error):
            cause = (
                'a quote never ends, or text follows it. If quotes are plain text here, set style = "plain".'
            )
        else:
            cause = f"this row cannot be read. A row may be at most {MAX_ROW_BYTES >> 20} MiB long."
        return BadInput(f"{self._locate_row(lambda number, values: number == int(record[1]))}: {cause}")

    def _locate_row(self, matches: Callable[[int, list[str]], bool]) -> str:
        """Return the file's name and the line of the first row that matches.

        DuckDB's errors count rows, and a row may span several lines.
        """
        with self._copy.open(encoding="utf-8", newline="\n") as lines:
            for number, (line, values) in enumerate(self._layout.records(lines), 1):
                if matches(number, values):
                    return f"{self.name}, line {line + self._layout.skipped_lines:,}"
        return self.name

    def _write_copy(self, pieces: Iterable[str]) -> None:
        with self._copy.open("w", encoding="utf-8", errors="replace", newline="") as copy:
            for piece in pieces:
                self._has_returns |= RETURN_PLACEHOLDER in piece
                copy.write(piece)
        self.query = self._query()

    def _query(self) -> str:
        layout = self._layout
        raw = [f"r{n}" for n in range(len(self.names))]
        quote = sql_string('"' if layout.style == "spreadsheet" else "")
        short_rows = ", null_padding = true, nullstr = '\\N'" if self._has_short_rows else ""
        read_csv = (
            f"read_csv({sql_string(str(self._copy))}, auto_detect = false, header = {layout.has_header}, "
            f"columns = {dict.fromkeys(raw, 'VARCHAR')}, "
            f"delim = {sql_string(layout.delimiter)}, quote = {quote}, escape = {quote}, new_line = '\\n', "
            f"max_line_size = {MAX_ROW_BYTES}, buffer_size = {MAX_ROW_BYTES}, "
            f"allow_quoted_nulls = false{short_rows})"
        )
        # A database's export always writes NULL as \N, so there an empty value is an empty string.
        missing = "NULL" if self._has_short_rows else "''"
        values = [
            _unescape_sql(name, missing) if layout.style == "database" else f"nullif({name}, '\\N')"
            for name in raw
        ]
        if self._has_returns:
            values = [f"replace({value}, chr({ord(RETURN_PLACEHOLDER)}), chr(13))" for value in values]
        columns = ", ".join(f"{value} AS c{n}" for n, value in enumerate(values))
        is_not_blank = " OR ".join(f"{name} <> ''" for name in raw)
        return f"SELECT {columns} FROM {read_csv} WHERE {is_not_blank}"


class TextFile(_CopiedText):
    """A CSV or TSV file."""

    def __init__(self, file: DataFile, scratch: Path, options: TableOptions) -> None:
        super().__init__(file, scratch, options)
        first = next(self._pieces, "")
        sample = first[: first.find("\n", _SAMPLE_CHARACTERS) + 1 or None]
        # Where all lines end in CRLF or in CR, so do those within values, and the file was converted.
        line_end = "\r\n" if "\n" in sample else "\r"
        is_converted = not options.keep_returns and sample.count("\n") == sample.count("\r\n")
        default_delimiter = "," if file.plain_name.lower().endswith(".csv") else "\t"
        if not (layout := detect_format(sample.replace(line_end, "\n"), default_delimiter, options)):
            raise BadInput(f"{file.name} holds no rows.")
        pieces: Iterable[str] = chain([first], self._pieces)
        if is_converted or line_end == "\r":
            pieces = (piece.replace(line_end, "\n") for piece in pieces)
        pieces = _without_lines(pieces, layout.skipped_lines, options.skip_last_lines)
        if layout.style == "outfile":
            delimiter = layout.delimiter
            pieces = (outfile_as_tsv(piece, delimiter) for piece in pieces)
            layout = replace(layout, style="database", delimiter="\t")
        if layout.style == "database":  # MySQL does not escape a CR in a value
            pieces = (without_escaped_breaks(piece).replace("\r", "\\r") for piece in pieces)
        self._layout, self.decimal_mark = layout, layout.decimal_mark
        self.names = layout.first_row if layout.has_header else [""] * len(layout.first_row)
        self._write_copy(keeping_returns(pieces, has_quotes=layout.style == "spreadsheet"))
        if is_converted and line_end == "\r\n" and layout.has_line_breaks:
            self.notes.append(
                "All of its lines end in CRLF, so the line breaks within values were read as LF. "
                "If those values hold CRLF, set keep_returns = true."
            )
        self._note_layout(options)

    def _note_layout(self, options: TableOptions) -> None:
        """Add a note for each thing about the layout that was assumed."""
        layout = self._layout
        if layout.skipped_lines and options.skip_lines is None:
            self.notes.append(
                f"{format_count(layout.skipped_lines, 'line')} above the table counted as its title."
            )
        if layout.is_decimal_mark_uncertain:
            self.notes.append('"." was taken for the decimal mark. If it is not, set decimal_mark = ",".')
        if not layout.has_header and options.header is None:
            self.notes.append(
                "Its first line looks like a row, and was loaded. "
                "If it holds the columns' names, set header = true."
            )
        if layout.has_header and not layout.has_numbers and options.header is None:
            self.notes.append("Its first line was taken for the header. If it is a row, set header = false.")
        with self._copy.open("rb") as copy:
            copy.seek(max(self._copy.stat().st_size - _SAMPLE_CHARACTERS, 0))
            last_line = (
                copy.read().decode(errors="replace").rstrip("\n" + layout.delimiter).rpartition("\n")[2]
            )
        if any(map(_TOTAL.fullmatch, last_line.split(layout.delimiter))):
            self.notes.append(
                "Its last line looks like a total, and was loaded. If it is one, set skip_last_lines = 1."
            )


class JsonLinesFile(_CopiedText):
    """A file with one JSON object on each line. Each key becomes a column."""

    _has_short_rows = True

    def __init__(self, file: DataFile, scratch: Path, options: TableOptions) -> None:
        super().__init__(file, scratch, options)
        self._rows = JsonRows()
        self._layout = TextFormat("\t", "database", 0, [], False, ".", False)
        self._write_copy(self._rows.rewrite(self._pieces, file.name))

    def declared_type(self, position: int) -> str | None:
        if position not in self._rows.nested:
            return None
        return "string" if position in self._rows.scalar else "json"

    def _query(self) -> str:
        self.names = list(self._rows.names)
        return super()._query()


def _without_lines(pieces: Iterable[str], first: int, last: int) -> Iterator[str]:
    """Yield the text without its first lines, and without its last lines that are not blank."""
    held: deque[str] = deque()
    for piece in pieces:
        skipped = min(first, piece.count("\n"))
        first -= skipped
        if not first:
            held.append(piece.split("\n", skipped)[-1])
        if len(held) > 2:
            yield held.popleft()
    text = "".join(held)
    for _ in range(last):
        text = text[: text.rstrip().rfind("\n") + 1]
    yield text


def _unescape_sql(name: str, missing: str) -> str:
    """Return the SQL that undoes a database's backslash escapes in the column. `missing` is for no value."""
    part = "part"
    for letter, code in _ESCAPE_CODES.items():
        part = f"replace({part}, '\\{letter}', chr({code}))"
    parts = f"list_transform(string_split({name}, '\\\\'), lambda part: {part})"
    return (
        f"CASE WHEN {name} = '\\N' THEN NULL WHEN contains({name}, '\\') THEN array_to_string({parts}, '\\') "
        f"ELSE coalesce({name}, {missing}) END"
    )
