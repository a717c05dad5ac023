"""Turn what a throwaway PostgreSQL holds into a prepared dataset: row files and their description."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.agent import rows
from workbench.agent.dumps.postgres_script import split
from workbench.agent.session import Session

_RELATIONS = """SELECT c.oid, nspname, relname, format('%I.%I', nspname, relname)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = '{}' AND nspname !~ '^pg_|^information_schema$' ORDER BY {}"""
# A column is free if nothing depends on it but views, its own default and its NOT NULL.
_COLUMNS = """SELECT attname, quote_ident(attname), format_type(atttypid, atttypmod), attnotnull,
        attndims = 0 AND attidentity = '' AND NOT EXISTS (
            SELECT FROM pg_depend WHERE (refobjid, refobjsubid) = (attrelid, attnum)
            AND classid != 'pg_rewrite'::regclass AND NOT (classid = 'pg_attrdef'::regclass AND deptype = 'a')
            AND objid NOT IN (SELECT oid FROM pg_constraint WHERE contype = 'n')),
        array_position((SELECT conkey FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p'), attnum)
    FROM pg_attribute WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY attnum"""
_SEQUENCES = """SELECT schemaname, sequencename,
        format('SELECT setval(%L, %s)', format('%I.%I', schemaname, sequencename), last_value)
    FROM pg_sequences WHERE last_value IS NOT NULL"""
_NAME = r'(?:"(?:[^"]|"")*"|[^\s"])+'
_ALTERING = rf"ALTER TABLE (?:ONLY )?{_NAME}\s+"
_VARIANTS_TO_CHOOSE = re.compile(rf"SET |SELECT |{_ALTERING}ALTER COLUMN {_NAME} SET (STORAGE|COMPRESSION) ")
# These would refuse, change or hide the rows as they are loaded.
_AFTER_THE_LOAD = {
    "constraint": re.compile(
        rf"{_ALTERING}ADD CONSTRAINT {_NAME} (FOREIGN KEY |CHECK .* NOT VALID$)", re.DOTALL
    ),
    "trigger": re.compile(
        rf"CREATE (CONSTRAINT )?TRIGGER |CREATE RULE |{_ALTERING}(EN|DIS)ABLE (\w+ )?(TRIGGER|RULE) "
    ),
    "policy": re.compile(rf"CREATE POLICY |{_ALTERING}\w+ ROW LEVEL SECURITY"),
}


def export(
    session: Session, schema_file: Path, folder: Path, progress: Callable[[str], None]
) -> dict[str, Any]:
    """`schema_file` is from pg_dump, which alone knows every kind of definition."""
    folder.mkdir()
    tables = []
    for number, (oid, schema, name, quoted) in enumerate(session.text(_RELATIONS.format("r", "2, 3"))):
        progress(f"Saving the rows of {name}")
        described = {"database": schema, "name": name, "definitions": "", "file": f"{number}.tsv"}
        tables.append(described | _save_rows(session, oid, quoted, folder / described["file"]))
    schema_statements, later = [], []
    with schema_file.open("rb") as file:
        for sql in (statement.sql.decode() for statement in split(enumerate(file, 1))):
            if kind := next((kind for kind, pattern in _AFTER_THE_LOAD.items() if pattern.match(sql)), None):
                later.append((kind, " ".join(sql.split()[:7]), sql))
            elif not _VARIANTS_TO_CHOOSE.match(sql):
                schema_statements.append(sql)
    later += [("sequence", name, sql) for _, name, sql in session.text(_SEQUENCES)]
    later += [
        ("view", name, f"REFRESH MATERIALIZED VIEW {quoted}")
        for _, _, name, quoted in session.text(_RELATIONS.format("m", "1"))
    ]
    programs = [
        {"kind": kind, "database": tables[0]["database"], "name": name, "sql": sql, "sql_mode": ""}
        for kind, name, sql in later
        if tables
    ]
    has_objects = session.text("SELECT 1 FROM pg_largeobject_metadata LIMIT 1")
    notes = ["Large objects were left out."] * bool(has_objects)
    return {"tables": tables, "definitions": schema_statements, "programs": programs, "notes": notes}


def _save_rows(session: Session, oid: str, table: str, path: Path) -> dict[str, Any]:
    columns, selected, key = [], [], {}
    for name, quoted, kind, is_required, is_free, place in session.text(_COLUMNS.format(oid)):
        columns.append(
            {
                "name": name,
                "type": kind,
                "binary": kind == "bytea",
                "free": is_free == "t",
                "nullable": is_required != "t",
            }
        )
        selected.append(f"encode({quoted}, 'hex')" if kind == "bytea" else quoted)
        if place:
            key[int(place)] = (name, quoted)
    ordered = [key[place] for place in sorted(key)]
    order = f" ORDER BY {', '.join(quoted for _, quoted in ordered)}" if key else ""
    hexadecimal = [position for position, column in enumerate(columns) if column["binary"]]
    session.text(f"BEGIN; DECLARE saved CURSOR FOR SELECT {', '.join(selected)} FROM ONLY {table}{order}")
    count = hexadecimal_bytes = 0
    with path.open("wb") as file:
        while fetched := session.execute(b"FETCH 200 FROM saved").rows:
            file.writelines(b"\t".join(rows.encode(value, False) for value in row) + b"\n" for row in fetched)
            count += len(fetched)
            hexadecimal_bytes += sum(len(row[position] or b"") for row in fetched for position in hexadecimal)
    session.text("COMMIT")
    return {
        "columns": columns,
        "key": [name for name, _ in ordered],
        "rows": count,
        "logical_bytes": path.stat().st_size - hexadecimal_bytes // 2,
    }
