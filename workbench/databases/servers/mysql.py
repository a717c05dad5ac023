"""Oracle's MySQL and its capabilities. Images of its forks, such as Percona Server, run as MySQL too."""

import json
from typing import Literal, Self

from workbench.databases.servers.base import COMMON_TOOLS, CONDA_CODECS, ServerLayout, Setup
from workbench.databases.servers.capabilities import (
    ClientPrograms,
    EncryptionCapabilities,
    InnoDBCapabilities,
    PageCompressionCapabilities,
    PluginEngineCapabilities,
)
from workbench.databases.servers.mysql_family import MySQLFamilyServer
from workbench.model.variant import Value
from workbench.runtimes.base import Software

# A private socket needs no certificates, and making them takes a second.
_NO_CERTIFICATES = [
    "--loose-auto-generate-certs=OFF",
    "--loose-sha256-password-auto-generate-rsa-keys=OFF",
    "--loose-caching-sha2-password-auto-generate-rsa-keys=OFF",
    "--tls-version=",
]
# A keyring is loaded only through files beside the program. These let each data directory bring its own.
_KEYRING_FILES = (
    ("bin/mysqld.my", '{"read_local_manifest": true}'),
    ("lib/plugin/component_keyring_file.cnf", '{"read_local_config": true}'),
)
_KEYRING_PLUGIN = "keyring_file.so"  # the forerunner of the component, up to MySQL 8.0
_PERCONA_OPTION = "innodb-compressed-columns-zip-level"
_ENCRYPTED_FLAG = 1 << 13  # among a tablespace's flags


class MySQLServer(MySQLFamilyServer):
    """A version of MySQL."""

    product = "MySQL"
    product_key = "mysql"

    has_binary_json = True
    can_clone = True
    innodb = InnoDBCapabilities(
        minimum_pool_pages=0,
        history_length_query="SELECT count FROM information_schema.innodb_metrics "
        "WHERE name = 'trx_rseg_history_len'",
        checkpoint_status_variable="Innodb_redo_log_checkpoint_lsn",
        purge_statement=None,
        write_counters="performance_schema",
        other_engines_accept_options=True,
    )
    encryption = EncryptionCapabilities(
        key_provider="mysqld.my",
        table_option="ENCRYPTION='Y'",
        reset_option="ENCRYPTION='N'",
        count_query="SELECT COUNT(*) FROM information_schema.innodb_tablespaces WHERE encryption = 'Y'",
    )
    page_compression = PageCompressionCapabilities(
        built_in_codecs=("zlib", "lz4"),
        codec_plugin=None,
        codec_variable=None,
        table_option="COMPRESSION='{codec}'",
        reset_option="COMPRESSION=''",
        codec_recorded_in="page_header",
        doublewrite_fills_encrypted_pages=True,
        counts_writes_before_compression=True,
        allocates_reserved_space=True,
    )
    # Oracle ships neither engine, so these describe the images of Percona Server.
    plugin_engines = PluginEngineCapabilities(
        myrocks_has_snappy=False, myrocks_indexes_no_pad_collations=True, tokudb_codec_option="ROW_FORMAT"
    )
    client_programs = ClientPrograms(
        client="mysql", dump="mysqldump", omit_gtids_option="--set-gtid-purged=OFF"
    )

    @property
    def has_data_dictionary(self) -> bool:
        return self.is_at_least("8")

    @property
    def column_compression(self) -> Literal["attribute", "column_format"] | None:
        return "column_format" if self.has(_PERCONA_OPTION) else super().column_compression

    @property
    def can_load_key(self) -> bool:
        return super().can_load_key or self.has(_KEYRING_PLUGIN)

    @property
    def encrypted_count_query(self) -> str:
        if self.has_data_dictionary:
            return super().encrypted_count_query
        return (
            f"SELECT COUNT(*) FROM information_schema.innodb_sys_tablespaces WHERE flag & {_ENCRYPTED_FLAG}"
        )

    @property
    def has_show_master_status(self) -> bool:
        return not self.is_at_least("8.1")  # the releases after 8.0 deprecate it, and 8.4 removes it

    @classmethod
    def from_conda(cls, version: str) -> Self:
        """Return this version as conda-forge packages it."""
        packages = (f"mysql-server {version}.*", f"mysql-client {version}.*", *CONDA_CODECS)
        software = Software(f"{cls.product_key}-{version}", "conda", packages, _KEYRING_FILES)
        tools = ("myisampack", "mysql", "mysqldump", "mysqlimport", "mysqlbinlog", *COMMON_TOOLS)
        return cls(version, software, frozenset({*tools, "mysqld.my", "mysql_clone.so"}))

    def defaults(self, connections: int, buffered: bool) -> dict[str, Value]:
        # The log writer threads sync thousands of times within one transaction. Each sync makes the
        # filesystem write its journal, which no process counter shows.
        return super().defaults(connections, buffered) | {"innodb_log_writer_threads": False}

    def encryption_setup(self, layout: ServerLayout) -> Setup:
        if not self.has(self.encryption.key_provider):
            return Setup(
                settings={"innodb_redo_log_encrypt": True} if self.has_data_dictionary else {},
                options=(
                    f"--early-plugin-load={_KEYRING_PLUGIN}",
                    f"--keyring-file-data={layout.private}/keys",
                ),
            )
        keyring = {"path": str(layout.private / "keys"), "read_only": False}
        return Setup(
            settings={"innodb_redo_log_encrypt": True},
            files={
                layout.data / "mysqld.my": json.dumps({"components": "file://component_keyring_file"}),
                layout.data / "component_keyring_file.cnf": json.dumps(keyring),
            },
        )

    @property
    def server_program(self) -> str:
        return self.program("mysqld")

    def initialise_command(self, options: list[str], as_root: list[str]) -> list[str]:
        unsynced = ["--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF"]
        fixed_options = [
            "--initialize-insecure",
            *unsynced,
            "--loose-innodb-log-writer-threads=OFF",
            *_NO_CERTIFICATES,
        ]
        return [self.server_program, "--no-defaults", *fixed_options, *options, *as_root]

    def confinement_options(self, layout: ServerLayout) -> list[str]:
        options = ["--loose-mysqlx=OFF", "--secure-file-priv=NULL", *_NO_CERTIFICATES]
        if not self.software.recipe:  # a user's image may hold Percona Server
            options.append("--loose-percona-telemetry-disable=ON")
        return options
