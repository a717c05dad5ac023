"""A trial's repository of backups, and the S3 server that may hold it."""

import json
import secrets
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Protocol

from workbench.databases.servers.instance import Instance
from workbench.databases.servers.tool_process import ToolProcess
from workbench.model.errors import Failure
from workbench.model.link import Link
from workbench.options.backups.repositories import S3_SERVER, TOOLS, Repository
from workbench.runtimes.base import Limits, Software
from workbench.steps.support.readings import length_bytes

# The sandbox has a network of its own, so these ports are always free.
_S3_PORT, _LINK_PORT = 8333, 9000
_BUCKET = "backups"
Sampler = Callable[[ToolProcess], None]


class RunScript(Protocol):
    """`BackupTarget.run_beside`, which runs a script with the backup's variables."""

    def __call__(
        self,
        what: str,
        script: str,
        limit_seconds: float,
        sample: Sampler,
        software: Software,
        *arguments: str,
    ) -> ToolProcess: ...


class BackupStore:
    """The repository of a variant whose backups do not stay in their folder."""

    def __init__(
        self, instance: Instance, repository: Repository, root: PurePosixPath, run: RunScript
    ) -> None:
        self._instance, self._service = instance, instance.agent.service
        self._repository, self._commands, self._run = repository, repository.commands, run
        self._folder, self._cache = root / "repository", root / "cache"
        self._chain_number = 0
        self._key, self._password_file = (
            secrets.token_hex(16),
            instance.layout.private / "repository-password",
        )
        for folder in (self._folder, self._cache):
            self._service.make_folder(path=str(folder))
        self._service.write_file(path=str(self._password_file), text=secrets.token_hex(16))
        if repository.link:
            self._start_s3(repository.link)

    @property
    def variables(self) -> dict[str, object]:
        return {
            "REPOSITORY": self._folder / self._prefix,
            "PASSWORD_FILE": self._password_file,
            "XDG_CACHE_HOME": self._cache,
            "BORG_BASE_DIR": self._cache,
            "USER": "workbench",  # the image has no name for the user's id
            "S3_ENDPOINT": f"http://127.0.0.1:{_LINK_PORT}",
            "BUCKET": f"{_BUCKET}/{self._prefix}",
            "AWS_ACCESS_KEY_ID": "workbench",
            "AWS_SECRET_ACCESS_KEY": self._key,
        }

    def create(self, limit_seconds: float) -> None:
        """Make a new, empty repository."""
        self._chain_number += 1
        self._run("Creating the repository", self._commands.create, limit_seconds, _no_sample, TOOLS)

    def add(self, number: int, limit_seconds: float, sample: Sampler) -> ToolProcess:
        """Store the newest backup as the chain's backup of this number."""
        return self._run(
            "Storing the backup", self._commands.store, limit_seconds, sample, TOOLS, f"n{number}"
        )

    def add_log(self, limit_seconds: float) -> None:
        self._run("Storing the log", self._commands.store_log, limit_seconds, _no_sample, TOOLS)

    def fetch(self, numbers: list[int], limit_seconds: float, sample: Sampler) -> float:
        """Bring these backups back as a new machine would, without any cache. Return the seconds."""
        self._service.empty_folder(path=str(self._cache))
        self._service.evict_from_page_cache(folder=str(self._folder))
        script = f'fetch() (\n{self._commands.fetch}\n)\nfor name; do fetch "$name"; done'
        names = (f"n{number}" for number in numbers)
        return self._run("Fetching the backup", script, limit_seconds, sample, TOOLS, *names).seconds

    def fetch_log(self, limit_seconds: float, sample: Sampler) -> float:
        return self._run("Fetching the log", self._commands.fetch_log, limit_seconds, sample, TOOLS).seconds

    def stored_bytes(self, part: str = "backups") -> int:
        """Return the bytes of the repository's backups, or of its `log`."""
        if self._repository.link:
            return self._service.s3_bytes(_S3_PORT, _BUCKET, f"{self._prefix}/{part}/")
        return length_bytes(self._service.sizes(folder=str(self._folder / self._prefix / part)))

    @property
    def _prefix(self) -> str:
        return f"chain-{self._chain_number}"

    def _start_s3(self, link: Link) -> None:
        """Start the S3 server and the link to it. Both end with the sandbox."""
        instance, sandbox = self._instance, self._instance.sandbox
        rights = ["Admin", "Read", "Write", "List"]
        keys = [{"accessKey": "workbench", "secretKey": self._key}]
        identities = [
            {"name": "anonymous", "actions": rights},
            {"name": "tools", "credentials": keys, "actions": rights},
        ]
        accounts = instance.layout.private / "s3.json"
        self._service.write_file(path=str(accounts), text=json.dumps({"identities": identities}))
        options = [
            "-ip=127.0.0.1",
            "-master.telemetry=false",
            "-s3",
            f"-s3.port={_S3_PORT}",
            "-s3.port.iceberg=0",
        ]
        options += ["-volume.max=1000", f"-s3.config={accounts}", f"-dir={self._folder}"]
        output: list[str] = []
        server = sandbox.start(["weed", "server", *options], output.append, Limits(), S3_SERVER)
        emulator = [sandbox.python, "-m", "workbench.agent.link_emulator", str(_LINK_PORT), str(_S3_PORT)]
        sandbox.start_as_agent([*emulator, *map(str, link)], instance.log_line)
        for _ in instance.cancel.polling("Starting the S3 server", 120, pause_seconds=0.2):
            if ending := server.poll():
                raise Failure("\n".join([f"The S3 server {ending}.", *output[-8:]]))
            if self._service.create_bucket(_S3_PORT, _BUCKET):
                return


def _no_sample(tool: ToolProcess) -> None:
    pass
