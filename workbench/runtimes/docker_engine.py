"""Connect to a Docker engine, find which folders it shares with the app, and remove our leftovers from it."""

import getpass
import hashlib
import os
import platform
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from docker.context import ContextAPI
from docker.context.config import get_current_context_name
from docker.errors import APIError, DockerException, NotFound
from docker.types import Mount

from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure, suggest
from workbench.model.paths import nearest_existing, user_cache
from workbench.runtimes.base import AGENT, DOCKER_DISK, ROOT, own_user
from workbench.runtimes.docker_client import DockerClient
from workbench.runtimes.scratch import Scratch

OWNER_LABEL, SCRATCH_LABEL = "org.storage-workbench.owner", "org.storage-workbench.scratch"
_PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}
ENGINE_ERRORS = (DockerException, OSError)  # the errors of `requests` are OSErrors


def contexts() -> list[str]:
    return sorted(context.name for context in ContextAPI.contexts())


def processor_of(architecture: str) -> str:
    """Return Linux's name for a processor, which images and Podman name otherwise."""
    return _PROCESSORS.get(architecture, architecture)


def architecture_of(processor: str) -> str:
    """Return the name that images have for this processor."""
    return {name: architecture for architecture, name in _PROCESSORS.items()}.get(processor, processor)


class DockerEngine:
    """A connected Docker or Podman engine."""

    def __init__(self, address: str | None = None, cancel: CancelToken | None = None) -> None:
        """Connect to a context's name or a URL. Without an address, use the engine that `docker` would."""
        given = address or os.environ.get("DOCKER_HOST") or os.environ.get("DOCKER_CONTEXT")
        self.address: str = given or get_current_context_name() or "default"
        try:
            self.api = _connect(self.address, cancel or CancelToken())
            self.info: dict[str, Any] = self.api.info()
            self.product = "Podman" if "Podman" in str(self.api.version().get("Components")) else "Docker"
        except ENGINE_ERRORS as error:
            raise Failure(self._connection_error(str(error))) from error
        if self.info.get("OSType") == "windows":
            raise Failure("Docker runs Windows containers. Switch it to Linux containers in its menu.")
        self.shares_folder = cache(self._shares)
        self.processor = processor_of(self.info["Architecture"])
        self.api.security_options = self._security_options()
        self.is_rootless = bool(self.info.get("Rootless")) or self._has_security("rootless")
        # With the user's own ids, the files belong to the user. A rootless engine maps root to the user.
        self.user = ROOT if self.is_rootless else own_user()

    def _has_security(self, name: str) -> bool:
        return any(
            option.split(",")[0] == f"name={name}" for option in self.info.get("SecurityOptions") or ()
        )

    def _security_options(self) -> tuple[str, ...]:
        # Under no-new-privileges, the snap's AppArmor profile cannot hand over to a container's.
        is_snap = str(self.info.get("DockerRootDir")).startswith("/var/snap/")
        # SELinux lets a container use a folder only if that is relabelled, and the folder is the user's.
        return (
            *(() if is_snap else ("no-new-privileges",)),
            *(("label=disable",) if self._has_security("selinux") else ()),
        )

    @cached_property
    def labels(self) -> dict[str, str]:
        """The labels that tell our containers from those of other users and machines on the same engine."""
        owner = f"{platform.node()} {getpass.getuser()} {user_cache()}"
        return {OWNER_LABEL: hashlib.sha256(owner.encode()).hexdigest()[:12]}

    def labels_of(self, scratch: Scratch) -> dict[str, str]:
        return self.labels | {SCRATCH_LABEL: scratch.name}

    def clear(self, *scratches: Scratch) -> None:
        """Remove the containers, folders and volumes of these scratch folders.

        If that fails, a scratch folder's record keeps the engine's address, so that a later clean-up tries
        again.
        """
        filters: list[Any] = [{"label": f"{SCRATCH_LABEL}={scratch.name}"} for scratch in scratches]
        with suppress(*ENGINE_ERRORS), ThreadPoolExecutor(4) as pool:
            containers = [
                container["Id"]
                for label_filter in filters
                for container in self.api.containers(all=True, filters=label_filter)
            ]
            removals = {container: pool.submit(self._remove_container, container) for container in containers}
            # Podman refuses to remove the agent's container while another container uses its namespaces.
            for refused in [container for container, removal in removals.items() if removal.exception()]:
                self._remove_container(refused)
            for scratch, label_filter in zip(scratches, filters, strict=True):
                with suppress(APIError):
                    self._remove_folder(scratch)
                    for volume in self.api.volumes(label_filter)["Volumes"] or ():
                        self.api.remove_volume(volume["Name"])
                    scratch.engine = None

    def _remove_container(self, identifier: str) -> None:
        with suppress(NotFound):
            self.api.remove_container(identifier, v=True, force=True)

    def _remove_folder(self, scratch: Scratch) -> None:
        """Remove a folder that its agent has left.

        A container does it if the folder is root's or is remote.
        """
        if scratch.disk == str(DOCKER_DISK):  # the folder is in a volume of its own
            return
        if scratch.is_here:
            shutil.rmtree(scratch.path, ignore_errors=True)
        remains = scratch.path.exists() if scratch.is_here else self.has_path(scratch.path)
        if remains:
            host = self.api.create_host_config(
                network_mode="none",
                security_opt=list(self.api.security_options),
                mounts=[Mount("/disk", scratch.disk, "bind")],
            )
            command = ["rm", "-rf", "--one-file-system", f"/disk/{scratch.name}"]
            remover = self.api.create_container(
                AGENT.image, command, user="0:0", labels=self.labels_of(scratch), host_config=host
            )["Id"]
            self.api.start(remover)
            self.api.wait(remover)
            self._remove_container(remover)

    def _shares(self, folder: Path) -> bool:
        """Return whether the folder, or the place where it will be made, is the same one for the engine."""
        # A virtual machine sees it only through file sharing.
        if sys.platform != "linux" or self.info["Name"] != platform.node():
            return False
        if self.product == "Podman":  # `has_path` does not work with Podman
            return True
        if (existing := nearest_existing(folder)) != folder and self.has_path(folder):
            return False
        with suppress(OSError), tempfile.NamedTemporaryFile(dir=existing, prefix=".workbench-") as marker:
            return self.has_path(Path(marker.name))
        return self.has_path(existing)

    def has_path(self, path: Path) -> bool:
        """Return whether the path exists for the engine. With Podman the answer is always True.

        Docker checks a mount before it looks for the image, so asking for an image that does not exist tests
        the path and creates nothing.
        """
        host = self.api.create_host_config(mounts=[Mount("/disk", path.as_posix(), "bind")])
        try:
            self.api.create_container("storage-workbench-no-such-image", host_config=host)
        except APIError as error:
            return "invalid mount config" not in str(error)  # the path is missing or forbidden
        return True

    def _connection_error(self, error: str) -> str:
        if self.address == "default" and "Permission denied" in error:
            return "The Docker engine refuses this user. Add the user to the group docker."
        if "Access is denied" in error:
            return "The Docker engine refuses this user. Add the user to the group docker-users."
        if self.address == "default":
            return "No Docker engine answers."
        detail = "" if "Error while fetching" in error else f" {error.splitlines()[-1]}"
        return f"The Docker engine {self.address} does not answer.{detail}"


def _connect(address: str, cancel: CancelToken) -> DockerClient:
    if "://" in address:
        url, flag = address, "--host"
    elif context := ContextAPI.get_context(address):
        url, flag = str(context.Host), "--context"
    else:
        raise Failure(f'Docker has no context "{address}". {suggest(address, contexts())}')
    if url.startswith(("unix://", "http+unix://", "npipe://")):
        return DockerClient(url, cancel)
    if not shutil.which("docker"):
        raise Failure(f"The docker command is needed to reach {address}. Install it.")
    return DockerClient(url, cancel, ["docker", f"{flag}={address}", "system", "dial-stdio"])
