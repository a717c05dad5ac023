"""The storage options. A new one is one module and one entry here."""

from workbench.storage.barracuda import Barracuda
from workbench.storage.base import Storage
from workbench.storage.innodb import InnoDB
from workbench.storage.page_compressed import PageCompressed

STORAGES: dict[str, Storage] = {
    storage.name: storage for storage in (InnoDB(), Barracuda(), PageCompressed())
}
