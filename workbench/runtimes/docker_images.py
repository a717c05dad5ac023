"""Build our Docker images on first use from the recipes in resources/images, and remove them on request."""

import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from docker import APIClient, auth
from docker.credentials.errors import StoreError
from docker.errors import APIError, DockerException, NotFound

from workbench.model.errors import Failure
from workbench.model.paths import user_cache
from workbench.runtimes import conda
from workbench.runtimes.base import AGENT, IMAGE_PREFIX, Software
from workbench.runtimes.docker_engine import ENGINE_ERRORS, DockerEngine, architecture_of, processor_of

_BASE_REPOSITORY = f"{IMAGE_PREFIX}base"
BASE_IMAGE = f"{_BASE_REPOSITORY}:{AGENT.suite}"
_OUR_IMAGE_NAME = re.compile(rf"{_BASE_REPOSITORY}:[a-z]+|{IMAGE_PREFIX}[\w.-]+:[0-9a-f]{{12}}")
_PODMAN_PREFIX = re.compile(r"^(localhost|[\w.]+/library)/")
DISK_LOCK_VOLUME = f"{IMAGE_PREFIX}turn"
"""An empty Docker volume. A run locks it to have the engine's own disk to itself."""
_CONDA_PREFIX = PurePosixPath("/opt/software")  # as in the recipe
BOOTSTRAP_REMEDY = "sudo apt-get install mmdebstrap debian-archive-keyring"
_HELPER_REMEDY = (
    "No login was sent, because Docker's credential helper is missing or failed. "
    "Remove `credsStore` from Docker's config.json, and run `docker login`."
)


def build_on(address: str, software: Software) -> None:
    """Build the software's images on the engine at this address."""
    Images(DockerEngine(address)).build(software)


def make_base_on(address: str, software: Software) -> None:
    """Make the base image of the software's Debian release on the engine at this address."""
    Images(DockerEngine(address)).make_base(software.suite)


class Images:
    """Our images on one engine."""

    def __init__(self, engine: DockerEngine) -> None:
        self.api: APIClient = engine.api
        self._engine_processor = engine.processor
        self.processor = self.processor_of(BASE_IMAGE) or engine.processor
        """The processor for which our images are built, which is that of their base image."""

    def processor_of(self, name: str) -> str | None:
        try:
            return processor_of(self.api.inspect_image(name)["Architecture"])
        except NotFound:
            return None

    def has(self, name: str) -> bool:
        return self.id_of(name) is not None

    def id_of(self, name: str) -> str | None:
        try:
            return str(self.api.inspect_image(name)["Id"])
        except NotFound:
            return None

    def base_is_obtainable(self) -> bool:
        """Return whether the Debian base image exists, can be pulled, or can be made with mmdebstrap."""
        upstream = _debian_image(AGENT.suite)
        return bool(
            self.has(BASE_IMAGE)
            or shutil.which("mmdebstrap")
            or self._has_native(upstream)
            or self._can_pull(upstream)
        )

    def build(self, software: Software) -> None:
        """Build or pull what a server needs, printing the progress."""
        for needed in (AGENT, software):
            if self.has(needed.image):
                continue
            if not needed.recipe:
                self._pull(needed.name)
                continue
            if not self.has(_base_image(needed.suite)):
                self.make_base(needed.suite)
            self._build(needed)

    def remove_all(self) -> Iterator[str]:
        """Remove our images, the base image last, and yield a description of each."""
        tags = (tag for image in self.api.images() for tag in image["RepoTags"] or ())
        names = filter(_OUR_IMAGE_NAME.fullmatch, (_PODMAN_PREFIX.sub("", tag) for tag in tags))
        for name in sorted(names, key=lambda name: name.startswith(_BASE_REPOSITORY)):
            with suppress(APIError):  # somebody else's run is using it
                self.api.remove_image(name)
                yield f"image {name}"
        with suppress(APIError):
            self.api.remove_volume(DISK_LOCK_VOLUME)

    def _look_up(self, name: str) -> tuple[str, dict[str, str] | None]:
        """Return the platform in which to pull an image, and the credentials for that. None means the user's.

        Raise Failure with the reason if no registry offers the image.
        """
        if os.environ.get("WORKBENCH_NO_PULL"):
            raise Failure("WORKBENCH_NO_PULL is set.")
        credentials: dict[str, str] | None = None
        remark = ""
        try:
            auth.get_config_header(self.api, auth.resolve_repository_name(name)[0])
        except (StoreError, DockerException):  # a public image needs no login
            credentials, remark = {}, f" {_HELPER_REMEDY}"
        try:
            platforms = self.api.inspect_distribution(name, credentials).get("Platforms") or ()
        except ENGINE_ERRORS as error:
            cause = str(getattr(error, "explanation", None) or error).rstrip(".")
            raise Failure(f"{cause}.{remark}") from None
        # An image that lacks this processor may still run under emulation.
        offered = [platform["architecture"] for platform in platforms if platform["os"] == "linux"]
        own = architecture_of(self._engine_processor)
        return f"linux/{next((one for one in (own, 'amd64', *offered) if one in offered), own)}", credentials

    def _can_pull(self, name: str) -> bool:
        with suppress(Failure):
            return bool(self._look_up(name))
        return False

    def _pull(self, name: str) -> None:
        try:
            platform, credentials = self._look_up(name)
        except Failure as failure:
            raise Failure(f"Docker has no image {name}, and cannot pull it. {failure}") from None
        print(f"Pulling {name} for {platform}")
        _print_progress(
            self.api.pull(name, stream=True, decode=True, platform=platform, auth_config=credentials)
        )

    def _has_native(self, name: str) -> bool:
        """Return whether the image is here, and built for the engine's own processor."""
        return self.processor_of(name) == self._engine_processor

    def make_base(self, suite: str) -> None:
        """Make the base image from Debian's own image or, without a registry, from Debian's packages."""
        upstream = _debian_image(suite)
        if not self._has_native(upstream) and (self._can_pull(upstream) or not shutil.which("mmdebstrap")):
            self._pull(upstream)
        if self._has_native(upstream):
            self.api.tag(upstream, _BASE_REPOSITORY, suite)
            return
        print("Making the Debian base image from Debian's packages")
        with tempfile.TemporaryFile(dir=user_cache()) as archive:
            # When the user stops the work, subprocess.run would kill mmdebstrap before it has cleaned up.
            if subprocess.Popen(
                ["mmdebstrap", "--verbose", "--variant=minbase", suite, "-"], stdout=archive
            ).wait():
                raise Failure("mmdebstrap failed.")
            archive.seek(0)
            self.api.import_image_from_data(archive, _BASE_REPOSITORY, suite)

    def _build(self, software: Software) -> None:
        print(f"Building the image of {software.name}")
        with tempfile.TemporaryFile(dir=user_cache()) as context:
            with tarfile.open(fileobj=context, mode="w") as archive:
                archive.add(software.recipe_file, "Dockerfile")
                if software.conda_packages:
                    conda.add_to_archive(software, self.processor, archive, "software", _CONDA_PREFIX)
            context.seek(0)
            _print_progress(
                self.api.build(
                    fileobj=context,
                    custom_context=True,
                    tag=software.image,
                    buildargs={
                        "BASE": _base_image(software.suite),
                        "PACKAGES": " ".join(software.debian_packages),
                    },
                    network_mode="host",  # reaches the same mirrors and proxies as the host does
                    rm=True,
                    forcerm=True,
                    decode=True,
                )
            )


def _base_image(suite: str) -> str:
    return f"{_BASE_REPOSITORY}:{suite}"


def _debian_image(suite: str) -> str:
    return f"debian:{suite}-slim"


def _print_progress(messages: Iterable[dict[str, Any]]) -> None:
    for message in messages:
        if "error" in message:
            raise Failure(message["error"])
        if text := (message.get("stream") or message.get("status", "")).strip():
            print(text)
