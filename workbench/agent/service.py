"""The calls that the app can make."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pymysql

from workbench.agent import files, machine
from workbench.agent.connection import Connection, Login, connect, fetch
from workbench.agent.dump import DumpReader
from workbench.agent.export import export
from workbench.agent.load import Load


class Service:
    sizes = staticmethod(files.sizes)
    evict = staticmethod(files.evict)
    sync = staticmethod(files.sync)
    read_at = staticmethod(files.read_at)
    filesystem = staticmethod(files.filesystem)
    device_written_bytes = staticmethod(files.device_written_bytes)
    machine_facts = staticmethod(machine.facts)
    process_counters = staticmethod(machine.process_counters)

    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress = progress
        self._folders: list[Path] = []
        self._connections: dict[str, Connection] = {}

    def make_folder(self, path: str) -> None:
        """Make a private folder. It must be new: only what we made is ours to remove."""
        Path(path).mkdir(mode=0o700)
        self._folders.append(Path(path))

    def remove_folders(self) -> None:
        for folder in self._folders:
            for _ in range(3):  # a server that is still running may add a file behind our back
                shutil.rmtree(folder, ignore_errors=True)

    def write_file(self, path: str, text: str) -> None:
        Path(path).write_text(text, encoding="utf-8")

    def connect(self, login: Login) -> bool:
        try:
            self._connections[login["user"]] = connect(login)
        except pymysql.OperationalError as error:
            if error.args[0] < 2000:  # the server's own refusal, as opposed to no answer yet
                raise
            return False
        return True

    def disconnect(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()

    def query(self, user: str, sql: str) -> list[list[str | None]]:
        return fetch(self._connections[user], sql)

    def prepare_load(self, login: Login, clients: list[list[dict[str, Any]]]) -> None:
        self._load = Load(login, clients)

    def await_load(self, seconds: float) -> dict[str, Any]:
        return self._load.wait(seconds)

    def read_dump(self, admin: str, login: Login, paths: list[str]) -> list[str]:
        return DumpReader(self._connections[admin], login, self._progress).read(paths)

    def export(self, login: Login, folder: str) -> dict[str, Any]:
        return export(connect(login), Path(folder), self._progress)
