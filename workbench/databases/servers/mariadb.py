"""MariaDB Server and its capabilities."""

import secrets
from typing import Self

from workbench.databases.servers.base import ADMIN, COMMON_TOOLS, ServerLayout, Setup
from workbench.databases.servers.capabilities import (
    ClientPrograms,
    EncryptionCapabilities,
    InnoDBCapabilities,
    PageCompressionCapabilities,
    PluginEngineCapabilities,
)
from workbench.databases.servers.mysql_family import MySQLFamilyServer
from workbench.runtimes.base import Software

_GALERA = ("/usr/lib/galera/libgalera_smm.so", "rsync", "socat")  # Debian's server depends on these


class MariaDBServer(MySQLFamilyServer):
    """A version of MariaDB Server."""

    product = "MariaDB"
    product_key = "mariadb"
    PROVIDERS = tuple(f"provider_{codec}.so" for codec in ("lz4", "lzo", "lzma", "bzip2", "snappy"))
    """The plugins that add a codec to page compression."""

    has_compressed_columns = True
    supports_mariabackup = True
    locks_empty_table_on_insert = True
    innodb = InnoDBCapabilities(
        minimum_pool_pages=330,
        history_length_query="SHOW GLOBAL STATUS LIKE 'Innodb_history_list_length'",
        checkpoint_status_variable="Innodb_lsn_last_checkpoint",
        purge_statement="SET GLOBAL innodb_max_purge_lag_wait = 0",  # an idle 10.5 purges nothing unasked
        write_counters="global_status",
        other_engines_accept_options=False,  # it refuses their names, and ignores their values
    )
    encryption = EncryptionCapabilities(
        key_provider="file_key_management.so",
        table_option="ENCRYPTED=YES",
        reset_option="ENCRYPTED=DEFAULT",
        count_query="SELECT COUNT(*) FROM information_schema.innodb_tablespaces_encryption "
        "WHERE encryption_scheme = 1 AND min_key_version > 0",
    )
    page_compression = PageCompressionCapabilities(
        built_in_codecs=("zlib",),
        codec_plugin="provider_{codec}",
        codec_variable="innodb_compression_algorithm",
        table_option="PAGE_COMPRESSED=1",
        reset_option="PAGE_COMPRESSED=DEFAULT",
        codec_recorded_in="tablespace_flags",
        doublewrite_fills_encrypted_pages=False,
        counts_writes_before_compression=False,
        allocates_reserved_space=False,
    )
    plugin_engines = PluginEngineCapabilities(
        myrocks_has_snappy=True, myrocks_indexes_no_pad_collations=False, tokudb_codec_option="COMPRESSION"
    )
    client_programs = ClientPrograms(client="mariadb", dump="mariadb-dump", omit_gtids_option=None)

    @classmethod
    def from_debian(cls, version: str, suite: str, *plugins: str) -> Self:
        """Return the version that this Debian release carries, with these plugins installed.

        Its recipe is resources/images/mariadb-VERSION/Dockerfile.
        """
        name = f"{cls.product_key}-{version}"
        tools = ("myisampack", "mariadb", "mariadb-dump", "mariadb-import", "mariadb-backup", "mbstream")
        installed = frozenset(
            {*tools, "mariadb-binlog", *COMMON_TOOLS, "file_key_management.so", *plugins, *_GALERA}
        )
        return cls(version, Software(name, recipe=name, suite=suite), installed)

    def encryption_setup(self, layout: ServerLayout) -> Setup:
        keys = layout.private / "keys"
        return Setup(
            settings={"innodb_encrypt_log": True},
            options=("--plugin-load-add=file_key_management", f"--file-key-management-filename={keys}"),
            files={keys: f"1;{secrets.token_hex(32)}\n"},
        )

    def before_listening(self) -> tuple[str, ...]:
        return (f"DROP USER IF EXISTS {ADMIN}@'127.0.0.1', {ADMIN}@'::1'",)  # these have no password

    @property
    def server_program(self) -> str:
        return self.program("mariadbd", "mysqld")

    def initialise_command(self, options: list[str], as_root: list[str]) -> list[str]:
        # Never pass --user: the script would then try to change the owner of the system's own files.
        fixed_options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        return [
            self.program("mariadb-install-db", "mysql_install_db"),
            "--no-defaults",
            *fixed_options,
            *options,
        ]

    def confinement_options(self, layout: ServerLayout) -> list[str]:
        # Without symbolic links, a table's DATA DIRECTORY is ignored.
        return [f"--secure-file-priv={layout.temporary}", "--skip-symbolic-links"]
