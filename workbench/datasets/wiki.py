"""The `wiki` dataset: hourly page-view counts, shaped like those of the compression study."""

from dataclasses import dataclass
from pathlib import Path

from workbench.cancel import Cancel
from workbench.datasets.prepared import Column, Manifest, Table
from workbench.datasets.source import Source, Workshop
from workbench.helper import python_command, run_helper
from workbench.servers.base import Server

_COLUMNS = (
    Column("id", "bigint unsigned"),
    Column("day", "date"),
    Column("hour", "tinyint unsigned"),
    Column("project", "varchar(32)", free=True),
    Column("title", "varchar(1024)", free=True),
    Column("requests", "int unsigned", free=True),
    Column("size", "bigint unsigned", free=True),
)
_DEFINITIONS = """\
  `id` bigint unsigned NOT NULL AUTO_INCREMENT,
  `day` date NOT NULL,
  `hour` tinyint unsigned NOT NULL,
  `project` varchar(32) NOT NULL,
  `title` varchar(1024) NOT NULL,
  `requests` int unsigned NOT NULL,
  `size` bigint unsigned NOT NULL,
  PRIMARY KEY (`id`),
  KEY `by_time` (`day`, `hour`)"""
_SQL = {
    # The index is forced so that every variant runs the same plan.
    "range": "SELECT hour, MAX(requests), SUM(requests), SUM(size)\n"
    "FROM pagecounts FORCE INDEX (by_time) WHERE day = '2016-01-05' GROUP BY hour",
    "update": "UPDATE pagecounts SET requests = requests + 1 WHERE id = {id}",
}
_ROW_BYTES = 108


@dataclass(frozen=True)
class Wiki(Source):
    rows: int = 300_000
    seed: int = 1

    @property
    def title(self) -> str:
        return "wiki"

    @property
    def sql(self) -> dict[str, str]:
        return _SQL

    def rough_bytes(self) -> int:
        return self.rows * _ROW_BYTES

    def _identity(self, reader: Server, cancel: Cancel) -> str:
        return repr(self)

    def _write(self, folder: Path, workshop: Workshop) -> None:
        file = folder / "pagecounts.tsv"
        command = python_command("workbench.datasets.wiki_rows", str(file), str(self.rows), str(self.seed))
        run_helper("Generating the rows", command, workshop.progress, workshop.cancel)
        table = Table(
            database="wiki",
            name="pagecounts",
            definitions=_DEFINITIONS,
            columns=_COLUMNS,
            key=("id",),
            file=file.name,
            rows=self.rows,
            logical_bytes=file.stat().st_size,
            collation="utf8mb4_bin",
        )
        Manifest((table,), sql=_SQL).save(folder)
