"""Our images, built on first use from the recipes in resources/images."""

import getpass
import hashlib
import os
import platform
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import docker
from docker.errors import DockerException, NotFound

from workbench.errors import Failure
from workbench.paths import user_cache
from workbench.runtimes import conda
from workbench.runtimes.base import AGENT, Software

_PREFIX = "storage-workbench-"
_BASE_REPOSITORY = f"{_PREFIX}base"
_CONDA_PREFIX = PurePosixPath("/opt/software")  # as in the recipe
OWNER_LABEL = "org.storage-workbench.owner"
ENGINE_ERRORS = (DockerException, OSError)  # the errors of `requests` are OSErrors
BOOTSTRAP_REMEDY = "sudo apt-get install mmdebstrap debian-archive-keyring"


def owner() -> str:
    """Tells our containers from those of other users and machines that share the engine."""
    return hashlib.sha256(f"{platform.node()} {getpass.getuser()} {user_cache()}".encode()).hexdigest()[:12]


def tag(software: Software) -> str:
    """A changed recipe is a new image."""
    return f"{_PREFIX}{software.name}:{software.fingerprint}" if software.recipe else software.name


class Images:
    def __init__(self, api: docker.APIClient) -> None:
        self.api = api

    @classmethod
    def connect(cls) -> "Images":
        try:
            docker.from_env(timeout=5).close()  # asks for its version; a hung engine must not hang us
            return cls(docker.from_env(timeout=600).api)
        except ENGINE_ERRORS as error:
            if "Permission denied" in str(error):
                raise Failure("The Docker engine refuses this user. Join the group docker.") from error
            raise Failure("No Docker engine answers.") from error

    def has(self, name: str) -> bool:
        try:
            self.api.inspect_image(name)
        except NotFound:
            return False
        return True

    def base_is_obtainable(self) -> bool:
        upstream = _upstream(AGENT.suite)
        return bool(
            self.has(_base(AGENT.suite))
            or shutil.which("mmdebstrap")
            or self.has(upstream)
            or self._can_pull(upstream)
        )

    def build(self, software: Software) -> None:
        """Build or pull what a server needs, printing the progress."""
        for needed in (AGENT, software):
            if self.has(tag(needed)):
                continue
            if not needed.recipe:
                if not self._pull(needed.name):
                    raise Failure(f"Docker has no image {needed.name}, and cannot pull it.")
                continue
            if not self.has(_base(needed.suite)):
                self._make_base(needed.suite)
            self._build(needed)

    def remove_leftovers(self) -> Iterator[str]:
        """Remove this user's containers and volumes. Only for when no run is going on."""
        ours = {"label": f"{OWNER_LABEL}={owner()}"}
        for container in self.api.containers(all=True, filters=ours):
            self.api.remove_container(container["Id"], v=True, force=True)
            yield f"container {container['Id'][:12]}"
        for volume in self.api.volumes(filters=ours)["Volumes"] or ():
            self.api.remove_volume(volume["Name"])
            yield f"volume {volume['Name']}"

    def remove_all(self) -> Iterator[str]:
        """Remove our images, the base last."""
        names = [
            name
            for image in self.api.images()
            for name in image["RepoTags"] or ()
            if name.startswith(_PREFIX)
        ]
        for name in sorted(names, key=lambda name: name.startswith(_BASE_REPOSITORY)):
            self.api.remove_image(name)
            yield f"image {name}"

    def _can_pull(self, name: str) -> bool:
        try:
            return not os.environ.get("WORKBENCH_NO_PULL") and bool(self.api.inspect_distribution(name))
        except ENGINE_ERRORS:
            return False

    def _pull(self, name: str) -> bool:
        if possible := self._can_pull(name):
            print(f"Pulling {name}")
            _show(self.api.pull(name, stream=True, decode=True))
        return possible

    def _make_base(self, suite: str) -> None:
        if self.has(_upstream(suite)) or self._pull(_upstream(suite)):
            self.api.tag(_upstream(suite), _BASE_REPOSITORY, suite)
            return
        print("Making the Debian base image from Debian's packages")
        with tempfile.TemporaryFile(dir=user_cache()) as archive:
            subprocess.run(
                ["mmdebstrap", "--verbose", "--variant=minbase", suite, "-"], stdout=archive, check=True
            )
            archive.seek(0)
            self.api.import_image_from_data(archive, _BASE_REPOSITORY, suite)

    def _build(self, software: Software) -> None:
        print(f"Building the image of {software.name}")
        with tempfile.TemporaryFile(dir=user_cache()) as context:
            with tarfile.open(fileobj=context, mode="w") as archive:
                archive.add(software.recipe_file, "Dockerfile")
                if software.conda_packages:
                    conda.cache_folder().mkdir(exist_ok=True)
                    with tempfile.TemporaryDirectory(dir=conda.cache_folder()) as folder:
                        conda.unpack(software, self.api.info()["Architecture"], Path(folder), _CONDA_PREFIX)
                        archive.add(folder, "software", filter=_for_any_user)
            context.seek(0)
            _show(
                self.api.build(
                    fileobj=context,
                    custom_context=True,
                    tag=tag(software),
                    buildargs={"BASE": _base(software.suite), "PACKAGES": " ".join(software.debian_packages)},
                    network_mode="host",  # reaches the same mirrors and proxies as the host does
                    rm=True,
                    forcerm=True,
                    decode=True,
                )
            )


def _base(suite: str) -> str:
    return f"{_BASE_REPOSITORY}:{suite}"


def _upstream(suite: str) -> str:
    return f"debian:{suite}-slim"


def _for_any_user(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if member.name in ("software/include", "software/share/terminfo"):  # thousands of files we never use
        return None
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def _show(messages: Iterable[dict[str, Any]]) -> None:
    for message in messages:
        if "error" in message:
            raise Failure(message["error"])
        if text := (message.get("stream") or message.get("status", "")).strip():
            print(text)
