"""A first run on an engine that works, on one that does not, and with images for another processor."""

import errno
import os
import secrets
import subprocess
import tarfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

import pytest

from images import load_image, tar_of
from support import in_docker, latest, report_of, workbench
from workbench.agent.volumes.loop_device import LoopDevice
from workbench.databases.servers import SERVERS
from workbench.model.cancel import CancelToken
from workbench.model.paths import RESOURCES
from workbench.model.records import Status
from workbench.runtimes import conda
from workbench.runtimes.base import AGENT

SMALL = 'steps = ["load"]\ndataset.rows = 1000\nmatrix.server = "postgres-18"\n'
FOREIGN_SHELL = tar_of({"bin/sh": b"\x7fELF".ljust(64, b"\0")}, 0o755)
"""A layer whose shell no kernel and no emulator can run."""


@pytest.fixture
def import_image(docker):
    with ExitStack() as stack:

        def import_image(name, *contents):
            load_image(docker.api, name, *contents)
            stack.callback(docker.api.remove_image, name)

        yield import_image


@pytest.fixture
def broken_engine(import_image, workspace):
    """Return the environment of an app that has built nothing yet, and whose containers cannot start."""
    prefix = f"example-{secrets.token_hex(4)}-"
    import_image(f"{prefix}base:trixie", FOREIGN_SHELL, "amd64")
    return os.environ | {"WORKBENCH_IMAGE_PREFIX": prefix, "COLUMNS": "1000"}


def test_the_doctor_shows_the_self_test_which_leaves_nothing(docker, workspace):
    diagnosis = workbench("doctor").stdout

    for check in ("starts a container", "mounts a volume", "mounts a folder", "lets one container read"):
        assert f"yes It {check}" in diagnosis
    assert in_docker(docker) == []


def test_a_broken_engine_is_named_and_auto_runs_locally(broken_engine, docker, write, workspace):
    cause = "Docker cannot start a container: "

    assert f"no  {cause}" in workbench("doctor", env=broken_engine).stdout
    ended = workbench("run", write(SMALL), env=broken_engine)

    assert ended.returncode == 0, ended.stderr
    finished = latest(workspace)
    assert (finished.runtime, finished.status) == ("local", Status.DONE)
    assert cause in finished.notes[0]
    assert "The base image is for another processor." in finished.notes[0]
    assert in_docker(docker) == []


@pytest.mark.parametrize(("server", "runtime"), [("postgres-18", "docker"), ("mariadb-11.8", "auto")])
def test_without_a_fallback_a_broken_engine_builds_nothing(broken_engine, write, workspace, server, runtime):
    experiment = write(SMALL.replace("postgres-18", server))

    ended = workbench("run", experiment, "--runtime", runtime, env=broken_engine)

    assert (ended.returncode, "Installing" in ended.stdout) == (1, False)
    assert ended.stderr.startswith("Docker cannot start a container")


def test_an_image_for_another_processor_is_marked_if_it_runs_and_else_skipped(docker, run, import_image):
    software, name = SERVERS["postgres-18"].software, f"example-{secrets.token_hex(4)}"
    docker.install(software, print, CancelToken())
    container = docker.api.create_container(software.image, ["true"])
    files = b"".join(docker.api.export(container))
    docker.api.remove_container(container)
    # This one only claims to be for another processor, so it runs as it would under an emulator.
    import_image(f"{name}:runs", files, "s390x", "PATH=/opt/software/bin:/usr/bin")
    import_image(f"{name}:fails", FOREIGN_SHELL, "riscv64")

    finished = run(f'{SMALL}variants = [{{}}, {{image = ["{name}:runs", "{name}:fails"]}}]', docker)

    native, emulated, impossible = finished.trials
    assert [trial.status for trial in finished.trials] == [Status.DONE, Status.DONE, Status.SKIPPED]
    assert (native.timed_through, emulated.timed_through) == (None, "emulation")
    assert "is built for riscv64, which this Docker engine on" in impossible.reason
    assert "s via emulation" in report_of(finished, ".md")


def test_an_image_gets_the_files_that_conda_would_install(local, tmp_path):
    software, runs_from = SERVERS["postgres-18"].software, PurePosixPath("/opt/software")
    with tarfile.open(tmp_path / "software.tar", "w") as archive:
        conda.add_to_archive(software, local.processor, archive, "packed", runs_from)
    conda.unpack(software, local.processor, tmp_path / "installed", runs_from)
    subprocess.run(["tar", "xf", "software.tar"], cwd=tmp_path, check=True)

    unused = [f"--exclude={name}" for name in ("conda-meta", "CACHEDIR.TAG", "include", "terminfo")]
    compared = subprocess.run(
        ["diff", "-rq", "--no-dereference", *unused, "installed", "packed"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (compared.stdout, os.access(tmp_path / "packed/bin/postgres", os.X_OK)) == ("", True)


@pytest.mark.parametrize(("family", "error"), [(38, errno.EPERM), (40, errno.EPERM), (1, None)])
def test_the_profile_without_fallocate_denies_the_sockets_that_dockers_own_does(docker, family, error):
    docker.install(AGENT, print, CancelToken())
    profile = f"--security-opt=seccomp={RESOURCES / 'images/without-fallocate.json'}"
    program = f"import socket; socket.socket({family}, socket.SOCK_SEQPACKET)"

    ended = subprocess.run(
        ["docker", "run", "--rm", "--network=none", profile, AGENT.image, "python3", "-c", program],
        capture_output=True,
        text=True,
    )

    assert f"[Errno {error}]" in ended.stderr if error else ended.returncode == 0


def test_a_volume_has_direct_io_on_a_disk_with_4k_sectors(root, tmp_path):
    (folder := tmp_path / "disk").mkdir()
    subprocess.run(["truncate", "-s", "200M", image := tmp_path / "disk.img"], check=True)
    with ExitStack() as stack:
        device = subprocess.check_output(
            ["losetup", "--find", "--show", "--sector-size=4096", image], text=True
        ).strip()
        stack.callback(subprocess.run, ["losetup", "--detach", device], check=True)
        subprocess.run(["mkfs.ext4", "-q", device], check=True)
        subprocess.run(["mount", device, folder], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)

        loop = LoopDevice(folder / "volume.img", 50 << 20, stack)

        assert Path(loop.statistics.parent, "queue/logical_block_size").read_text() == "4096\n"
