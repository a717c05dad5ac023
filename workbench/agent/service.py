"""The calls that the app can make."""

import os
import shutil
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from workbench.agent import files, machine
from workbench.agent.dumps import mysql_export, postgres_export
from workbench.agent.dumps.mysql import MySQLReader
from workbench.agent.load import Load
from workbench.agent.session import Login, NoAnswer, Session, open_session
from workbench.agent.volumes import VOLUMES
from workbench.agent.volumes.folder import DATA, tool


class Service:
    evict = staticmethod(files.evict)
    read_at = staticmethod(files.read_at)
    machine_facts = staticmethod(machine.facts)
    server_counters = staticmethod(machine.server_counters)
    process_counters = staticmethod(machine.process_counters)
    tool_counters = staticmethod(machine.tool_counters)
    end_server = staticmethod(machine.end_server)
    sizes = staticmethod(files.sizes)

    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress = progress
        self.undo = ExitStack()
        self._owner = (-1, -1)
        self._sessions: dict[str, Session] = {}

    def work_for(self, user: int, group: int) -> None:
        """From now on, what is made belongs to the user as whom the server runs."""
        self._owner = (user, group) if user != os.getuid() else (-1, -1)

    def make_folder(self, path: str) -> None:
        """Make a private folder. It must be new: only what we made is ours to remove."""
        Path(path).mkdir(mode=0o700)
        os.chown(path, *self._owner)
        self.undo.callback(shutil.rmtree, path, ignore_errors=True)

    def empty_folder(self, path: str) -> None:
        shutil.rmtree(path)
        self.make_folder(path)

    def free_bytes(self, path: str) -> int:
        return shutil.disk_usage(path).free

    def write_file(self, path: str, text: str) -> None:
        Path(path).write_text(text, encoding="utf-8")
        Path(path).chmod(0o600)  # clients ignore a password file that others may read
        os.chown(path, *self._owner)

    def link(self, path: str, target: str) -> None:
        Path(path).symlink_to(target)

    def make_volume(self, kind: str, scratch: str, options: dict[str, Any]) -> str:
        """Returns the folder for the server's files."""
        self._volume = VOLUMES[kind](Path(scratch), self.undo, **options)
        for folder in (self._volume.home, *self._volume.home.glob(DATA)):
            os.chown(folder, *self._owner)
        return str(self._volume.home)

    def volume(self, method: str, **arguments: Any) -> Any:
        return getattr(self._volume, method)(**arguments)

    def graft_volume(self, pid: int) -> None:
        tool(sys.executable, "-P", "-m", "workbench.agent.graft", str(pid), self._volume.home)

    def connect(self, login: Login) -> bool:
        try:
            session = open_session(login)
        except NoAnswer:
            return False
        if earlier := self._sessions.get(login["user"]):
            earlier.close()
        self._sessions[login["user"]] = session
        return True

    def disconnect(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()

    def query(self, user: str, sql: str) -> list[list[str]]:
        return self._sessions[user].text(sql)

    def prepare_load(self, login: Login, clients: list[list[dict[str, Any]]], segments: str | None) -> None:
        self._load, self._load_ended = Load(login, clients), threading.Event()
        if segments:
            threading.Thread(
                target=files.keep_evicting_new, args=(segments, self._load_ended), daemon=True
            ).start()

    def await_load(self, seconds: float, stop: bool = False) -> dict[str, Any]:
        tally = self._load.wait(seconds, stop)
        if tally["finished"]:
            self._load_ended.set()
        return tally

    def read_dump(self, admin: str, login: Login, paths: list[str]) -> list[str]:
        if login["family"] == "postgres":
            from workbench.agent.dumps.postgres import PostgresReader  # its driver is slow to import

            return PostgresReader(login, self._progress).read(paths)
        return MySQLReader(self._sessions[admin], login, self._progress).read(paths)

    def export_mysql(self, login: Login, folder: str) -> dict[str, Any]:
        return mysql_export.export(open_session(login), Path(folder), self._progress)

    def export_postgres(self, login: Login, schema_file: str, folder: str) -> dict[str, Any]:
        return postgres_export.export(open_session(login), Path(schema_file), Path(folder), self._progress)
