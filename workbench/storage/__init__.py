"""The storage options. A new one is one module and one entry here. A family's plain one comes first."""

from workbench.servers import SERVERS
from workbench.storage.barracuda import Barracuda
from workbench.storage.base import Storage
from workbench.storage.compressed_columns import CompressedColumns
from workbench.storage.heap import Heap
from workbench.storage.innodb import InnoDB
from workbench.storage.myisam import MyISAM
from workbench.storage.myisam_packed import PackedMyISAM
from workbench.storage.myrocks import MyRocks
from workbench.storage.page_compressed import PageCompressed
from workbench.storage.tokudb import TokuDB

_ALL = (InnoDB, Barracuda, PageCompressed, CompressedColumns, MyISAM, PackedMyISAM, MyRocks, TokuDB, Heap)
STORAGES: dict[str, Storage] = {kind.name: kind() for kind in _ALL}


def servers_with(storage: Storage) -> list[str]:
    """Those that can run it with its defaults."""
    own_family = (server for server in SERVERS.values() if server.family == storage.family)
    return [server.name for server in own_family if not storage.why_not(server, storage.defaults)]


def plain_storage(family: str) -> str:
    return next(name for name, storage in STORAGES.items() if storage.family == family)
