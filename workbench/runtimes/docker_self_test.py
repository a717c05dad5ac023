"""A few seconds' test that a Docker engine can do what a trial needs, before any server is built on it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from docker.errors import APIError
from docker.types import Mount

from workbench.model.errors import Failure
from workbench.model.paths import user_cache
from workbench.runtimes.base import ROOT
from workbench.runtimes.docker_container import Container
from workbench.runtimes.docker_engine import ENGINE_ERRORS, DockerEngine
from workbench.runtimes.scratch import Scratch

_REMEDIES = {
    r"exec.*operation not permitted": (
        "AppArmor keeps this engine from starting programs, as it does for Ubuntu's snap of Docker. "
        "Install the package docker.io or Docker's own packages instead."
    ),
    r"exec format error": (
        "The base image is for another processor. Remove it with `workbench clean --caches`, and try again."
    ),
    r"no space left": "The engine's disk is full. Free some space, for example with `docker system prune`.",
    r"mounts denied|not shared from the host": "Share the folder in Docker Desktop's settings.",
    r"apparmor": "The engine cannot load its AppArmor profile. Install apparmor, and restart Docker.",
    r"cgroup": "The engine cannot make a cgroup. Update it to a version that supports this system's cgroups.",
    r"permission denied|read-only file system": (
        "The engine's user may not write there. That happens with `userns-remap` in daemon.json, and in a "
        "home folder on NFS. Use an engine without remapping, or a folder on a local disk."
    ),
}
_WRITE = "echo written > /test/file && cat /test/file"
_READ_COUNTERS = "if [ -e /proc/self/io ]; then cat /proc/1/io; else echo none; fi"


def self_test(engine: DockerEngine, image: str) -> Iterator[str]:
    """Yield a sentence for each check that passes. The first that fails raises Failure, with its remedy.

    `image` needs only a shell.
    """
    with _Containers(engine, image) as containers:
        with _checking("start a container"):
            first = containers.create("echo started; read -r line", takes_input=True)
            _expect("started", next(first_output := first.start(), b"").decode(errors="replace"))
        yield "It starts a container."
        with _checking("mount a volume"):
            _expect("^written$", containers.output_of(_WRITE, mounts=[containers.new_volume("/test")]))
        yield "It mounts a volume."
        if engine.shares_folder(user_cache()):
            with _checking("mount a folder"):
                folder = containers.new_folder()
                mounts = [Mount("/test", str(folder), "bind")]
                _expect("^written$", containers.output_of(_WRITE, engine.user, mounts=mounts))
                _expect("^written$", (folder / "file").read_text(encoding="utf-8"))
            yield "It mounts a folder."
        with _checking("let one container read another's counters"):
            counters = containers.output_of(_READ_COUNTERS, pid_mode=f"container:{first.id}")
            _expect("write_bytes|^none$", counters)
        first.close_input()
        list(first_output)
    if "write_bytes" in counters:
        yield "It lets one container read another's counters."
    else:
        yield "Its kernel counts no process's bytes, so writes are measured only on a private filesystem."


def can_run(engine: DockerEngine, image: str) -> bool:
    """Return whether the engine can run the image's shell."""
    with _Containers(engine, image) as containers, suppress(APIError):
        return containers.output_of("echo started") == "started"
    return False


class _Containers:
    """Makes containers of one image. As a context, it removes them and their files on exit."""

    def __init__(self, engine: DockerEngine, image: str) -> None:
        self._engine, self._image = engine, image
        self._scratch = Scratch.reserve(user_cache(), engine=engine.address)
        self._labels = engine.labels_of(self._scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._scratch:
            self._engine.clear(self._scratch)

    def create(self, script: str, user: tuple[int, int] = ROOT, **options: Any) -> Container:
        return Container(self._engine.api, self._labels, self._image, ["sh", "-c", script], user, **options)

    def output_of(self, script: str, user: tuple[int, int] = ROOT, **options: Any) -> str:
        return b"\n".join(self.create(script, user, **options).start()).decode(errors="replace")

    def new_volume(self, target: str) -> Mount:
        return Mount(target, self._engine.api.create_volume(self._scratch.name, labels=self._labels)["Name"])

    def new_folder(self) -> Path:
        self._scratch.path.mkdir(mode=0o700)
        return self._scratch.path


def _expect(pattern: str, output: str) -> None:
    if not re.search(pattern, output):
        raise Failure(output or "The container printed nothing.")


@contextmanager
def _checking(action: str) -> Iterator[None]:
    """Turn an error into a Failure that names the action, the engine's words and any known remedy."""
    try:
        yield
    except (Failure, *ENGINE_ERRORS) as error:
        cause = str(getattr(error, "explanation", None) or error).strip().rstrip(".")
        remedies = (remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, cause, re.I))
        raise Failure(f"Docker cannot {action}: {cause}. {next(remedies, '')}".rstrip()) from error
