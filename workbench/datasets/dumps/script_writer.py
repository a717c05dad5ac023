"""Writes the script that the temporary server runs. Nothing else reads the whole of the user's dump."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from workbench.agent.dump_import.script import ScriptStatement, save_script
from workbench.datasets.dumps.computed_rows import RowsAreComputed, watch_script
from workbench.datasets.dumps.layouts import parts_of
from workbench.datasets.dumps.parts import Part, Remarks
from workbench.datasets.dumps.sampling import SampleTooLarge, sample
from workbench.datasets.dumps.statements import script_encoding, statements_of
from workbench.datasets.dumps.tables import TableRepeated, TableTracker, switching_sql
from workbench.datasets.inputs.contents import open_groups
from workbench.datasets.inputs.data_files import DataFile
from workbench.datasets.inputs.formats import encoding_title
from workbench.datasets.progress import print_progress

_PROGRESS_SECONDS = 0.5
_REMARKS = TypeAdapter(Remarks)


@dataclass(frozen=True)
class ScriptJob:
    """The making of one script. `write` runs in a helper process, and leaves its results in `folder`."""

    paths: tuple[Path, ...]
    family: str
    folder: Path
    encoding: str | None = None
    tables: tuple[str, ...] = ()
    rows: int | None = None
    most_bytes: int | None = None

    @property
    def script(self) -> Path:
        return self.folder / "script"

    def remarks(self) -> Remarks:
        """Return what `write` had to say about the dump."""
        return _REMARKS.validate_json((self.folder / "remarks.json").read_bytes())

    def write(self) -> None:
        with ExitStack() as stack:
            groups = open_groups(self.paths, stack)
            try:
                remarks = self._write(groups, keeps_files_apart=False)
            except TableRepeated as repeated:
                if not repeated.is_in_other_file:
                    raise
                remarks = self._write(groups, keeps_files_apart=True)
                remarks.notes.append(
                    "Two files have a table of the same name, so each dump got its own database."
                )
        (self.folder / "remarks.json").write_bytes(_REMARKS.dump_json(remarks))

    def _write(
        self, groups: list[list[DataFile]], keeps_files_apart: bool, total_rows: int | None = None
    ) -> Remarks:
        remarks = Remarks()
        parts = [part for group in groups for part in parts_of(group, self.encoding, remarks)]
        statements = self._statements(parts, keeps_files_apart, remarks)
        files = [file for group in groups for file in group]
        labelled = TableTracker(self.family, self.tables, remarks).follow(_reporting(statements, files))
        labelled = watch_script(labelled, self.family, bool(self.rows), remarks)
        if not self.rows:
            save_script((statement for _, statement in labelled), self.script)
            return remarks
        try:
            scratch_file = self.folder / "sample.sqlite"
            save_script(sample(labelled, self.rows, scratch_file, total_rows, self.most_bytes), self.script)
        except SampleTooLarge as counted:
            return self._write(groups, keeps_files_apart, counted.total_rows)
        except RowsAreComputed as place:
            remarks = replace(self, rows=None)._write(groups, keeps_files_apart)
            remarks.notes.append(f"{place} computes or deletes rows, so all rows were read before sampling.")
            remarks.awaits_sampling = True
        return remarks

    def _statements(
        self, parts: list[Part], keeps_files_apart: bool, remarks: Remarks
    ) -> Iterator[ScriptStatement]:
        for part in parts:
            if database := part.database or (part.own_database if keeps_files_apart else None):
                yield ScriptStatement(0, switching_sql(self.family, database), file=part.file.name)
            if encoding := script_encoding(part, self.encoding):
                remarks.encodings.append(encoding_title(encoding))
            yield from statements_of(part, self.family, self.encoding, remarks)


def _reporting(statements: Iterator[ScriptStatement], files: list[DataFile]) -> Iterator[ScriptStatement]:
    """Pass the statements on, and report which share of the files' stored bytes has been read."""
    total_bytes, reported = sum(file.size_bytes for file in files) or 1, -math.inf
    for statement in statements:
        if time.monotonic() - reported > _PROGRESS_SECONDS:
            reported = time.monotonic()
            print_progress(
                f"Reading {statement.file}", 100 * sum(file.read_bytes for file in files) // total_bytes
            )
        yield statement
