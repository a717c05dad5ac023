"""The methods that the app calls in the agent.

The app reaches them through `runtimes.channel.Agent`. Arguments and results travel as JSON, so their types
must be true after a round trip: a path is a string, and nothing is a tuple.
"""

import fcntl
import hashlib
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TypedDict

from workbench.agent import files, innodb_pages, procfs, query_checks, watchdogs
from workbench.agent.datadir_copy import copy_folder
from workbench.agent.dump_import import mysql_export, postgres_export
from workbench.agent.dump_import.exported import ExportedDataset
from workbench.agent.dump_import.mysql_reader import MySQLReader
from workbench.agent.dump_import.reader import DumpNotes
from workbench.agent.load_generator import statements
from workbench.agent.load_generator.clients import ClientTask
from workbench.agent.load_generator.event_loop import WorkloadSpec
from workbench.agent.load_generator.long_read import LongRead
from workbench.agent.load_generator.pool import WorkerPool
from workbench.agent.load_generator.statements import StatementTemplate, statement_builders
from workbench.agent.load_generator.stats import StatsMessage
from workbench.agent.process_cleanup import SharedMemory, end_all_processes
from workbench.agent.protocol import Message
from workbench.agent.session import Login, ServerUnavailable, Session, open_session
from workbench.agent.volumes import emulation_probe
from workbench.agent.volumes.disk_model import DiskFigures
from workbench.agent.volumes.folder import DATADIR_NAME, VolumeOptions, run_tool
from workbench.agent.volumes.kinds import VOLUMES

_UNCHANGED_OWNER = (-1, -1)  # as os.chown takes it
_MOST_OVERHEAD_SECONDS = 0.0005  # more than this is the work of other programs, which will not last


class PlansAndChecksum(TypedDict):
    """How the server plans a workload's statements, and what they return."""

    answer: str | None
    """The checksum of the returned rows, or None if the statements were not run."""
    plans: list[str]


class SingleRun(TypedDict):
    """The result of running each statement of a workload once."""

    seconds: float
    rows: int | None
    """The number of rows returned, or None if no statement has a result set."""
    changed_rows: int


class EmulationReading(TypedDict):
    """What an emulated disk delivered, and the time by which its replies had to come earlier for that."""

    measured: emulation_probe.MeasuredFigures
    overhead_seconds: float


class LongReadState(TypedDict):
    """How many scans a long read has finished, and the error that ended it, if any."""

    scans: int
    error: str | None


class Service:
    """The agent's interface, and the state of its one sandbox: sessions, volume and load generator."""

    evict_from_page_cache = staticmethod(files.evict_from_page_cache)
    read_at = staticmethod(files.read_at)
    machine_facts = staticmethod(procfs.machine_facts)
    foreign_cpu_seconds = staticmethod(procfs.foreign_cpu_seconds)
    server_counters = staticmethod(procfs.server_counters)
    process_counters = staticmethod(procfs.process_counters)
    tool_counters = staticmethod(procfs.tool_counters)
    loopback_bytes = staticmethod(procfs.loopback_bytes)
    sizes = staticmethod(files.sizes)
    written_pages = staticmethod(innodb_pages.written_pages)
    available_memory_bytes = staticmethod(procfs.available_memory_bytes)

    def __init__(self, notify: Callable[[Message], None]) -> None:
        self._notify = notify
        self._cleanup = ExitStack()
        self._shared_memory = SharedMemory()
        self._owner = _UNCHANGED_OWNER
        self._server_pid: int | None = None
        self._quit_signal: int | None = None
        self._sessions: dict[str, Session] = {}

    def close(self) -> None:
        """End the server and the workers, and remove the folders and volumes that the agent has made."""
        # A disk emulator must outlast its filesystem, or the kernel would log errors of a failed disk.
        emulators = self.volume.emulators if hasattr(self, "volume") else ()
        for emulator in emulators:
            emulator.lift_limits()
        end_all_processes(self._server_pid, self._quit_signal, [emulator.pid for emulator in emulators])
        self._shared_memory.remove()
        self._cleanup.close()

    def set_server_user(self, user: int, group: int, quit_signal: int | None) -> None:
        """Give all later files to the user as whom the server runs, and note how to stop that server."""
        self._owner = (user, group) if user != os.getuid() else _UNCHANGED_OWNER
        self._quit_signal = quit_signal

    def try_lock_folder(self, folder: str) -> bool:
        """Lock a folder, and return False if another agent of any user holds the lock.

        The lock needs no file, and is released when the agent exits.
        """
        descriptor = os.open(folder, os.O_RDONLY)
        with suppress(OSError):  # a filesystem may have no locks
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(descriptor)
                return False
        return True

    def spare_bytes(self, path: str) -> int:
        """Return how much may still be written to the disk that holds `path`."""
        return watchdogs.spare_bytes(path)

    def watch_free_space(self, folders: list[str]) -> None:
        """Watch these folders' disks, and end all work before one of them is full.

        The agent does this itself because the app may be slow, or asleep.
        """

        def stop_work(folder: str) -> None:
            self._notify({"full": folder})
            end_all_processes()

        threading.Thread(target=watchdogs.watch_free_space, args=(folders, stop_work), daemon=True).start()

    def track_server(self, pid_file: str) -> None:
        """Remember the server's process and shared memory, to clean up if something else kills it."""
        self._server_pid = procfs.read_pid_file(pid_file)
        self._shared_memory.record(self._server_pid)

    def suspend_server(self, pid_file: str, is_suspended: bool) -> None:
        """Stop all the server's processes from running, or let them continue."""
        pids = procfs.process_tree(procfs.read_pid_file(pid_file))
        procfs.send_signal(signal.SIGSTOP if is_suspended else signal.SIGCONT, pids)

    def end_server(self, pid_file: str, number: int) -> dict[str, float]:
        """Send the server the signal `number`, wait for its exit, and return its final counters."""
        # The server's children have made more shared memory since it started.
        self._shared_memory.record(*procfs.process_tree(procfs.read_pid_file(pid_file)))
        return procfs.end_server(pid_file, number)

    def make_folder(self, path: str) -> None:
        """Make a private folder. It must be new, because the agent removes it when it exits."""
        Path(path).mkdir(mode=0o700)
        os.chown(path, *self._owner)
        self._cleanup.callback(shutil.rmtree, path, ignore_errors=True)

    def empty_folder(self, path: str) -> None:
        shutil.rmtree(path)
        self.make_folder(path)

    def remove_folder(self, path: str) -> None:
        shutil.rmtree(path, ignore_errors=True)

    def copy_folder(self, source: str, target: str) -> None:
        """Copy a data directory, and sync the copy so that it is not written out during a step."""
        copy_folder(Path(source), Path(target), self._owner)
        files.sync(Path(target))

    def describe_mount(self, folder: str) -> dict[str, str]:
        """Return the `filesystem`, `device` and mount `options` of a folder."""
        return files.describe_mount(Path(folder))

    def write_file(self, path: str, text: str) -> None:
        Path(path).write_text(text, encoding="utf-8")
        Path(path).chmod(0o600)  # clients ignore a password file that others may read
        os.chown(path, *self._owner)

    def create_bucket(self, port: int, bucket: str) -> bool:
        """Create a bucket on the S3 server at 127.0.0.1. Return False if that server is not ready yet."""
        from workbench.agent import s3  # few trials need it, and HTTP takes long to import

        return s3.create_bucket(port, bucket)

    def s3_bytes(self, port: int, bucket: str, prefix: str) -> int:
        from workbench.agent import s3

        return s3.stored_bytes(port, bucket, prefix)

    def make_symlink(self, path: str, target: str) -> None:
        """Make `path` a symbolic link to `target`."""
        Path(path).symlink_to(target)

    def make_volume(self, kind: str, scratch: str, options: VolumeOptions) -> str:
        """Make a volume of a kind in `kinds.VOLUMES`, and return the folder for the server's files."""
        self.volume = VOLUMES[kind](Path(scratch), self._cleanup, **options)
        for folder in (self.volume.home, *self.volume.home.glob(DATADIR_NAME)):
            os.chown(folder, *self._owner)
        return str(self.volume.home)

    def probe_emulation(self, figures: DiskFigures) -> EmulationReading:
        """Calibrate the volume's emulated disk for these figures, and measure what it then delivers.

        The data is dropped from the page cache first, so that the real disk has to keep up too.
        """
        volume, file = self.volume, self.volume.home / "probe"
        if not file.exists():
            emulation_probe.write_probe_file(file)
        volume.emulate(figures, 0)
        overhead_seconds = max(emulation_probe.measure_latency(file, figures) - figures["latency_seconds"], 0)
        overhead_seconds = min(overhead_seconds, _MOST_OVERHEAD_SECONDS)
        volume.emulate(figures, overhead_seconds)
        files.evict_from_page_cache(str(volume.home.parent), ["volume.img"])
        return {"measured": emulation_probe.measure(file, figures), "overhead_seconds": overhead_seconds}

    def inject_mount(self, pid: int) -> None:
        """Mount the volume in the mount namespace of the process `pid` too."""
        run_tool(
            sys.executable, "-P", "-m", "workbench.agent.volumes.inject_mount", str(pid), self.volume.home
        )

    def connect(self, login: Login) -> bool:
        """Open a session for `query`, replacing that user's earlier one.

        Return False if the server does not answer yet.
        """
        try:
            session = open_session(login)
        except ServerUnavailable:
            return False
        if earlier := self._sessions.get(login["user"]):
            earlier.close()
        self._sessions[login["user"]] = session
        return True

    def disconnect(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()

    def query(self, user: str, sql: str) -> list[list[str]]:
        """Run SQL in the session that `connect` opened for this user. NULL comes back as an empty string."""
        return self._sessions[user].text(sql)

    def run_session(self, login: Login) -> None:
        """Run the login's `session` statements on a connection of their own."""
        open_session(login).close()

    def prepare_clients(self, login: Login, clients: list[list[ClientTask]], segments: str | None) -> None:
        """Connect one client for each list of tasks. `await_load` starts them.

        `segments` is a folder whose new log segments are dropped from the page cache during the load.
        """
        self._set_worker_pool(WorkerPool.for_clients(login, clients, self._send_traceback), segments)

    def prepare_workload(self, login: Login, job: WorkloadSpec, segments: str | None) -> None:
        """Open the connections of a workload. `await_load` starts it.

        `segments` is a folder whose new log segments are dropped from the page cache during the load.
        """
        self._set_worker_pool(WorkerPool.for_workload(login, job, self._send_traceback), segments)

    def prepare_parameters(self, source: statements.ParameterSource, family: str, folder: str) -> str:
        """Write a file of parameter values, unless an earlier step has, and return its path."""
        file = Path(folder, f"parameters-{hashlib.sha256(repr(source).encode()).hexdigest()[:12]}")
        if not file.exists():
            statements.write_parameter_file(source, family, file)
        return str(file)

    def explain_and_checksum(
        self, login: Login, statements: list[StatementTemplate], rounds: int
    ) -> PlansAndChecksum:
        """Return each statement's plan, and a checksum of the rows from `rounds` seeded runs of them."""
        with closing(open_session(login)) as session:
            builders = statement_builders(statements, seed=0)
            results = [session.execute(build()).rows or () for _ in range(rounds) for build in builders]
            return {
                "answer": query_checks.checksum_rows([row for rows in results for row in rows])
                if rounds
                else None,
                "plans": [
                    query_checks.explain(session, login["family"], build().decode()) for build in builders
                ],
            }

    def check_queries(
        self, login: Login, statements: list[StatementTemplate], rounds: list[int]
    ) -> query_checks.CheckedQueries:
        """Explain each query of a mix, and run it this many times with seeded values."""
        with closing(open_session(login)) as session:
            return query_checks.check_queries(
                session, login["family"], statement_builders(statements, seed=0), rounds
            )

    def run_once(self, login: Login, statements: list[StatementTemplate]) -> SingleRun:
        """Run each statement once, and return the time and the rows that they returned and changed."""
        with closing(open_session(login)) as session:
            texts = [build() for build in statement_builders(statements, seed=0)]
            started = time.perf_counter()
            results = list(map(session.execute, texts))
            row_counts = [len(result.rows) for result in results if result.rows is not None]
            return {
                "seconds": time.perf_counter() - started,
                "rows": sum(row_counts) if row_counts else None,
                "changed_rows": sum(result.changed_rows for result in results),
            }

    def begin_long_read(self, login: Login, scan: str, who: str) -> str:
        """Repeat the query `scan` on one snapshot, and return the id by which to end its connection.

        `who` is the query that returns the connection's id.
        """
        self._long_read = LongRead(login, scan)
        connection_id = self._long_read.query_value(who)
        self._long_read.start()
        return connection_id

    def long_read_state(self) -> LongReadState:
        return {"scans": self._long_read.scans, "error": self._long_read.error}

    def await_load(self, seconds: float, stop: bool = False, is_slice: bool = False) -> StatsMessage:
        """Wait up to `seconds` for the load to finish, and return its statistics so far.

        The first call starts the load. `stop` tells the clients that write endlessly to finish. With
        `is_slice`, a workload runs only during this call, and `stop` marks its last slice.
        """
        stats = self._worker_pool.wait(seconds, stop, is_slice)
        if stats.finished:
            self._load_ended.set()
        return stats.to_message()

    def read_dump(self, admin: str, login: Login, script: str) -> DumpNotes:
        """Run a script file's statements as `login`, and return notes on what was left out or changed.

        `admin` is a connected user who may grant rights on the dump's databases.
        """
        if login["family"] == "postgres":
            from workbench.agent.dump_import.postgres_reader import PostgresReader

            return PostgresReader(self._sessions[admin], login, self._progress).read(Path(script))
        return MySQLReader(self._sessions[admin], login, self._progress).read(Path(script))

    def export_mysql(self, login: Login, folder: str) -> ExportedDataset:
        """Save the server's tables as row files in a new folder, and return their description."""
        return mysql_export.export(open_session(login), Path(folder), self._progress)

    def export_postgres(self, login: Login, schema_file: str, folder: str) -> ExportedDataset:
        """Save the server's tables as row files in a new folder, and return their description.

        `schema_file` is the output of `pg_dump --schema-only`.
        """
        return postgres_export.export(open_session(login), Path(schema_file), Path(folder), self._progress)

    def _progress(self, text: str, fraction: float) -> None:
        self._notify({"progress": text, "fraction": fraction})

    def _send_traceback(self, frames: str) -> None:
        self._notify({"worker_traceback": frames})

    def _set_worker_pool(self, pool: WorkerPool, segments: str | None) -> None:
        self._worker_pool, self._load_ended = pool, threading.Event()
        if segments:
            threading.Thread(
                target=files.evict_new_files, args=(segments, self._load_ended), daemon=True
            ).start()
