"""Compare the dump and restore times of `chunked`, mydumper and mysqldump, interleaved on MySQL 8.4.

    .venv/bin/python benchmarks/restore.py MYDUMPER_FOLDER [--dump FILE] [--shape NAME] [--repeats N]

MYDUMPER_FOLDER holds the programs mydumper and myloader, version 1.0 or later. `--dump` adds a dump of yours
as the shape ten_tables. Every tool gets a thread for each core and the same tuned server, and its time
includes syncing its files. Each restore goes into a new server, and the first is compared with the source.
mydumper runs with several settings, of which the fastest counts.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dump_shapes import SHAPES

from workbench.agent.sql import SYSTEM_DATABASES
from workbench.databases.servers import SERVERS
from workbench.runtimes import conda

SERVER = SERVERS["mysql-8.4"].software
THREADS = len(os.sched_getaffinity(0))
TUNED = [
    *("--innodb-buffer-pool-size=1G", "--innodb-redo-log-capacity=1G", "--innodb-flush-log-at-trx-commit=0"),
    *("--innodb-doublewrite=OFF", "--skip-log-bin", "--local-infile=ON", "--max-allowed-packet=1G"),
]
OWN_DUMP, LARGE_SHAPES, MEAN_TARGET = "ten_tables", ("lineitem", "text", "ten_tables"), 1.25
MYDUMPER_SETTINGS = """
[myloader_session_variables]
SQL_MODE='NO_AUTO_VALUE_ON_ZERO'
UNIQUE_CHECKS=0
FOREIGN_KEY_CHECKS=0
SQL_LOG_BIN=0
innodb_ddl_buffer_size=67108864
innodb_ddl_threads={threads}
"""


class Tool(NamedTuple):
    """Shell commands that find the database in $NAME, the dump's folder in $DUMP and the login in $LOGIN."""

    family: str
    label: str
    dump: str
    restore: str


def tools_for(shape):
    chunked = f'{sys.executable} -m workbench.chunked %s --defaults-file="$LOGIN" --folder="$DUMP"'
    chunked += f" --threads={THREADS}"
    yield Tool("chunked", "chunked", chunked % "dump" + ' "$NAME"', chunked % "restore")
    common = f'--defaults-file="$LOGIN" --threads={THREADS} --server-version=mysql-8.4.2'
    dump = f'mydumper {common} --database="$NAME" --outputdir="$DUMP" --no-schema-checksums -GER'
    dump += " --load-data-character-set=binary"  # as in the option file that comes with it
    dump += " --bulk-metadata-prefetch" if shape == "small_tables" else " --rows=100000"
    restore = f'myloader {common} --directory="$DUMP" --disable-redo-log --checksum=skip'
    # Deferred keys are several times faster for large tables, and several times slower for small ones.
    keys = {"keys deferred": "AFTER_IMPORT_PER_TABLE"} if shape != "small_tables" else {}
    keys |= {"keys in place": "SKIP"} if shape not in LARGE_SHAPES else {}
    for format_name in ("INSERT", "LOAD_DATA"):
        for words, option in keys.items():
            yield Tool(
                "mydumper",
                f"mydumper, {format_name}, {words}",
                f"{dump} --format={format_name}",
                f"{restore} --optimize-keys={option}",
            )
    yield Tool(
        "mysqldump",
        "mysqldump",
        'mkdir "$DUMP"; mysqldump --defaults-file="$LOGIN" --single-transaction --hex-blob --routines '
        '--databases "$NAME" > "$DUMP/dump.sql"',
        'mysql --defaults-file="$LOGIN" < "$DUMP/dump.sql"',
    )


def shell(command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    ended = subprocess.run(["bash", "-ec", command], env=environment, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"{command}\n{ended.stderr}")
    return ended.stdout


def timed(command, **variables):
    os.sync()
    began = time.monotonic()
    shell(f'{command}\nsync -f "$DUMP"', **variables)
    return time.monotonic() - began


@contextmanager
def server_on(datadir):
    """Run a server, and yield the option file that logs in to it."""
    socket, login = datadir.with_suffix(".socket"), datadir.with_suffix(".cnf")
    login.write_text(f"[client]\nuser=root\nsocket={socket}\n" + MYDUMPER_SETTINGS.format(threads=THREADS))
    private = ["--skip-networking", "--mysqlx=OFF", "--tls-version=", f"--socket={socket}", "--user=root"]
    command = ["mysqld", "--no-defaults", f"--datadir={datadir}", *private, *TUNED]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            shell("timeout 120 sh -c \"until mysql --defaults-file=$L -e ''; do sleep .1; done\"", L=login)
            yield login
        finally:
            process.terminate() if datadir.name.startswith("source") else process.kill()


def database_of(login):
    """Return the name of the database that holds the tables. A dump may name its own."""
    query = "SELECT table_schema FROM information_schema.tables WHERE table_schema NOT IN"
    return shell(f'mysql --defaults-file={login} -Ne "$Q"', Q=f"{query} {SYSTEM_DATABASES} LIMIT 1").strip()


def checksums(login, name):
    listing = "SELECT CONCAT('CHECKSUM TABLE `', table_name, '`;') FROM information_schema.tables"
    listing += " WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE' ORDER BY 1"
    keys = "SELECT COUNT(*) FROM information_schema.statistics WHERE table_schema = DATABASE()"
    client = f"mysql --defaults-file={login} -N {name}"
    return shell(f'{client} -e "$LISTING" | {client}; {client} -e "$KEYS"', LISTING=listing, KEYS=keys)


def prepare_source(folder, shape, own_dump):
    if (datadir := folder / f"source-{shape}").exists():
        return datadir
    shutil.copytree(folder / "empty", unfinished := folder / "source-unfinished")
    with server_on(unfinished) as login, tempfile.TemporaryDirectory(dir=folder) as files:
        script = own_dump or Path(files, "script.sql")
        if not own_dump:
            script.write_text(SHAPES[shape](Path(files)))
        client = f"mysql --defaults-file={login} --local-infile"
        shell(f'{client} -e "CREATE DATABASE {shape}"; {client} {shape} < "$SCRIPT"', SCRIPT=script)
        shell(f"mysqlcheck --defaults-file={login} --analyze {database_of(login)}")
    return unfinished.rename(datadir)


def measure(folder, shape, own_dump, tools, repeats):
    """Return the seconds of each dump and restore, by the tool and the action."""
    seconds, dump, target = defaultdict(list), folder / "dump", folder / "target"
    with server_on(prepare_source(folder, shape, own_dump)) as source:
        name = database_of(source)
        expected = checksums(source, name)  # this also fills the buffer pool, for all tools alike
        for repeat in range(repeats):
            for tool in tools[repeat % len(tools) :] + tools[: repeat % len(tools)]:
                shutil.rmtree(dump, ignore_errors=True)
                seconds[tool, "dump"].append(timed(tool.dump, LOGIN=source, DUMP=dump, NAME=name))
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(folder / "empty", target)
                with server_on(target) as login:
                    seconds[tool, "restore"].append(timed(tool.restore, LOGIN=login, DUMP=dump))
                    if not repeat and checksums(login, name) != expected:
                        sys.exit(f"{tool.label} did not restore {shape} as it was.")
    return seconds


def report(shape, tools, seconds):
    """Print the times. Return how many times as long the best settings of each peer took as `chunked`."""
    print(shape)
    best = defaultdict(lambda: float("inf"))
    for tool in tools:
        parts = []
        for action in ("dump", "restore"):
            times = seconds[tool, action]
            best[tool.family, action] = min(best[tool.family, action], median := statistics.median(times))
            parts.append(f"{action} {median:.2f} s ({min(times):.2f} to {max(times):.2f})")
        print(f"  {tool.label:<36} {', '.join(parts)}", flush=True)
    return {key: best[key] / best["chunked", key[1]] for key in list(best) if key[0] != "chunked"}


def check_targets(ratios):
    """Print each ratio with its target, and return whether all targets are met."""
    rows = [
        (f"{shape}, {action}, against {peer}", ratio, 1)
        for shape, of_shape in ratios.items()
        for (peer, action), ratio in of_shape.items()
        if (peer, action) != ("mydumper", "dump") or shape in LARGE_SHAPES
    ]
    if restores := [one["mydumper", "restore"] for one in ratios.values() if ("mydumper", "restore") in one]:
        rows.append(
            ("geometric mean of restores, against mydumper", statistics.geometric_mean(restores), MEAN_TARGET)
        )
    for title, ratio, target in rows:
        print(f"{title:<48} {ratio:5.2f} times as fast{'' if ratio >= target else f', below {target}'}")
    return all(ratio >= target for _, ratio, target in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mydumper_folder", type=Path)
    parser.add_argument("--dump", type=Path, help="an SQL file with one database")
    parser.add_argument("--shape", action="append", choices=[*SHAPES, OWN_DUMP])
    parser.add_argument("--tool", action="append", help="only the tools whose labels hold this text")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the loaded databases in this folder")
    given = parser.parse_args()
    conda.install(SERVER)
    os.environ["PATH"] = f"{given.mydumper_folder.resolve()}:{conda.prefix(SERVER)}/bin:{os.environ['PATH']}"
    print(shell("myloader --version; mysqld --version"), f"{THREADS} threads", sep="")
    ratios = {}
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        folder = (given.folder or Path(temporary)).resolve()
        if not (empty := folder / "empty").exists():
            folder.mkdir(exist_ok=True)
            shell('mysqld --no-defaults --initialize-insecure --user=root --datadir="$D"', D=empty)
        for shape in given.shape or [*SHAPES, *([OWN_DUMP] if given.dump else [])]:
            wanted = ["chunked", *given.tool] if given.tool else [""]
            tools = [tool for tool in tools_for(shape) if any(text in tool.label for text in wanted)]
            own_dump = given.dump if shape == OWN_DUMP else None
            ratios[shape] = report(shape, tools, measure(folder, shape, own_dump, tools, given.repeats))
    return not check_targets(ratios)


if __name__ == "__main__":
    sys.exit(main())
