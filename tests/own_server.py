"""A server that the workbench did not start, in a container whose data directory is a mount point."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pymysql

from workbench.databases.servers import SERVERS
from workbench.model.cancel import CancelToken

_MYSQL = {
    "START": "rm -f /own/pid; $SERVER --defaults-file=/own/my.cnf $OPTIONS >> /own/log 2>&1 & "
    'until $CLIENT --defaults-file="$LOGIN" -e "" 2> /dev/null; do '
    "kill -0 $! || { tail /own/log >&2; exit 1; }; sleep 0.1; done",
    "STOP": "pid=$(cat /own/pid); kill $pid; while [ -e /proc/$pid ]; do sleep 0.1; done",
    "LOGIN": "/own/login.cnf",
}
_POSTGRES = {
    "START": 'pg_ctl start -sw -D "$DATADIR" -l /own/log || { tail /own/log >&2; exit 1; }',
    "STOP": 'pg_ctl stop -sw -D "$DATADIR"',
    "PGHOST": "/own",
    "PGDATABASE": "postgres",
}
_MY_CNF = """[mysqld]
datadir=/data
socket=/own/socket
pid-file=/own/pid
skip-networking
loose-mysqlx=OFF
secure-file-priv=
innodb-use-native-aio=OFF
loose-innodb-log-file-size=8M
performance-schema=OFF
"""


class OwnServer:
    def __init__(self, name, container, home):
        self.name, self.home, self._container = name, home, container
        self.is_mariadb, self.is_postgres = name.startswith("mariadb"), name.startswith("postgres")
        self.variables = (_POSTGRES if self.is_postgres else _MYSQL) | {
            "DATADIR": "/data",
            "WORK": "/scratch",
            "CLIENT": "mariadb" if self.is_mariadb else "mysql",
            "SERVER": "mariadbd" if self.is_mariadb else "mysqld",
        }
        self.login = home / "host.cnf"
        """The option file with which programs outside the container log in."""
        self.login.write_text(f"[client]\nuser=root\nsocket={home}/socket\n")
        (home / "login.cnf").write_text("[client]\nuser=root\nsocket=/own/socket\n")
        (home / "my.cnf").write_text(_MY_CNF)

    def shell(self, command, succeeds=True, user="nobody"):
        """Run a command in the container. Return its output, or its errors if it is expected to fail."""
        variables = [f"--env={name}={value}" for name, value in self.variables.items()]
        entering = ["docker", "exec", f"--user={user}", "--workdir=/own", *variables, self._container]
        ended = subprocess.run(
            [*entering, "bash", "-ec", command], capture_output=True, text=True, timeout=300
        )
        assert (ended.returncode == 0) == succeeds, ended.stdout + ended.stderr
        return ended.stdout if succeeds else ended.stderr

    def initialise(self):
        if self.is_postgres:
            self.shell(
                'initdb --no-sync -D "$DATADIR"; '
                "printf \"listen_addresses = ''\\nunix_socket_directories = '/own'\\n\" "
                '>> "$DATADIR/postgresql.conf"'
            )
        elif self.is_mariadb:
            options = "--auth-root-authentication-method=normal --skip-test-db"
            self.shell(f"mariadb-install-db --defaults-file=/own/my.cnf {options}")
        else:
            self.shell("mysqld --defaults-file=/own/my.cnf --initialize-insecure")

    def listen(self):
        """Let the next start listen on 127.0.0.1, and return the port."""
        if self.is_postgres:
            self.shell("""echo "listen_addresses = '127.0.0.1'" >> "$DATADIR/postgresql.conf" """)
            return 5432
        (self.home / "my.cnf").write_text(_MY_CNF.replace("skip-networking", "bind-address=127.0.0.1"))
        return 3306

    def start(self, options=""):
        self.variables["OPTIONS"] = options
        self.shell('eval "$START"')

    def stop(self):
        self.shell('eval "$STOP"')

    def lose_disk(self):
        """Stop the server, and leave its data directory as mkfs.ext4 and chown would."""
        self.stop()
        self.shell(
            "find /data -mindepth 1 -delete; mkdir -m 700 /data/lost+found; chmod 755 /data", user="root"
        )

    def connect(self, user="root"):
        return pymysql.connect(
            unix_socket=str(self.home / "socket"),
            user=user,
            autocommit=True,
            ssl_disabled=True,
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
        )

    def sql(self, sql):
        """Run SQL and return the last statement's rows. For PostgreSQL, return the text that psql prints."""
        if self.is_postgres:
            (self.home / "query.sql").write_text(sql)
            return self.shell("psql -qAt -v ON_ERROR_STOP=on -f query.sql").strip()
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            while True:
                rows = cursor.fetchall()
                if not cursor.nextset():
                    return list(rows)


@contextmanager
def own_server(docker, name, beside=None):
    """Yield a server that is initialised but not started. Its path is short, as a socket's must be.

    It shares 127.0.0.1 with the server `beside`, if there is one.
    """
    software = SERVERS[name].software
    docker.install(software, print, CancelToken())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        mounts = [f"--volume={folder}:/own", "--tmpfs=/scratch", "--tmpfs=/data:uid=65534,gid=65534,mode=700"]
        network = f"container:{beside._container}" if beside else "none"
        running = [
            "docker",
            "run",
            "--detach",
            "--rm",
            "--init",
            f"--network={network}",
            *mounts,
            software.image,
        ]
        container = subprocess.check_output([*running, "sleep", "1800"], text=True).strip()
        try:
            server = OwnServer(name, container, Path(folder))
            server.initialise()
            yield server
        finally:
            subprocess.run(["docker", "rm", "--force", container], check=True, capture_output=True)
