"""The runtime that puts each program in a container with no network.

The agent's container owns the process and IPC namespaces, and a program's container joins them. So the
agent sees the server's /proc and socket, outlives its restarts, stays outside its limits, and takes it
down when the app dies.
"""

import hashlib
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import psutil
from docker.types import Mount

from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.model.paths import PACKAGE, RESOURCES, user_cache
from workbench.model.units import format_bytes
from workbench.runtimes import docker_transfer, installer
from workbench.runtimes.base import (
    AGENT,
    DOCKER_DISK,
    NOBODY,
    ROOT,
    SERVER_OOM_SCORE_ADJ,
    Limits,
    LineSink,
    Privileges,
    RunningProgram,
    Runtime,
    Sandbox,
    SandboxSpec,
    Software,
)
from workbench.runtimes.channel import Agent
from workbench.runtimes.disk_space_guard import DiskSpaceGuard
from workbench.runtimes.docker_container import Container, ContainerProgram, ExecProgram
from workbench.runtimes.docker_engine import DockerEngine
from workbench.runtimes.docker_images import (
    BASE_IMAGE,
    BOOTSTRAP_REMEDY,
    DISK_LOCK_VOLUME,
    Images,
    build_on,
    make_base_on,
)
from workbench.runtimes.docker_self_test import can_run, self_test
from workbench.runtimes.scratch import Scratch

_BASE = Software("base-image", recipe=None)
_CAPABILITIES = ["SYS_ADMIN", "SYS_PTRACE"]  # to mount, and to hand the mount to the server's container
# This prefix prints the process id, and waits for a line of input that says the volume is mounted.
_WAIT_FOR_MOUNT = ["sh", "-c", 'echo $$; read -r go; exec "$@"', "sh"]
_NO_FALLOCATE_PROFILE = RESOURCES / "images" / "without-fallocate.json"
_LOG_DISK = PurePosixPath("/log-disk")
_BACKUP_DISK = PurePosixPath("/backup-disk")
_DISK = PurePosixPath("/disk")
_PEER_DISK = PurePosixPath("/peer-disk")
_SESSION_FOLDER = PurePosixPath("/session")
_DATADIR_CACHE = "datadir-cache"
_AGENT_PACKAGES = ("agent", "chunked", "compat")  # a strategy may run the chunked tool by its old name
# The image has no name for the user's id, and PyMySQL insists on one.
_AS_AGENT = ["env", "USER=workbench", f"PYTHONPATH={_SESSION_FOLDER}"]


class DockerRuntime(Runtime):
    """The runtime of one Docker or Podman engine. `address` is a context's name or a URL."""

    name = "docker"

    def __init__(self, address: str | None = None) -> None:
        super().__init__()
        self.engine = engine = DockerEngine(address)
        self.api = engine.api
        self.labels = engine.labels
        self.images = Images(engine)
        if not self.images.base_is_obtainable():
            raise Failure(
                f"Docker cannot reach a registry. To make the base image without one, run: {BOOTSTRAP_REMEDY}"
            )
        info = engine.info
        self.processor, self.machine = self.images.processor, info["Name"]
        self.hardware = self.machine if self.api.is_remote else platform.node()
        self.is_rootless, self.user = engine.is_rootless, engine.user
        rootless = ", rootless," if self.is_rootless else ""
        self.description = f"{engine.product} {info['ServerVersion']}{rootless} on {info['OperatingSystem']}"
        if engine.address != "default":
            self.description += f", at {engine.address} ({self.machine})"
        self.session_volume: dict[str, Any] = {}
        """The Docker volume that holds the agent's code, the datasets and the cached data directories."""
        self.copied_paths: set[PurePosixPath] = set()
        """The paths that have been copied into the session's volume."""
        self.copying = threading.Lock()
        """Held during such a copy, because the sandboxes of a round open at the same time."""
        self.pinned_images: dict[str, str] = {}
        """The id of each of the user's images in this session, so that a tag that moves cannot change a run.
        """
        self._found_folders: set[Path] = set()

    def why_not(self, software: Software, limits: Limits, privileges: Privileges | None = None) -> str | None:
        info = self.engine.info
        if limits.cpus and limits.cpus > info["NCPU"]:
            return f"The Docker engine has only {info['NCPU']} CPUs."
        if (limits.cpus and not info.get("CpuCfsQuota")) or (limits.memory_bytes and not info["MemoryLimit"]):
            return "This Docker engine cannot enforce that limit. A rootless one needs its cgroup delegated."
        for needed in (software, *([privileges.agent] if privileges else [])):
            if needed.processors and self.processor not in needed.processors:
                return f"{(needed.debian_packages or (needed.name,))[0]} has no build for {self.processor}."
        if privileges and self.engine.product == "Podman":  # Podman drops the rule that allows loop devices
            return f"Podman cannot {privileges.purpose}."
        if privileges and self.is_rootless:
            return f"A rootless Docker engine cannot {privileges.purpose}."
        return None

    def explain_privileges(self, privileges: Privileges) -> str:
        return (
            f"To {privileges.purpose}, the agent's container runs as root without AppArmor, and gets "
            f"{', '.join([*_CAPABILITIES, *privileges.devices])}. The server's container gets none of that."
        )

    def memory_bytes(self) -> int:
        return (
            psutil.virtual_memory().available
            if self.shares_folder(user_cache())
            else int(self.engine.info["MemTotal"])
        )

    def shares_folder(self, folder: Path) -> bool:
        return folder != DOCKER_DISK and self.engine.shares_folder(folder)

    def has_folder(self, folder: Path) -> bool:
        # The answer is cached, because the window makes a new plan at each click.
        if folder not in self._found_folders and self.engine.has_path(folder):
            self._found_folders.add(folder)
        return folder in self._found_folders

    def why_unreachable(self) -> str | None:
        named = f" {self.engine.address}" if self.engine.address != "default" else ""
        return None if self.api.is_responding() else f"The Docker engine{named} stopped answering."

    def is_installed(self, software: Software) -> bool:
        return all(self.images.has(needed.image) for needed in (AGENT, software))

    def pin_image(self, software: Software) -> str | None:
        if found := self.images.id_of(software.image):
            self.pinned_images[software.image] = found
        return found

    def emulated_processor(self, software: Software) -> str | None:
        processor = self.images.processor_of(self.pinned_images.get(software.image, software.image))
        return processor if processor != self.engine.processor else None

    def why_not_start(self, software: Software) -> str | None:
        if not (processor := self.emulated_processor(software)) or can_run(self.engine, software.image):
            return None
        return (
            f"The image {software.name} is built for {processor}, which this Docker engine on "
            f"{self.engine.processor} cannot emulate."
        )

    def self_test(self, output: LineSink, cancel: CancelToken) -> Iterator[str]:
        if not self.images.has(BASE_IMAGE):
            installer.install(partial(make_base_on, self.engine.address), _BASE, output, cancel)
        yield from self_test(self.engine, BASE_IMAGE)

    def needs_self_test(self) -> bool:
        return not self.images.has(AGENT.image)

    def install(self, software: Software, output: LineSink, cancel: CancelToken) -> None:
        installer.install(partial(build_on, self.engine.address), software, output, cancel)

    @contextmanager
    def session(self, cancel: CancelToken | None = None) -> Iterator[None]:
        self.api.cancel = cancel or CancelToken()
        with Scratch.reserve(user_cache(), engine=self.engine.address) as scratch:
            try:
                self.session_volume = self.api.create_volume(
                    scratch.name, labels=self.engine.labels_of(scratch)
                )
                self.copied_paths, self.pinned_images = set(), {}
                yield
            finally:
                self.engine.clear(scratch)
                self.api.cancel = CancelToken()

    def _reserve(self, disk: Path, parent_dataset: str | None = None) -> Scratch:
        return Scratch.reserve(disk, parent_dataset, self.engine.address, self.shares_folder(disk))

    def _open_sandbox(self, spec: SandboxSpec) -> Sandbox:
        scratches = filter(None, (spec.scratch, spec.log_scratch, spec.backup_scratch))
        spec.stack.callback(self.engine.clear, *scratches)
        if not spec.scratch.is_here and not self.api.is_remote:
            # A virtual machine's disk is a file on this one, and may report more free space than there is.
            spec = replace(
                spec,
                cancel=DiskSpaceGuard(
                    spec.cancel, user_cache(), "The disk that holds Docker's virtual machine"
                ),
            )
        return _DockerSandbox(self, spec)


class _DockerSandbox(Sandbox):
    """The agent's container, and a further container for each program."""

    python = "python3"
    datadir_cache_folder = _SESSION_FOLDER / _DATADIR_CACHE

    def __init__(self, runtime: DockerRuntime, spec: SandboxSpec) -> None:
        super().__init__(spec)
        self._runtime = runtime
        self._spec = spec
        self._cancel = spec.cancel
        self._labels = runtime.engine.labels_of(spec.scratch)
        self.folder = _DISK / spec.scratch.name
        user = runtime.user if spec.scratch.is_here else ROOT  # our ids mean nothing on another machine
        self.user = NOBODY if spec.software.refuses_root and user == ROOT else user
        mounts = [
            self._mount_disk(_DISK, spec.scratch),
            Mount(str(_SESSION_FOLDER), runtime.session_volume["Name"]),
        ]
        if _is_on_own_disk(spec.scratch):
            self.lock_folder = PurePosixPath("/disk-lock")
            mounts.append(Mount(str(self.lock_folder), DISK_LOCK_VOLUME))
        if spec.log_scratch:
            self.log_folder = _LOG_DISK / spec.log_scratch.name
            mounts.append(self._mount_disk(_LOG_DISK, spec.log_scratch))
        if spec.backup_scratch:
            self.backup_folder = _BACKUP_DISK / spec.backup_scratch.name
            mounts.append(self._mount_disk(_BACKUP_DISK, spec.backup_scratch))
        self._peer = spec.peer if isinstance(spec.peer, _DockerSandbox) else None
        self._peer_mounts: list[Mount] = []
        if self._peer:
            backups = self._peer._spec.backup_scratch or self._peer._spec.scratch
            self.peer_folder, self._peer_mounts = (
                _PEER_DISK / backups.name,
                [_mount_folder(_PEER_DISK, backups)],
            )
        self._network_of: Container | None = None
        privileges = spec.volume.privileges
        self._agent_container = container = Container(
            runtime.api,
            self._labels,
            (privileges.agent if privileges else AGENT).image,
            [*_AS_AGENT, self.python, "-m", "workbench.agent"],
            ROOT if privileges else user,
            takes_input=True,
            ipc_mode="shareable",
            shm_size="4g",  # PostgreSQL's parallel workers outgrow the default; only what is used counts
            mounts=[*mounts, *self._peer_mounts],
            **(_privileged_options(privileges) if privileges else {}),
        )
        with runtime.copying:
            if not runtime.copied_paths:
                self._copy_agent()
        self.agent = Agent(container.send, container.start(), spec.cancel, runtime.api.is_responding)
        spec.stack.callback(self.agent.await_exit)
        spec.stack.callback(container.close_input)

    def start(
        self, command: list[str], output: LineSink, limits: Limits, software: Software | None = None
    ) -> RunningProgram:
        spec = self._spec
        on_volume = self.home != self.folder
        mounts = [_mount_folder(_DISK, spec.scratch), *self._peer_mounts]
        if spec.backup_scratch:
            mounts.append(_mount_folder(_BACKUP_DISK, spec.backup_scratch))
        # Such a server also wants its user to have a name, which every image has only for nobody.
        if spec.software.refuses_root and self.user != NOBODY:
            entry = "workbench:x:{}:{}::/:/bin/sh\n".format(*self.user)
            self.agent.service.write_file(str(self.folder / "passwd"), entry)
            mounts.append(Mount("/etc/passwd", str(spec.scratch.path / "passwd"), "bind", read_only=True))
        image = (software or spec.software).image
        container = Container(
            self._runtime.api,
            self._labels,
            self._runtime.pinned_images.get(image, image),
            [*_WAIT_FOR_MOUNT, *command] if on_volume else command,
            self.user,
            takes_input=on_volume,
            pid_mode=f"container:{self._agent_container.id}",
            ipc_mode=f"container:{self._agent_container.id}",
            mounts=mounts,
            loopback_of=self._agent_container if software and software.uses_loopback else self._network_of,
            read_only=True,
            cap_drop=["ALL"],
            security=(f"seccomp={_NO_FALLOCATE_PROFILE.read_text(encoding='utf-8')}",)
            if spec.volume.denies_fallocate
            else (),
            oom_score_adj=SERVER_OOM_SCORE_ADJ,
            mem_limit=limits.memory_bytes,
            memswap_limit=limits.memory_bytes,
            nano_cpus=round(limits.cpus * 1e9) if limits.cpus else None,
        )
        lines = container.start()
        if on_volume:
            if not (pid := next(filter(bytes.isdigit, lines), None)):
                raise Failure("The server's container ended before it was given its volume.")
            self.agent.service.inject_mount(int(pid))
            container.send(b"go\n")
        return ContainerProgram(container, lines, output)

    def listen(self, usual_port: int) -> int:
        self._network_of = self._agent_container
        return usual_port  # nothing else is in that network

    def join_peers_network(self) -> None:
        assert self._peer
        self._network_of = self._peer._agent_container

    def start_as_agent(self, command: list[str], output: LineSink) -> RunningProgram:
        return ExecProgram(self._agent_container, [*_AS_AGENT, *command], output)

    def share(self, source: Path) -> PurePosixPath:
        session_path = PurePosixPath(hashlib.sha256(os.fsencode(source)).hexdigest()[:12], source.name)
        with self._runtime.copying:
            if session_path not in self._runtime.copied_paths:
                files = docker_transfer.files_of(source, session_path).values()
                size_bytes = sum(file.stat().st_size for file in files)
                if self.agent.service.spare_bytes(str(_SESSION_FOLDER)) < size_bytes:
                    raise Failure(
                        f"{DOCKER_DISK} is too full for {format_bytes(size_bytes)} of data. Free some space."
                    )
                self._copy_to_session(source, session_path)
        return _SESSION_FOLDER / session_path

    def collect(self, folder: PurePosixPath, target: Path) -> None:
        chunks, _ = self._runtime.api.get_archive(self._agent_container.id, str(folder))
        docker_transfer.unpack(chunks, target, self._cancel)

    def _mount_disk(self, target: PurePosixPath, scratch: Scratch) -> Mount:
        """Return the mount that shows the agent the disk of a scratch folder."""
        if not _is_on_own_disk(scratch):
            return Mount(str(target), scratch.disk, "bind")
        # A volume must be mounted by its name, because Docker Desktop looks for a path on the app's side.
        self._runtime.api.create_volume(scratch.name, labels=self._runtime.engine.labels_of(scratch))
        return _mount_folder(target, scratch)

    def _copy_agent(self) -> None:
        # Agents of any user write to these folders. Cached bytecode saves each worker from compiling.
        writable_folders = docker_transfer.pack_writable_folders(_DATADIR_CACHE, *_bytecode_folders())
        self._runtime.api.put_archive(self._agent_container.id, str(_SESSION_FOLDER), writable_folders)
        for name in (*_AGENT_PACKAGES, "__init__.py"):
            self._copy_to_session(PACKAGE / name, PurePosixPath("workbench", name))

    def _copy_to_session(self, source: Path, session_path: PurePosixPath) -> None:
        chunks = docker_transfer.pack(source, session_path, self._cancel)
        self._runtime.api.put_archive(self._agent_container.id, str(_SESSION_FOLDER), chunks)
        self._runtime.copied_paths.add(session_path)


def _is_on_own_disk(scratch: Scratch) -> bool:
    return scratch.disk == str(DOCKER_DISK)


def _mount_folder(disk: PurePosixPath, scratch: Scratch) -> Mount:
    """Return the mount that shows a program a scratch folder below `disk`, and nothing else of that disk."""
    if _is_on_own_disk(scratch):
        return Mount(str(disk), scratch.name)
    return Mount(str(disk / scratch.name), scratch.path.as_posix(), "bind")


def _bytecode_folders() -> list[str]:
    """Return the path in the session's volume of the __pycache__ of each package that the agent imports."""
    markers = [marker for package in _AGENT_PACKAGES for marker in (PACKAGE / package).rglob("__init__.py")]
    folders = [PACKAGE, *sorted(marker.parent for marker in markers)]
    return [(folder.relative_to(PACKAGE.parent) / "__pycache__").as_posix() for folder in folders]


def _privileged_options(privileges: Privileges) -> dict[str, Any]:
    """Return the options that give the agent's container these privileges."""
    loops = ["b 7:* rwm"] if "/dev/loop-control" in privileges.devices else None
    return {
        "security": ("apparmor=unconfined",),  # Docker's AppArmor profile forbids every mount
        "cap_add": _CAPABILITIES,
        "devices": list(privileges.devices),
        "device_cgroup_rules": loops,
    }
