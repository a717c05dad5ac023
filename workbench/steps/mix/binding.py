"""Replaces the values of a logged statement with placeholders that draw from the dataset's rows."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from workbench.model.dataset import Column, Dataset, Table
from workbench.steps.mix.literals import distance, is_value, neutralise, without_values
from workbench.steps.mix.screening import Screened
from workbench.steps.support.template import NEW, can_be_new

_MOST_LISTED_VALUES, _UNKNOWN_LIST_LENGTH = 100, 3
_UNKNOWN_SPAN, _UNKNOWN_SPAN_SECONDS, _UNKNOWN_PREFIX_LENGTH = 100, 86_400, 5
_COMPARISONS = (exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)
_ASSIGNED_ROW = "2"
"""An UPDATE takes its new values from another row than the one that it finds, or it would change nothing."""


class BoundSql(NamedTuple):
    """A logged statement as a mix runs it."""

    sql: str
    shown: str
    """The same SQL without any literal."""


class _Operand(NamedTuple):
    """An expression of exactly one column of the dataset, such as `o.id` or `DATE(created_at)`."""

    node: exp.Expr
    table: Table
    column: Column


def bind(screened: Screened, log_family: str, family: str, dataset: Dataset) -> BoundSql:
    """Return the statement in a family's SQL, with placeholders in place of the log's values."""
    lacks_defaults = family != log_family or (family == "postgres" and not dataset.manifest.definitions)
    tree = _Binder(screened, family, lacks_defaults).bind()
    for node, table in screened.tables:
        is_qualified = len(dataset.databases) > 1
        if not node.alias and node.name != table.name:  # columns may be qualified with the logged spelling
            node.set("alias", exp.TableAlias(this=node.this.copy()))
        node.set("this", exp.to_identifier(table.name, quoted=True))
        node.set("db", exp.to_identifier(table.database, quoted=True) if is_qualified else None)
        node.set("catalog", None)
    for ordering in tree.find_all(exp.Ordered) if family != log_family else ():
        # The other family's order of NULLs would have to be spelt out, and no index could then be used.
        ordering.set("nulls_first", bool(ordering.args.get("desc")) == (family == "postgres"))
    for column in tree.find_all(exp.Column):
        column.set("db", None)
    texts = [one.sql(dialect=family, comments=False) for one in (tree, without_values(tree))]
    if screened.is_replace and family == "mysql":
        texts = [text.replace("INSERT", "REPLACE", 1) for text in texts]
    if family == "postgres":  # a new key may be an identity
        texts = [
            text.replace(") VALUES (", ") OVERRIDING SYSTEM VALUE VALUES (", isinstance(tree, exp.Insert))
            for text in texts
        ]
    return BoundSql(*texts)


class _Binder:
    """Binds one statement. All first values of a table come from one row, so that the conditions agree."""

    def __init__(self, screened: Screened, family: str, lacks_defaults: bool) -> None:
        """`lacks_defaults` says that the tables were made from their columns alone, without defaults."""
        self._lacks_defaults = lacks_defaults
        self._tree, self._family, self._is_replace = screened.tree, family, screened.is_replace
        self._tables = {id(node): table for node, table in screened.tables}
        self._slots: dict[tuple[str, str], str] = {}
        """The placeholder by column name and logged value, which a join may repeat on another table."""

    def bind(self) -> exp.Expr:
        tree = self._tree
        for insert in list(tree.find_all(exp.Insert)):
            self._bind_insert(insert)
        self._bind_ranges()
        for node in list(
            tree.find_all(*_COMPARISONS, exp.In, exp.Like, exp.ILike, exp.MatchAgainst, bfs=False)
        ):
            if isinstance(node, exp.In):
                self._bind_list(node.this, node.expressions)
            elif isinstance(node, exp.Like | exp.ILike):
                self._bind_pattern(node)
            elif isinstance(node, exp.MatchAgainst):
                self._bind_search(node)
            elif node.arg_key == "expressions" and isinstance(node.parent, exp.Update | exp.OnConflict):
                self._bind_assignment(node)
            elif isinstance(node.expression, exp.Any) and is_value(node.expression):
                self._bind_array(node)
            else:
                self._bind_value(node.this, node.expression)
                self._bind_value(node.expression, node.this)
        neutralise(tree)
        return tree

    def _bind_value(self, side: exp.Expr, value: exp.Expr, row: str | None = None) -> None:
        if isinstance(side, exp.Tuple) and isinstance(value, exp.Tuple):
            for part, own in zip(side.expressions, list(value.expressions), strict=False):
                self._bind_value(part, own, row)
        elif is_value(value) and (operand := self._operand(side)):
            value.replace(
                self._drawn(operand, self._slot_for(operand, value) if row is None else _slot(operand, row))
            )

    def _slot_for(self, operand: _Operand, value: exp.Expr) -> str:
        """Return the placeholder for a value. Another value of the same column comes from a further row."""
        key = operand.column.name.lower(), value.sql()
        if key not in self._slots:
            used = sum(
                slot.startswith(_slot(operand, "")[:-1])
                for (name, _), slot in self._slots.items()
                if name == key[0]
            )
            self._slots[key] = _slot(operand, _row(used))
        return self._slots[key]

    def _bind_list(self, side: exp.Expr, values: list[exp.Expr]) -> None:
        if len(values) == 1 and isinstance(values[0], exp.Placeholder):  # a digest hides the length
            listing = values[0].parent
            assert listing
            listing.set("expressions", values := [exp.Placeholder() for _ in range(_UNKNOWN_LIST_LENGTH)])
        for extra in values[_MOST_LISTED_VALUES:]:
            extra.pop()
        for number, value in enumerate(list(values)):
            self._bind_value(side, value, _row(number))

    def _bind_array(self, node: exp.Expr) -> None:
        """Turn PostgreSQL's `= ANY(array)` into a list of as many values."""
        values = list(node.expression.find_all(exp.Literal))
        length = len(values) if len(values) > 1 else values[0].name.count(",") + 1 if values else 1
        listed = exp.In(this=node.this, expressions=[exp.Placeholder() for _ in range(length)])
        node.replace(listed)
        self._bind_list(listed.this, listed.expressions)

    def _bind_ranges(self) -> None:
        """Give each range with two ends a drawn start, and the span that it had in the log."""
        for side, low, high in list(self._ranges()):
            if not (is_value(low) and is_value(high) and (operand := self._operand(side))):
                continue
            span, start = distance(low, high), self._drawn(operand, _slot(operand, ""))
            end = self._drawn(operand, _slot(operand, ""), is_typed=True)
            if operand.column.is_time:
                seconds = _UNKNOWN_SPAN_SECONDS if span is None else round(span)
                end = exp.Add(
                    this=end,
                    expression=exp.Interval(this=exp.Literal.string(seconds), unit=exp.var("SECOND")),
                )
            elif operand.column.form == "number" or operand.column.kind in (
                "numeric",
                "float",
                "double",
                "real",
            ):
                end = exp.Add(this=end, expression=exp.var(f"{_UNKNOWN_SPAN if span is None else span:.12g}"))
            low.replace(start)
            high.replace(end)

    def _ranges(self) -> Iterator[tuple[exp.Expr, exp.Expr, exp.Expr]]:
        for between in self._tree.find_all(exp.Between):
            yield between.this, between.args["low"], between.args["high"]
        for lower in self._tree.find_all(exp.GT, exp.GTE):
            for upper in self._tree.find_all(exp.LT, exp.LTE):
                if lower.this == upper.this and lower.parent_select is upper.parent_select:
                    yield lower.this, lower.expression, upper.expression

    def _bind_pattern(self, node: exp.Expr) -> None:
        """Match the beginning of a drawn value, with the wildcards at the ends that the pattern had."""
        value = node.expression
        if not is_value(value) or not (operand := self._operand(node.this)):
            return
        pattern = (
            "".join(one.name for one in value.find_all(exp.Literal, bfs=False))
            or "x" * _UNKNOWN_PREFIX_LENGTH + "%"
        )
        parts = [self._drawn(operand, _slot(operand, ""))]
        if "%" in pattern:
            length = max(len(pattern.replace("%", "")), 1)
            parts = [exp.Anonymous(this="LEFT", expressions=[parts[0], exp.var(str(length))]), exp.var("'%'")]
            parts = [exp.var("'%'"), *parts] if pattern.startswith("%") else parts
        joined: exp.Expr = exp.Anonymous(this="CONCAT", expressions=parts)
        if self._family == "postgres":  # its CONCAT would keep the planner from using an index
            joined = exp.var(f"({' || '.join(part.sql(dialect=self._family) for part in parts)})")
        value.replace(joined)

    def _bind_search(self, node: exp.Expr) -> None:
        """Search a full-text index for the first word of a drawn value."""
        if is_value(node.this) and node.expressions and (operand := self._operand(node.expressions[0])):
            node.this.replace(exp.var(f"SUBSTRING_INDEX({_slot(operand, '')}, ' ', 1)"))

    def _bind_assignment(self, node: exp.Expr) -> None:
        if is_value(node.expression) and (operand := self._operand(node.this)):
            is_unique = any(operand.column.name in key for key in _unique_keys(operand.table))
            node.expression.replace(node.this.copy() if is_unique else exp.var(_slot(operand, _ASSIGNED_ROW)))

    def _bind_insert(self, insert: exp.Insert) -> None:
        """Insert copies of drawn rows, each with a new value in every unique key."""
        node, values = insert.this.find(exp.Table), insert.expression
        if not (table := self._tables.get(id(node))) or not isinstance(values, exp.Values):
            return
        by_name = {column.name.lower(): column for column in table.columns}
        listed = [name.name.lower() for name in insert.this.expressions] or list(by_name)
        is_upsert = self._is_replace or bool(
            (conflict := insert.args.get("conflict")) and conflict.expressions
        )
        new, may_collide = ([], False) if is_upsert else _new_columns(table, listed)
        added = [
            column
            for column in table.columns
            if column in new or (self._lacks_defaults and not column.nullable)
        ]
        names = list(dict.fromkeys([*listed, *(column.name.lower() for column in added)]))
        if not set(names) <= by_name.keys():
            return
        rows = []
        for number, logged in enumerate(values.expressions[:_MOST_LISTED_VALUES]):
            cells = logged.expressions if len(logged.expressions) == len(listed) else []  # a digest has none
            row = []
            for position, column in enumerate(map(by_name.__getitem__, names)):
                operand = _Operand(logged, table, column)
                if column in new:
                    row.append(exp.var(_slot(operand, NEW + _row(number))))
                elif position < len(cells) and not is_value(cells[position]):
                    row.append(cells[position])
                else:  # where nothing can be new, the parts of a key come from different rows
                    apart = position if may_collide else 0
                    row.append(
                        exp.var(_slot(operand, _row(number * len(names) * may_collide + apart or number)))
                    )
            rows.append(exp.Tuple(expressions=row))
        values.set("expressions", rows)
        identifiers = [exp.to_identifier(by_name[name].name, quoted=True) for name in names]
        insert.set("this", exp.Schema(this=node, expressions=identifiers))
        if may_collide and self._family == "mysql":
            insert.set("ignore", True)
        elif may_collide or (self._is_replace and self._family == "postgres"):
            insert.set("conflict", exp.OnConflict(action=exp.var("DO NOTHING")))

    def _operand(self, node: exp.Expr) -> _Operand | None:
        columns = list(node.find_all(exp.Column))
        if len(columns) != 1 or node.find(exp.AggFunc, exp.Query):
            return None
        name, qualifier = columns[0].name.lower(), columns[0].table.lower()
        scope: exp.Expr | None = node
        while scope and (scope := scope.find_ancestor(exp.Query, exp.Insert, exp.Update, exp.Delete)):
            for mention in scope.find_all(exp.Table):
                table = self._tables.get(id(mention))
                if table and qualifier in ("", mention.alias_or_name.lower()):
                    for column in table.columns:
                        if column.name.lower() == name:
                            return _Operand(node, table, column)
        return None

    def _drawn(self, operand: _Operand, slot: str, is_typed: bool = False) -> exp.Expr:
        """Return the operand's expression, applied to a placeholder in place of its column."""
        is_plain = isinstance(operand.node, exp.Column)
        needs_type = self._family == "postgres" and (is_typed or not is_plain)
        value = exp.var(f"CAST({slot} AS {operand.column.type})" if needs_type else slot)
        if (
            self._family == "mysql" and operand.column.kind == "json"
        ):  # its arrow operators take only a column
            value = exp.var(f"JSON_EXTRACT({slot}, '$')")
        return operand.node.copy().transform(lambda node: value if isinstance(node, exp.Column) else node)


def _slot(operand: _Operand, row: str) -> str:
    return f"{{{operand.table.name}.{operand.column.name}{f'#{row}' if row else ''}}}"


def _row(number: int) -> str:
    """Return the suffix of a placeholder's row, counted from 0."""
    return str(number + 1) if number else ""


def _unique_keys(table: Table) -> list[tuple[str, ...]]:
    keys = table.unique_keys or (table.key, *(index.columns for index in table.indexes if index.unique))
    return [key for key in keys if key]


def _new_columns(table: Table, listed: list[str]) -> tuple[list[Column], bool]:
    """Return the columns that need a new value, and whether a unique key has none that can get one.

    A key's number is given even where the log left it to the server, whose sequence the load did not advance.
    """
    new: list[Column] = []
    may_collide = False
    for key in _unique_keys(table):
        columns = [column for column in table.columns if column.name in key]
        if any(
            column in new or (column.name.lower() not in listed and not column.is_integer)
            for column in columns
            if not column.is_time
        ):
            continue
        suitable = [column for column in columns if can_be_new(column) and not column.refers]
        # In a key such as (tenant_id, id), it is the last column that counts the rows.
        suitable.sort(key=lambda column: (column.name.lower() not in listed, key.index(column.name)))
        new += suitable[-1:]
        may_collide = may_collide or not suitable
    return new, may_collide
