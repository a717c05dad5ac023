"""Install servers from conda-forge into the user's cache."""

import asyncio
import hashlib
import io
import platform
import shutil
import sys
import tarfile
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING

from workbench.model.errors import Failure
from workbench.model.paths import user_cache
from workbench.runtimes.base import Software

if TYPE_CHECKING:
    from rattler import RepoDataRecord

_PARALLEL_DOWNLOADS = 8
_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
_DEBIAN_GLIBC = "2.41"


def cache_folder() -> Path:
    return (user_cache() / "servers").resolve()  # a program keeps the path that it was installed under


def prefix(software: Software) -> Path:
    """Return the folder in which the software is installed."""
    return cache_folder() / f"{software.name}-{software.fingerprint}"


def is_installed(software: Software) -> bool:
    return (prefix(software) / ".complete").exists()


def install(software: Software) -> None:
    """Install the software for the local runtime, unless it is installed already."""
    if not is_installed(software):
        shutil.rmtree(prefix(software), ignore_errors=True)
        unpack(software, platform.machine(), prefix(software), prefix(software))
        (prefix(software) / ".complete").touch()


def unpack(software: Software, machine: str, folder: Path, runs_from: PurePath) -> None:
    """Install the Linux packages for the processor `machine` into `folder`.

    The programs will look for their files in `runs_from`.
    """
    asyncio.run(_unpack(software, machine, folder, runs_from))
    for path, text in software.conda_files:
        (folder / path).write_text(text, encoding="utf-8")


def add_to_archive(
    software: Software, machine: str, archive: tarfile.TarFile, folder: str, runs_from: PurePosixPath
) -> None:
    """Add what `unpack` would install to a tar archive, below `folder`."""
    from workbench.runtimes.conda_archive import add_package

    for package in asyncio.run(_download(software, machine)):
        add_package(archive, package, folder, runs_from)
    for path, text in software.conda_files:
        member = tarfile.TarInfo(f"{folder}/{path}")
        member.size = len(content := text.encode())
        archive.addfile(member, io.BytesIO(content))


async def _unpack(software: Software, machine: str, folder: Path, runs_from: PurePath) -> None:
    from rattler import Subdir, install

    await install(
        await _solve(software, machine),
        folder,
        alternative_target_prefix=runs_from,
        cache_dir=cache_folder() / "packages",
        platform=Subdir(_PLATFORMS[machine]),
        execute_link_scripts=False,
        show_progress=False,
    )


async def _download(software: Software, machine: str) -> list[Path]:
    """Return the files of the software's packages, downloading those that the cache lacks."""
    from rattler import Client
    from rattler.package_streaming import download_to_path

    (folder := cache_folder() / "archives" / machine).mkdir(parents=True, exist_ok=True)
    client, slots = Client(), asyncio.Semaphore(_PARALLEL_DOWNLOADS)

    async def download(record: "RepoDataRecord") -> Path:
        if not (file := folder / record.file_name).exists():
            draft = file.with_name(f"{file.name}.{software.fingerprint}")  # each software has its own lock
            async with slots:
                await download_to_path(client, record.url, draft)
            with draft.open("rb") as content:
                if record.sha256 and hashlib.file_digest(content, "sha256").digest() != record.sha256:
                    raise Failure(f"The download of {record.file_name} is damaged. Try again.")
            draft.replace(file)
        return file

    return await asyncio.gather(*map(download, await _solve(software, machine)))


async def _solve(software: Software, machine: str) -> "list[RepoDataRecord]":
    from rattler import BuildString, Gateway, GenericVirtualPackage, PackageName, Subdir, Version, solve

    print(f"Looking up {', '.join(software.conda_packages)} on conda-forge")
    subdir = Subdir(_PLATFORMS[machine])
    # On a host that is not Linux, the programs will run in our Debian image.
    glibc = platform.libc_ver()[1] if sys.platform == "linux" else _DEBIAN_GLIBC
    system = {"__unix": "0", "__linux": "0", "__glibc": glibc or _DEBIAN_GLIBC}
    records = await solve(
        ["conda-forge"],
        software.conda_packages,
        gateway=Gateway(cache_dir=cache_folder() / "index"),
        platforms=[subdir, "noarch"],
        virtual_packages=[
            GenericVirtualPackage(PackageName(name), Version(version), BuildString("0"))
            for name, version in system.items()
        ],
    )
    print(f"Downloading {len(records)} packages, {sum(record.size or 0 for record in records) >> 20} MiB")
    return records
