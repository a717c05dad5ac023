"""The settings of a node of MariaDB's Galera cluster on 127.0.0.1, and its status."""

from dataclasses import replace

from workbench.agent.compressors import COMPRESSORS
from workbench.databases.servers.base import ADMIN, Query, ServerLayout, Setup
from workbench.databases.servers.mysql_family import as_options, global_status
from workbench.databases.servers.replication import Replication
from workbench.model.variant import Value

PROVIDER = "libgalera_smm.so"
_SYNCED = 4  # wsrep_local_state
_CACHE = "innodb_buffer_pool_size"
_PORTS = {"client": 3306, "transfer": 4444, "group": 4567, "incremental": 4568}
_PORTS_PER_NODE = 10


class Galera(Replication):
    """A cluster in a network of its own. Its positions are the numbers of its write sets."""

    def node_setup(self, own: Setup, number: int, layout: ServerLayout, method: str, codec: str) -> Setup:
        """Return a server's `own` setup as that of a node. Node 0 founds the cluster, and the others join.

        `method` is the state transfer's, and `codec` compresses mariabackup's stream.
        """
        port = {name: first + number * _PORTS_PER_NODE for name, first in _PORTS.items()}
        provider_options = f"gmcast.listen_addr=tcp://127.0.0.1:{port['group']};ist.recv_addr=127.0.0.1:{port['incremental']}"
        receiving = port["client" if method == "mysqldump" else "transfer"]
        settings: dict[str, Value] = {
            "wsrep_on": True,
            "wsrep_provider": self.server.path_of(PROVIDER) or PROVIDER,
            "wsrep_provider_options": provider_options,
            "wsrep_cluster_address": f"gcomm://127.0.0.1:{_PORTS['group']}" if number else "gcomm://",
            "wsrep_node_name": f"node{number}",
            "wsrep_node_address": f"127.0.0.1:{port['group']}",
            "wsrep_sst_method": method,
            "wsrep_sst_receive_address": f"127.0.0.1:{receiving}",
            "binlog_format": "ROW",
            "innodb_autoinc_lock_mode": 2,
        }
        # The transfer's script hands a cache size from the command line to mariabackup, which refuses it.
        own_settings = dict(own.settings)
        lines = [
            "[mysqld]",
            *as_options({_CACHE: own_settings.pop(_CACHE)}, prefix=""),
            f"wsrep-sst-auth={ADMIN}:{layout.passwords[ADMIN]}",
            "[sst]",
        ]
        if compressor := COMPRESSORS.get(codec):
            lines += [
                f"compressor={' '.join(compressor.compress(None))}",
                f"decompressor={' '.join(compressor.decompress)}",
            ]
        file = layout.private / "my.cnf"
        node = Setup(settings, files={file: "\n".join(lines) + "\n"}, port=port["client"], option_file=file)
        return replace(own, settings=own_settings) | node

    def written_position(self, query: Query) -> int:
        return _status(query)["wsrep_last_committed"]

    def applied_position(self, query: Query) -> int | None:
        return _status(query).get("wsrep_last_committed") or None

    def is_synced(self, query: Query) -> bool:
        return _status(query).get("wsrep_local_state") == _SYNCED

    def paused_seconds(self, query: Query) -> float:
        """Return how long flow control has paused the node's commits since it started."""
        return _status(query)["wsrep_flow_control_paused_ns"] / 1e9


def _status(query: Query) -> dict[str, int]:
    return global_status(lambda sql: query(f"{sql} LIKE 'wsrep%'"), "wsrep_")
