"""A variant as it would be set up on a production server."""

from dataclasses import replace
from functools import cached_property

from workbench.databases.servers import SERVERS
from workbench.databases.servers.base import UNKNOWN_LAYOUT, Setup
from workbench.experiment.axes import FILESYSTEM, SERVER
from workbench.model.records import AlterTime, Status, TableSchema, Trial
from workbench.model.variant import Variant, table_axes
from workbench.options.filesystems import FILESYSTEMS
from workbench.options.storage import STORAGES, plain_storage
from workbench.options.storage.by_table import format_of_table, variant_of_table
from workbench.options.storage.conversion import TableFormat
from workbench.options.storage.mixed import storage_of
from workbench.results.migration.stored_text import schemas_from_adoption
from workbench.results.statistics.variant_results import VariantResult


class Deployment:
    """The server, storage, filesystem, settings and table definitions of a variant in production."""

    def __init__(self, result: VariantResult) -> None:
        """Look up the variant's options. Raise KeyError for an option that this version does not know."""
        self.result = result
        self.label = result.label
        axes = result.axes
        self.trial: Trial = max(
            result.trials, key=lambda trial: (trial.status is Status.DONE, bool(trial.table_schemas))
        )
        self.server = SERVERS[str(axes.get("server", SERVER.default))]
        general = STORAGES[str(axes.get("storage", plain_storage(self.server.family)))]
        self.filesystem = FILESYSTEMS[str(axes.get("filesystem", FILESYSTEM.default))]
        self.axes: Variant = {"storage": general.name} | general.defaults | self.filesystem.defaults | axes
        self.storage = storage_of(self.axes)
        self.own_tables = table_axes(self.axes)
        """The axes of each table that has a storage of its own."""
        self.format = self.storage.table_format(self.server, self.axes)
        """The format of the other tables."""
        self.setup = self._production_setup()

    @property
    def server_title(self) -> str:
        return f"the image {self.axes['image']}" if "image" in self.axes else self.server.title

    @property
    def engine_title(self) -> str:
        """The names of the engines that hold tables, such as "InnoDB and MyRocks"."""
        return " and ".join(self.engines).replace("RocksDB", "MyRocks")

    @cached_property
    def engines(self) -> list[str]:
        formats = (self.format, *map(self.format_of, self.own_tables))
        return list(dict.fromkeys(table_format.engine for table_format in formats))

    def format_of(self, title: str) -> TableFormat:
        return format_of_table(self.server, self.axes, title) if title in self.own_tables else self.format

    def axes_of(self, title: str) -> Variant:
        """Return the axes that would store every table as this table is stored."""
        return variant_of_table(self.axes, title) if title in self.own_tables else self.axes

    def _production_setup(self) -> Setup:
        """Return the server setup that the storage needs, without the settings that only serve measuring."""
        setup = self.storage.setup(self.server, self.axes, UNKNOWN_LAYOUT)
        needed = setup.defaults.keys() - set(self.storage.measurement_only_settings)
        return replace(
            setup, defaults={name: value for name, value in setup.defaults.items() if name in needed}
        )

    @cached_property
    def schemas(self) -> dict[str, TableSchema]:
        """Each table's definition as the trial stored it, by the table's title."""
        return self.trial.table_schemas or schemas_from_adoption(self.trial)

    @cached_property
    def alter_into(self) -> dict[str, AlterTime]:
        """The measured conversion of each table from the plain storage to this one."""
        return next((trial.alter_into for trial in self.result.trials if trial.alter_into), {})

    @cached_property
    def alter_back(self) -> dict[str, AlterTime]:
        """The measured conversion of each table from this storage back to the plain one."""
        return next((trial.alter_back for trial in self.result.trials if trial.alter_back), {})

    def is_plain(self, title: str) -> bool:
        """Return whether a table is plain InnoDB, from and to which every conversion was measured."""
        axes = self.axes_of(title)
        return axes["storage"] == plain_storage("mysql") and not axes["encrypted"]

    def differs(self, other: "Deployment", *axes: str) -> bool:
        """Return whether the two deployments differ in any of these axes."""
        return any(self.axes.get(axis) != other.axes.get(axis) for axis in axes)
