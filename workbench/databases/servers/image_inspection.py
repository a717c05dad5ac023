"""Finds out which server, programs and plugins a user's image holds, whatever its tag says."""

import re
from dataclasses import replace
from pathlib import Path

from workbench.databases.servers import SERVERS
from workbench.databases.servers.base import Server
from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.runtimes.base import Limits, Runtime

_SCRIPT = """
PATH=$PATH:/usr/sbin:/usr/libexec
for folder in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin; do PATH=$PATH:$folder; done
for name in mariadbd mysqld postgres; do
  server=$(command -v $name) && "$server" --version && break
done
for name in mariadbd mysqld postgres initdb mariadb-install-db mysql_install_db myisampack myisamchk \
  mariadb mysql mariadb-dump mysqldump mariadb-import mysqlimport mariadb-backup mariabackup mbstream \
  mariadb-binlog mysqlbinlog \
  psql pg_dump pg_restore pg_basebackup pg_combinebackup pgbackrest bash tar gzip lz4 xz zstd rsync socat; do
  command -v $name
done
"$server" --no-defaults --help --verbose 2>/dev/null | grep -o -m 1 innodb-compressed-columns-zip-level
# A data directory can bring its own keyring only if both of these files say so.
grep -qs 'read_local_config" *: *true' /usr/lib*/m*/plugin/component_keyring_file.cnf \
  "${server%/*}/../lib/plugin/component_keyring_file.cnf" &&
  grep -ls 'read_local_manifest" *: *true' "${server%/*}/mysqld.my"
ls -d /usr/lib*/galera*/libgalera_smm.so /usr/lib*/libjemalloc.so.* /usr/lib/*/libjemalloc.so.* \
  /usr/lib*/m*/plugin/*.so "${server%/*}"/../lib/plugin/*.so \
  "${server%/*}"/../lib*/llvmjit.so "${server%/*}"/../lib*/p*sql*/llvmjit.so \
  /usr/lib/postgresql/*/lib/llvmjit.so 2>/dev/null
"""


def guess_server(image: str) -> Server:
    """Return the server that an image's name suggests, for an experiment that names no server."""
    default, *others = SERVERS.values()
    named = (
        server
        for server in others
        if server.product != default.product and server.product_key in image.lower()
    )
    return next(named, default)


def inspect_image(server: Server, runtime: Runtime, disk: Path, cancel: CancelToken) -> Server:
    """Run the server's image, and return the server with the version and the capabilities found there."""
    lines: list[str] = []
    with runtime.sandbox(server.software, disk, cancel) as sandbox:
        program = sandbox.start(["sh", "-c", _SCRIPT], lines.append, Limits())
        for _ in cancel.polling("Probing the image", 120):
            if program.poll():
                break
    banner = next((line for line in lines if re.search(r" Ver \d|\(PostgreSQL\)", line)), None)
    if not banner:
        raise Failure(f"{server.title} holds no MySQL, MariaDB or PostgreSQL server that runs here.")
    found = guess_server(banner.partition(" Ver ")[2] or banner)
    if not isinstance(found, type(server)):  # a fork may run as the product that its class derives from
        raise Failure(
            f'{server.title} holds {found.product}, not {server.product}. Set server = "{found.name}".'
        )
    version = re.findall(r"(?:Ver|\)) (\d+(?:\.\d+)?)", banner)[0]
    return replace(server, version=version, capabilities=frozenset(line for line in lines if line != banner))
