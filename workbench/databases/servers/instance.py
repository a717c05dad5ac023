"""One running database server, from an empty folder to its last query."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import PurePosixPath

from workbench.agent.session import Login
from workbench.agent.signals import LINUX_SIGKILL
from workbench.agent.volumes.folder import DATADIR_NAME
from workbench.databases.servers.base import ADMIN, CLIENT, Server, ServerLayout, Setup, new_passwords
from workbench.databases.servers.clock import DEFAULT_TIME
from workbench.databases.servers.datadir_cache import DatadirCache
from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput, Failure
from workbench.runtimes.base import Limits, LineSink, RunningProgram, Sandbox, with_environment

_ERROR_MARKS = ("[ERROR]", "FATAL:")


class Instance:
    """A database server that runs in a sandbox, and the connections to it.

    Each instance needs a sandbox of its own, because the sandbox holds its data directory and socket, and the
    sandbox's agent holds its connections. Instances share nothing but the optional cache of data directories,
    so several can run at once.
    """

    timeout_seconds: float = 600
    """The longest that a start or a shutdown may take."""

    def __init__(
        self,
        server: Server,
        sandbox: Sandbox,
        cancel: CancelToken,
        log: LineSink,
        datadir_cache: DatadirCache | None = None,
    ) -> None:
        self.server = server
        self.sandbox = sandbox
        self.agent = sandbox.agent
        self.cancel = cancel
        self._datadir_cache = datadir_cache
        self.initialising_seconds = 0.0
        """The time spent on making data directories that later trials copy from the cache."""
        self.clock = DEFAULT_TIME if server.can_fix_clock else None
        """The time that `NOW()` returns on new client connections. Fixing it makes answers comparable."""
        self.layout = ServerLayout(
            data=sandbox.home / DATADIR_NAME,
            temporary=sandbox.private_folder / "tmp",  # a link, as MySQL splits a path at a colon
            private=sandbox.private_folder,
            pid_file=sandbox.private_folder / "server.pid",
            passwords=datadir_cache.passwords if datadir_cache else new_passwords(),
            as_root=sandbox.user[0] == 0,
        )
        self.is_replica = False
        """Whether the server counts as started while it replays a log."""
        self.log: deque[str] = deque(maxlen=400)
        self._forward_log = log
        self._ended_counters: Counter[str] = Counter()
        self.tool_cpu_seconds = 0.0
        """The part of the processor time in `counters` that tools used, and not the server."""
        self._program: RunningProgram | None = None
        self._has_answered = False

    def initialise(self, setup: Setup, limits: Limits) -> None:
        """Make a fresh data directory and start the server on it."""
        self.prepare(setup, limits)
        self.start_with_new_datadir()

    def prepare(self, setup: Setup, limits: Limits) -> None:
        """Create everything that the server needs except its data directory."""
        self.limits = limits
        self.agent.service.make_folder(path=str(self.sandbox.home / "tmp"))
        self.agent.service.make_symlink(
            path=str(self.layout.temporary), target=str(self.sandbox.home / "tmp")
        )
        self.configure(setup)

    def configure(self, setup: Setup) -> None:
        """Use this setup for every later start."""
        self.setup = setup
        self.launch = self.server.launch(self.layout, setup)
        self._write_files(self.launch.files)

    def listen(self, setup: Setup) -> None:
        """Use a setup with a port for every later start. The server must be running."""
        for statement in self.server.before_listening():
            self.query(statement)
        self.configure(setup)

    def extend_timeout(self, seconds: float) -> None:
        """Let later starts and shutdowns take at least this long, as a start that replays a log may need."""
        self.timeout_seconds = max(seconds, self.timeout_seconds)

    def start_with_new_datadir(self) -> None:
        """Initialise a data directory, or copy an equal one from the cache, and start the server on it."""
        sandbox = self.sandbox
        datadir_cache = self._datadir_cache
        began = time.monotonic()
        # Without the sandbox's own paths, equal commands make equal data directories.
        command = (
            " ".join(self.launch.initialise_command)
            .replace(str(sandbox.home), "")
            .replace(sandbox.folder.name, "")
        )
        filesystem = self.agent.volume.describe()["filesystem"]
        key = (self.server.software, command, repr(sandbox.volume.options), filesystem)
        with datadir_cache.first_use(key, sandbox) if datadir_cache else nullcontext():
            if not (datadir_cache and datadir_cache.copy_to(key, sandbox, self.layout.data)):
                program = sandbox.start(self.launch.initialise_command, self.log_line, Limits())
                self._await_success(program, "Initialising the server")
                if datadir_cache and datadir_cache.store(key, sandbox, self.layout.data):
                    self.initialising_seconds += time.monotonic() - began
        self.start(*self.launch.first_statements)

    def start(self, *first_statements: str, meanwhile: Callable[[], object] = lambda: None) -> float:
        """Start the server and run these statements. Return the seconds until the server answered.

        `meanwhile` is called repeatedly until then.
        """
        self._write_files(self.setup.files)
        command = with_environment(self.setup.environment, self.launch.command)
        self._program = self.sandbox.start(command, self.log_line, self.limits)
        self._has_answered = False
        began = time.monotonic()  # making its container is no part of a server's start
        for _ in self.cancel.polling("Starting the server", self.timeout_seconds, pause_seconds=0.02):
            self.require_running()
            meanwhile()
            if self.agent.service.connect(login=self.login(ADMIN)):
                break
        seconds, self._has_answered = time.monotonic() - began, True
        self.agent.service.track_server(pid_file=str(self.layout.pid_file))
        for statement in first_statements:
            self.query(statement)
        self.agent.service.connect(login=self.login(CLIENT))
        return seconds

    def require_running(self) -> None:
        """Raise Failure if a server that is still starting has ended."""
        if self._program and (ending := self._program.poll()):
            self._program = None
            raise self._failure(f"The server {ending} while starting.")

    def stop(self) -> float:
        """Shut the server down. Return the seconds that this took."""
        program, seconds = self._end_with_signal(self.server.stop_signal)
        self._await_success(program, "Shutting the server down")
        return seconds

    def kill(self) -> None:
        """End the server with SIGKILL, as a crash would."""
        program, _ = self._end_with_signal(LINUX_SIGKILL)
        for _ in self.cancel.polling("Killing the server", 60):
            if program.poll():
                return

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Keep the server from doing any work during the block, including its background work."""
        pid_file = str(self.layout.pid_file)
        self.agent.service.suspend_server(pid_file=pid_file, is_suspended=True)
        try:
            yield
        finally:
            self.agent.service.suspend_server(pid_file=pid_file, is_suspended=False)

    def restart_cold(self) -> None:
        """Restart the server with none of its files in the operating system's page cache."""
        self.stop()
        self.agent.volume.drop_page_cache()
        self.start()

    def counters(self) -> dict[str, float]:
        """Return the counters of the server's processes over all starts, plus those from `add_counters`."""
        total = self._ended_counters.copy()
        if self._program and self._has_answered:  # before that, it may have no pid file
            total.update(self.agent.service.server_counters(pid_file=str(self.layout.pid_file)))
        return dict(total)

    def add_counters(self, counters: dict[str, float]) -> None:
        """Add the counters of a tool or a server process that has ended."""
        self._ended_counters.update(counters)
        self.tool_cpu_seconds += counters.get("cpu_seconds", 0)

    def read(self, path: str, offset: int, length: int) -> bytes:
        """Return part of a file. A relative path starts at the data directory."""
        return bytes.fromhex(
            self.agent.service.read_at(path=str(self.layout.data / path), offset=offset, length=length)
        )

    def login(self, user: str, *session: str) -> Login:
        """Return what the agent needs to connect as this user and to run these statements first."""
        server = self.server
        client_session = (*server.client_session, *server.clock_statements(self.clock))
        return Login(
            family=self.server.family,
            socket=str(self.launch.socket),
            user=user,
            password=self.layout.passwords[user],
            is_replica=self.is_replica,
            session=[*(client_session if user == CLIENT else server.admin_session), *session],
        )

    def query(self, sql: str, user: str = ADMIN) -> list[list[str]]:
        """Run SQL on this user's standing connection, and return the rows as text."""
        return self.agent.service.query(user=user, sql=sql)

    def variables(self) -> dict[str, str]:
        return self.server.variables(self.query)

    @contextmanager
    def reporting_crashes(self) -> Iterator[None]:
        """Report a server that dies within this block, instead of the lost connection that revealed it."""
        try:
            yield
        except (Failure, BadInput) as error:
            if self._program and not self._is_answering():
                for _ in self.cancel.polling("Waiting for the server's end", 30):
                    if ending := self._program.poll():
                        raise self._failure(f"The server {ending}.") from error
            raise

    def log_line(self, line: str) -> None:
        """Add a line to the trial's log, without any password."""
        self.log.append(line := self.without_passwords(line))
        self._forward_log(line)

    @contextmanager
    def collecting_log(self) -> Iterator[list[str]]:
        """Yield a list that gets every line which is logged during the block."""
        lines, forward = list[str](), self._forward_log

        def collect(line: str) -> None:
            lines.append(line)
            forward(line)

        self._forward_log = collect
        try:
            yield lines
        finally:
            self._forward_log = forward

    def without_passwords(self, text: str) -> str:
        for password in self.layout.passwords.values():
            text = text.replace(password, "(password)")
        return text

    def _end_with_signal(self, signal_number: int) -> tuple[RunningProgram, float]:
        """Send the server a signal and wait for its end. Return its program and the seconds that passed."""
        assert self._program
        self.agent.service.disconnect()  # the server would wait for our connections to close
        began = time.monotonic()
        self.add_counters(
            self.agent.using(limit_seconds=self.timeout_seconds).end_server(
                pid_file=str(self.layout.pid_file), number=signal_number
            )
        )
        program, self._program = self._program, None
        return program, time.monotonic() - began

    def _write_files(self, files: dict[PurePosixPath, str]) -> None:
        for path, text in files.items():
            self.agent.service.write_file(path=str(path), text=text)

    def _is_answering(self) -> bool:
        try:
            return bool(self.agent.using(limit_seconds=5).connect(login=self.login(ADMIN)))
        except Failure:
            return True  # a refusal is an answer, and a hang or a dead agent already explains the error

    def _await_success(self, program: RunningProgram, activity: str) -> None:
        for _ in self.cancel.polling(activity, self.timeout_seconds):
            if ending := program.poll():
                if ending.exit_status:
                    raise self._failure(f"{activity} failed: it {ending}.")
                return

    def _failure(self, cause: str) -> Failure:
        """Return a Failure with this cause, the first error in the server's log, and the log's last lines."""
        errors = (line.partition(mark)[2] for line in self.log for mark in _ERROR_MARKS if mark in line)
        first_error = next((text for text in errors if "the database system is" not in text), "")
        return Failure(
            "\n".join([f"{cause} {first_error.strip()}".strip(), "The end of its log:", *list(self.log)[-8:]])
        )
