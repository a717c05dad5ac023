"""Converts a table of PostgreSQL to another TOAST codec.

A stored value keeps its codec until it is written again. VACUUM FULL and pg_repack copy it as it is, and so
does `SET column = column`. The values therefore go through their text form.
"""

import shlex

from workbench.agent.dump_import.postgres_export import postgres_identifier
from workbench.options.storage.conversion.base import Conversion

_BATCH_PAGES = 100


class RewriteValues(Conversion):
    """A conversion that rewrites a table's compressed values with an UPDATE."""

    @property
    def name(self) -> str:
        return postgres_identifier(*self.after.names)

    @property
    def is_needed(self) -> bool:
        return bool(self._update or self.storage_change)

    @property
    def always_blocks(self) -> bool:
        return bool(self._update)

    @property
    def storage_change(self) -> list[str]:
        """The statement that sets whether and how new values are compressed. It rewrites nothing."""
        source, target = self.source, self.target
        is_off = target.codec == "none"
        old_codec, new_codec = (
            one.codec if one.has_own_codec and one.codec != "none" else "default" for one in (source, target)
        )
        clauses = []
        for name, column in self.after.long_columns.items():
            alter = f"ALTER {postgres_identifier(name)} SET"
            if is_off != (source.codec == "none"):
                clauses.append(f"{alter} STORAGE {'EXTERNAL' if is_off else column.storage}")
            if new_codec != old_codec:
                clauses.append(f"{alter} COMPRESSION {new_codec}")
        return [f"ALTER TABLE ONLY {self.name} {', '.join(clauses)}"] if clauses else []

    def statements(self, online: bool | None) -> list[str]:
        if not self._update:
            return self.storage_change
        rewrite = [self._update, "RESET session_replication_role", f"VACUUM (FULL, ANALYZE) {self.name}"]
        return [*self.storage_change, *self._session, *rewrite]

    def online_command(self) -> str | None:
        if not self._update or not self.after.has_key:
            return None
        table = "'" + self.name.replace("'", "''") + "'"
        loop = (
            f"BEGIN FOR workbench_page IN 0 .. pg_relation_size({table}) / 8192 BY {_BATCH_PAGES} LOOP "
            f"{self._update} WHERE ctid >= format('(%s,0)', workbench_page)::tid "
            f"AND ctid < format('(%s,0)', workbench_page + {_BATCH_PAGES})::tid; COMMIT; END LOOP; END"
        )
        tag = "$batches$"
        while tag in loop:
            tag = f"$_{tag[1:]}"
        statements = [*self.storage_change, *self._session, f"DO {tag} {loop} {tag}"]
        script = " ".join(f"-c {shlex.quote(statement)}" for statement in statements)
        return f"psql -v ON_ERROR_STOP=1 {script} && pg_repack --no-order --table {shlex.quote(self.name)}"

    def required_free_bytes(self, before_bytes: float, after_bytes: float) -> float:
        """Return twice the new size: UPDATE writes every row a second time, and VACUUM FULL a third time."""
        return 2 * after_bytes if self._update else 0

    @property
    def _session(self) -> list[str]:
        """The settings for the UPDATE.

        The role `replica` keeps the table's triggers from firing for rows that do not change.
        """
        codec = self.target.codec
        set_codec = [] if codec == "none" else [f"SET default_toast_compression = '{codec}'"]
        return [*set_codec, "SET session_replication_role = replica"]

    @property
    def _update(self) -> str | None:
        """The UPDATE of the columns in which either variant held compressed values.

        None if there are none, or if the codec stays.
        """
        if self.source.codec == self.target.codec:
            return None
        both = (*self.before.long_columns.items(), *self.after.long_columns.items())
        types = {
            postgres_identifier(name): column.type for name, column in both if column.has_compressed_values
        }
        assignments = ", ".join(
            f"{name} = CASE WHEN num_nulls({name}) = 0 THEN format('%s', {name})::{kind} END"
            for name, kind in types.items()
        )
        return f"UPDATE ONLY {self.name} SET {assignments}" if types else None
