"""InnoDB's encryption at rest of the tables and the redo log, with a key that lives only in memory."""

from workbench.databases.servers.base import Server, ServerLayout, Setup
from workbench.databases.servers.instance import Instance
from workbench.model.errors import Failure
from workbench.model.units import format_count
from workbench.model.variant import Axis, parse_bool

ENCRYPTED = Axis(
    "encrypted",
    "Encryption",
    "Encrypt the tables and the redo log with AES. A filesystem cannot compress what is encrypted.",
    parse_bool,
    default=False,
    offered=(False, True),
    titles={False: "plain", True: "encrypted"},
    quiet=True,
)


def why_not(server: Server) -> str | None:
    """Return why the server cannot encrypt tables, or None if it can."""
    if server.can_load_key:
        return None
    provider = server.encryption.key_provider
    return f"{server.title} cannot load an encryption key, because it lacks a suitable {provider}."


def setup(server: Server, layout: ServerLayout) -> Setup:
    """Return the setup that gives the server a key and encrypts its redo log."""
    return server.encryption_setup(layout)


def table_option(server: Server) -> str:
    """Return the table option that encrypts a table."""
    return server.encryption.table_option


def prove(instance: Instance, tables: int) -> list[str]:
    """Return the evidence that at least this many tablespaces are encrypted, or raise Failure."""
    [[found]] = instance.query(instance.server.encrypted_count_query)
    if int(found) < tables:
        raise Failure(f"Only {found} of the {tables:,} tables are encrypted.")
    return [f"InnoDB holds a key for {format_count(int(found), 'tablespace')}."]
