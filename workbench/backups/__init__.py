"""The backup strategies. A new one is one module and one entry here. A family's plain one comes first."""

from workbench.backups.base import Strategy
from workbench.backups.chunked import Chunked
from workbench.backups.clone import Clone
from workbench.backups.cold_copy import ColdCopy
from workbench.backups.custom import Custom
from workbench.backups.mariabackup import Mariabackup
from workbench.backups.mydumper import Mydumper
from workbench.backups.mysqldump import Mysqldump
from workbench.backups.pg_basebackup import PgBasebackup
from workbench.backups.pg_dump import PgDump
from workbench.backups.pgbackrest import PgBackRest
from workbench.backups.snapshot import Snapshot
from workbench.backups.tab import Tab

_ALL = (
    *(Mysqldump, Tab, Mydumper, Chunked, Mariabackup, Clone),
    *(PgDump, PgBasebackup, PgBackRest),
    *(ColdCopy, Snapshot, Custom),
)
STRATEGIES: dict[str, Strategy] = {kind.name: kind() for kind in _ALL}


def plain_strategy(family: str) -> str:
    return next(name for name, strategy in STRATEGIES.items() if family in strategy.families)
