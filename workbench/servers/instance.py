"""One server in one site, from an empty folder to its last query."""

import secrets
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from workbench.agent.session import Login
from workbench.cancel import Cancel
from workbench.errors import BadInput, Failure
from workbench.runtimes.base import Limits, LineSink, Program, Site
from workbench.servers.base import ADMIN, CLIENT, Layout, Server, Setup

_START_LIMIT_SECONDS = 600
_ERROR_MARKS = ("[ERROR]", "FATAL:")
# The shell outlives the tool, so its own counters then hold the tool's.
_COUNTED = (
    'date +%s.%N > "$0/times"; "$@" || exit; date +%s.%N >> "$0/times"; cp /proc/$$/stat /proc/$$/io "$0"'
)


class Instance:
    def __init__(self, server: Server, site: Site, cancel: Cancel, log: LineSink) -> None:
        self.server, self.site, self.agent, self.cancel = server, site, site.agent, cancel
        self.layout = Layout(
            data=site.home / "data",
            temporary=site.private_folder
            / "tmp",  # a link, because MySQL would split the real path at a colon
            private=site.private_folder,
            pid_file=site.private_folder / "server.pid",
            passwords={user: secrets.token_hex(16) for user in (ADMIN, CLIENT)},
            as_root=site.user[0] == 0,
        )
        self.log: deque[str] = deque(maxlen=400)
        self.tool_counters: Counter[str] = Counter()
        self._forward_log = log
        self._program: Program | None = None

    def initialise(self, setup: Setup, limits: Limits) -> None:
        """Make a fresh data directory and start the server on it."""
        self._launch, self._limits = self.server.launch(self.layout, setup), limits
        self._environment = ["env", *(f"{name}={value}" for name, value in setup.environment.items())]
        self.agent.call("make_folder", path=str(self.site.home / "tmp"))
        self.agent.call("link", path=str(self.layout.temporary), target=str(self.site.home / "tmp"))
        self._write(self._launch.files)
        self._await_success(
            self.site.start(self._launch.initialise, self._keep, Limits()), "Initialising the server"
        )
        self._write(setup.files)
        self._start(*self._launch.first_statements)

    def run_tool(self, what: str, command: list[str], limit_seconds: float) -> float:
        """Run one of the server's own programs, add it to `tool_counters`, and return its seconds."""
        notes = self.layout.private / f"tool-{secrets.token_hex(4)}"
        self.agent.call("make_folder", path=str(notes))
        tool = self.site.start(["sh", "-c", _COUNTED, str(notes), *command], self._keep, self._limits)
        self._await_success(tool, what, limit_seconds)
        self.tool_counters.update(self.agent.call("process_counters", folder=str(notes)))
        began, ended = map(float, self.read(str(notes / "times"), 0, 100).split())
        return ended - began

    def read(self, path: str, offset: int, length: int) -> bytes:
        """Part of a file, by its path from the data directory."""
        return bytes.fromhex(
            self.agent.call("read_at", path=str(self.layout.data / path), offset=offset, length=length)
        )

    def volume(self, method: str, **arguments: Any) -> Any:
        """Run a method of the agent's volume."""
        return self.agent.call("volume", method=method, **arguments)

    def restart_cold(self) -> None:
        assert self._program
        program, self._program = self._program, None
        self.agent.call("disconnect")  # the server would wait for us
        program.terminate()
        self._await_success(program, "Shutting the server down")
        self.volume("chill")
        self._start()

    def login(self, user: str, *session: str) -> Login:
        return Login(
            family=self.server.family,
            socket=str(self._launch.socket),
            user=user,
            password=self.layout.passwords[user],
            session=[*(self.server.client_session if user == CLIENT else ()), *session],
        )

    def query(self, sql: str, user: str = ADMIN) -> list[list[str]]:
        return [[cell or "" for cell in row] for row in self.agent.call("query", user=user, sql=sql)]

    def variables(self) -> dict[str, str]:
        return self.server.variables(self.query)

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

    def _start(self, *first_statements: str) -> None:
        self._program = self.site.start([*self._environment, *self._launch.command], self._keep, self._limits)
        for _ in self.cancel.polling("Starting the server", _START_LIMIT_SECONDS):
            if ending := self._program.ending():
                self._program = None
                raise self._failure(f"The server {ending} while starting.")
            if self.agent.call("connect", login=self.login(ADMIN)):
                break
        for statement in first_statements:
            self.query(statement)
        self.agent.call("connect", login=self.login(CLIENT))

    def _write(self, files: dict[PurePosixPath, str]) -> None:
        for path, text in files.items():
            self.agent.call("write_file", path=str(path), text=text)

    def _answers(self) -> bool:
        try:
            return bool(self.agent.call("connect", login=self.login(ADMIN)))
        except Failure:
            return True  # a refusal is an answer, and a dead agent is the cause already

    def _await_success(
        self, program: Program, what: str, limit_seconds: float = _START_LIMIT_SECONDS
    ) -> None:
        for _ in self.cancel.polling(what, limit_seconds):
            if ending := program.ending():
                if ending.exit_status:
                    raise self._failure(f"{what} failed: it {ending}.")
                return

    def _keep(self, line: str) -> None:
        for password in self.layout.passwords.values():
            line = line.replace(password, "(password)")
        self.log.append(line)
        self._forward_log(line)

    def _failure(self, cause: str) -> Failure:
        errors = (line.partition(mark)[2] for line in self.log for mark in _ERROR_MARKS if mark in line)
        first_error = next((text for text in errors if "is starting up" not in text), "")
        return Failure(
            "\n".join([f"{cause} {first_error.strip()}".strip(), "The end of its log:", *list(self.log)[-8:]])
        )
