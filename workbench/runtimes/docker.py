"""The runtime that puts each program in a container with no network.

The agent's container owns the process and IPC namespaces, and a program's container joins them. So the
agent sees the server's /proc and socket, outlives its restarts, stays outside its limits, and takes it
down when the app dies.
"""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from docker.types import Mount

from workbench.cancel import Cancel
from workbench.errors import Failure
from workbench.paths import PACKAGE, RESOURCES
from workbench.runtimes import images, installer, transfer
from workbench.runtimes.base import (
    AGENT,
    NOBODY,
    Limits,
    LineSink,
    Privileges,
    Program,
    Runtime,
    Site,
    SiteOrder,
    Software,
)
from workbench.runtimes.channel import Agent
from workbench.runtimes.container import Container, ContainerProgram, Execution
from workbench.runtimes.images import BOOTSTRAP_REMEDY, OWNER_LABEL, Images

_ROOT = (0, 0)
_CAPABILITIES = ["SYS_ADMIN", "SYS_PTRACE"]  # to mount, and to hand the mount to the server's container
_AWAIT_VOLUME = ["sh", "-c", 'echo $$; read -r go; exec "$@"', "sh"]
_WITHOUT_FALLOCATE = RESOURCES / "images" / "without-fallocate.json"
_LOG_DISK = PurePosixPath("/log-disk")
_BACKUP_DISK = PurePosixPath("/backup-disk")
_DISK = PurePosixPath("/disk")
_KIT = PurePosixPath("/kit")
# The image has no name for the user's id, and PyMySQL insists on one.
_AS_AGENT = ["env", "USER=workbench", f"PYTHONPATH={_KIT}"]


class DockerRuntime(Runtime):
    name = "docker"

    def __init__(self) -> None:
        self.images = Images.connect()
        self.api = self.images.api
        if not self.images.base_is_obtainable():
            raise Failure(
                f"Docker reaches no registry. To make its base image without one: {BOOTSTRAP_REMEDY}"
            )
        info = self.api.info()
        self.description = f"Docker {info['ServerVersion']} on {info['OperatingSystem']}"
        self.processor = info["Architecture"]
        self._cores: int = info["NCPU"]
        # The user's own ids, so that the files are theirs. In a rootless engine, root stands for the user.
        self._rootless = any("rootless" in option for option in info.get("SecurityOptions") or ())
        self.user = _ROOT if self._rootless else (os.getuid(), os.getgid())
        self.labels = {OWNER_LABEL: images.owner()}
        self.kit = ""
        """A volume with the agent's code and the datasets, filled once in a session."""
        self.in_kit: set[PurePosixPath] = set()

    def why_not(self, software: Software, limits: Limits, privileges: Privileges | None = None) -> str | None:
        if limits.cpus and limits.cpus > self._cores:
            return f"The Docker engine has only {self._cores} CPUs."
        if privileges and self._rootless:
            return f"A rootless Docker engine cannot {privileges.purpose}."
        return None

    def explain(self, privileges: Privileges) -> str:
        return (
            f"To {privileges.purpose}, the agent's container runs as root without AppArmor, and gets "
            f"{', '.join([*_CAPABILITIES, *privileges.devices])}. The server's container gets none of that."
        )

    def is_installed(self, software: Software) -> bool:
        return all(self.images.has(images.tag(needed)) for needed in (AGENT, software))

    def install(self, software: Software, output: LineSink, cancel: Cancel) -> None:
        installer.install(self.name, software, output, cancel)

    @contextmanager
    def session(self) -> Iterator[None]:
        self.kit, self.in_kit = f"workbench-kit-{secrets.token_hex(6)}", set()
        self.api.create_volume(self.kit, labels=self.labels)
        try:
            yield
        finally:
            self.api.remove_volume(self.kit)

    def _open_site(self, order: SiteOrder) -> Site:
        return _DockerSite(self, order)


class _DockerSite(Site):
    python = "python3"

    def __init__(self, runtime: DockerRuntime, order: SiteOrder) -> None:
        super().__init__(order)
        self._runtime, self._order, self._cancel = runtime, order, order.cancel
        self.folder = _DISK / order.scratch.name
        self.user = NOBODY if order.software.refuses_root and runtime.user == _ROOT else runtime.user
        mounts = [Mount(str(_DISK), order.scratch.disk, "bind"), Mount(str(_KIT), runtime.kit)]
        if order.log_scratch:
            self.log_folder = _LOG_DISK / order.log_scratch.name
            mounts.append(Mount(str(_LOG_DISK), order.log_scratch.disk, "bind"))
        if order.backup_scratch:
            self.backup_folder = _BACKUP_DISK / order.backup_scratch.name
            mounts.append(Mount(str(_BACKUP_DISK), order.backup_scratch.disk, "bind"))
        privileges = order.volume.privileges
        self._agent_container = agent = Container(
            runtime.api,
            order.stack,
            images.tag(privileges.agent if privileges else AGENT),
            [*_AS_AGENT, self.python, "-m", "workbench.agent"],
            _ROOT if privileges else runtime.user,
            takes_input=True,
            ipc_mode="shareable",
            shm_size="4g",  # PostgreSQL's parallel workers outgrow the default; only what is used counts
            mounts=mounts,
            **(_granting(privileges) if privileges else {}),
        )
        self._copy(PACKAGE / "agent", PurePosixPath("workbench/agent"))
        self.agent = Agent(agent.send, agent.start(), order.cancel)
        order.stack.callback(self.agent.await_exit)
        order.stack.callback(agent.close_input)

    def start(
        self, command: list[str], output: LineSink, limits: Limits, software: Software | None = None
    ) -> Program:
        order, on_volume = self._order, self.home != self.folder
        mounts = [Mount(str(self.folder), str(order.scratch.path), "bind")]
        if order.backup_scratch:
            mounts.append(Mount(str(self.backup_folder), str(order.backup_scratch.path), "bind"))
        if order.software.refuses_root:  # such a server also wants its user to have a name
            entry = "workbench:x:{}:{}::/:/bin/sh\n".format(*self.user)
            self.agent.call("write_file", path=str(self.folder / "passwd"), text=entry)
            mounts.append(Mount("/etc/passwd", str(order.scratch.path / "passwd"), "bind", read_only=True))
        container = Container(
            self._runtime.api,
            order.stack,
            images.tag(software or order.software),
            [*_AWAIT_VOLUME, *command] if on_volume else command,
            self.user,
            takes_input=on_volume,
            pid_mode=f"container:{self._agent_container.id}",
            ipc_mode=f"container:{self._agent_container.id}",
            mounts=mounts,
            read_only=True,
            cap_drop=["ALL"],
            security=(f"seccomp={_WITHOUT_FALLOCATE.read_text()}",) if order.volume.denies_fallocate else (),
            mem_limit=limits.memory_bytes,
            memswap_limit=limits.memory_bytes,
            nano_cpus=limits.cpus and round(limits.cpus * 1e9),
        )
        lines = container.start()
        if on_volume:
            if not (pid := next(filter(bytes.isdigit, lines), None)):
                raise Failure("The server's container ended before it was given its volume.")
            self.agent.call("graft_volume", pid=int(pid))
            container.send(b"go\n")
        return ContainerProgram(container, lines, output)

    def start_as_agent(self, command: list[str], output: LineSink) -> Program:
        return Execution(self._agent_container, [*_AS_AGENT, *command], output)

    def share(self, source: Path) -> PurePosixPath:
        inside = PurePosixPath(hashlib.sha256(os.fsencode(source)).hexdigest()[:12], source.name)
        self._copy(source, inside)
        return _KIT / inside

    def collect(self, folder: PurePosixPath, target: Path) -> None:
        chunks, _ = self._runtime.api.get_archive(self._agent_container.id, str(folder))
        transfer.unpack(chunks, target, self._cancel)

    def _copy(self, source: Path, inside: PurePosixPath) -> None:
        if inside not in self._runtime.in_kit:
            chunks = transfer.pack(source, inside, self._cancel)
            self._runtime.api.put_archive(self._agent_container.id, str(_KIT), chunks)
            self._runtime.in_kit.add(inside)


def _granting(privileges: Privileges) -> dict[str, Any]:
    loops = ["b 7:* rwm"] if "/dev/loop-control" in privileges.devices else None
    return {
        "security": ("apparmor=unconfined",),  # Docker's AppArmor profile forbids every mount
        "cap_add": _CAPABILITIES,
        "devices": list(privileges.devices),
        "device_cgroup_rules": loops,
    }
