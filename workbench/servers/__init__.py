"""The database servers that can be run."""

from workbench.servers.base import Server
from workbench.servers.mariadb import MariaDB
from workbench.servers.mysql import MySQL

SERVERS: dict[str, Server] = {server.name: server for server in (MySQL("8.4"), MariaDB("11.8"))}
