"""One server in one site, from an empty folder to its last query."""

import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from workbench.agent.connection import Login
from workbench.agent.sql import string
from workbench.cancel import Cancel
from workbench.errors import BadInput, Failure
from workbench.runtimes.base import Limits, LineSink, Program, Site
from workbench.servers.base import Server
from workbench.servers.settings import as_options
from workbench.variant import Value

ADMIN = "root"
CLIENT = "workbench"
"""Runs everything that comes from a dump or an experiment; it has rights only in the dataset's databases."""

_START_LIMIT_SECONDS = 600
_CLIENT_SESSION = [
    "SET time_zone = '+00:00'",
    "SET timestamp = 1704067200",  # a fixed clock gives triggers and automatic timestamps equal answers
]
_LAYOUT_SETTINGS = ("innodb_page_size", "lower_case_table_names", "innodb_data_file_path")


class Instance:
    def __init__(self, server: Server, site: Site, cancel: Cancel, log: LineSink) -> None:
        self.server, self.site, self.agent, self.cancel = server, site, site.agent, cancel
        self.data_folder = site.folder / "data"
        self.pid_file = site.private_folder / "server.pid"
        self.log: deque[str] = deque(maxlen=400)
        self._forward_log = log
        self._passwords = {user: secrets.token_hex(16) for user in (ADMIN, CLIENT)}
        self._program: Program | None = None

    def initialise(self, settings: dict[str, Value], options: list[str], limits: Limits) -> None:
        """Make a fresh data directory and start the server on it."""
        folder, private = self.site.folder, self.site.private_folder
        for subfolder in (folder / "tmp", private / "nothing"):
            self.agent.call("make_folder", path=str(subfolder))
        accounts = (
            "SET sql_log_bin = 0;\n"
            f"ALTER USER {ADMIN}@localhost IDENTIFIED BY {string(self._passwords[ADMIN])};\n"
            f"CREATE USER IF NOT EXISTS {CLIENT}@localhost IDENTIFIED BY {string(self._passwords[CLIENT])};\n"
        )
        self.agent.call("write_file", path=str(private / "accounts.sql"), text=accounts)
        places = [f"--datadir={self.data_folder}", f"--tmpdir={folder / 'tmp'}"]
        places += ["--user=root"] if self.site.runs_as_root else []
        self._limits = limits
        self._command = [
            *(self.server.program, "--no-defaults", *options, *as_options(settings)),
            # These come last so that no setting, however spelled, overrides them.
            *(
                *places,
                "--skip-networking",
                "--local-infile=OFF",
                *self.server.confinement(private / "nothing"),
            ),
            *(f"--socket={private / 'socket'}", f"--pid-file={self.pid_file}"),
            f"--init-file={private / 'accounts.sql'}",
        ]
        layout = as_options({name: settings[name] for name in _LAYOUT_SETTINGS if name in settings})
        setup = self.site.start(self.server.initialise_command([*places, *layout]), self._keep, Limits())
        self._await_success(setup, "Initialising the server")
        self.start()

    def start(self) -> None:
        self._program = self.site.start(self._command, self._keep, self._limits)
        for _ in self.cancel.polling("Starting the server", _START_LIMIT_SECONDS):
            if ending := self._program.ending():
                self._program = None
                raise self._failure(f"The server {ending} while starting.")
            if self.agent.call("connect", login=self.login(ADMIN)):
                break
        self.agent.call("connect", login=self.login(CLIENT))

    def restart_cold(self) -> None:
        assert self._program
        program, self._program = self._program, None
        self.agent.call("disconnect")  # the server would wait for us
        program.terminate()
        self._await_success(program, "Shutting the server down")
        self.agent.call("evict", folder=str(self.data_folder))
        self.start()

    def login(self, user: str, *session: str) -> Login:
        return Login(
            socket=str(self.site.private_folder / "socket"),
            user=user,
            password=self._passwords[user],
            session=[*(_CLIENT_SESSION if user == CLIENT else ()), *session],
        )

    def query(self, sql: str, user: str = ADMIN) -> list[list[str]]:
        return [[cell or "" for cell in row] for row in self.agent.call("query", user=user, sql=sql)]

    def variables(self) -> dict[str, str]:
        return {row[0]: row[1] for row in self.query("SHOW GLOBAL VARIABLES")}

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Where the server has died, say so in place of the lost connection that revealed it."""
        try:
            yield
        except (Failure, BadInput) as error:
            if self._program and not self._answers():
                for _ in self.cancel.polling("Waiting for the server's end", 30):
                    if ending := self._program.ending():
                        raise self._failure(f"The server {ending}.") from error
            raise

    def _answers(self) -> bool:
        try:
            return bool(self.agent.call("connect", login=self.login(ADMIN)))
        except Failure:
            return True  # a refusal is an answer, and a dead agent is the cause already

    def _await_success(self, program: Program, what: str) -> None:
        for _ in self.cancel.polling(what, _START_LIMIT_SECONDS):
            if ending := program.ending():
                if ending.exit_status:
                    raise self._failure(f"{what} failed: it {ending}.")
                return

    def _keep(self, line: str) -> None:
        for password in self._passwords.values():
            line = line.replace(password, "(password)")
        self.log.append(line)
        self._forward_log(line)

    def _failure(self, cause: str) -> Failure:
        first_error = next((line.partition("[ERROR]")[2] for line in self.log if "[ERROR]" in line), "")
        return Failure("\n".join([cause + first_error, "The end of its log:", *list(self.log)[-8:]]))
