"""Our images for arm64, built and run under qemu-user. Sizes and proofs there are real; times are not.

Building them takes about a quarter of an hour, so this runs only with WORKBENCH_TEST_ARM=1. It needs
mmdebstrap, arch-test, and qemu-user 8 or newer, registered with binfmt_misc.
"""

import json
import os
import re
import subprocess

import pytest

from images import load_image
from support import workbench

pytestmark = pytest.mark.skipif(
    not os.environ.get("WORKBENCH_TEST_ARM"), reason="Set WORKBENCH_TEST_ARM=1; it needs root and qemu-user."
)

PREFIX = "storage-workbench-arm64-"
CPU = "QEMU_CPU=cortex-a72"  # the default has pointer authentication, which is very slow to emulate
EXPERIMENT = """
steps = ["load", "backup", "restore"]
dataset.rows = 5000
variants = [
    {server = "mariadb-11.8", storage = "myrocks", backup = ["chunked", "mariabackup"]},
    {server = "mariadb-11.8", storage = "page-compressed", backup = "mysqldump"},
    {server = "postgres-17", backup = ["pg-dump", "pg-basebackup"]},
    {server = "postgres-17", filesystem = "zfs"},
    {server = "mariadb-10.5", storage = "tokudb"},
]"""


@pytest.fixture
def on_arm(docker, workspace):
    """Return the environment of an app whose base image, and so every image that it builds, is for arm64."""
    # An older qemu runs out of memory over the terabytes of addresses that MariaDB reserves.
    version = subprocess.check_output(["qemu-aarch64", "--version"], text=True)
    assert int(re.findall(r"version (\d+)", version)[0]) >= 8
    if not docker.images.has(base := f"{PREFIX}base:trixie"):
        bootstrap = ["env", CPU, "mmdebstrap", "--variant=minbase", "--architectures=arm64", "trixie", "-"]
        load_image(docker.api, base, subprocess.check_output(bootstrap), "arm64", CPU)
    return os.environ | {"WORKBENCH_IMAGE_PREFIX": PREFIX}


def test_servers_load_back_up_and_restore_and_the_rest_is_skipped(on_arm, write, workspace, tmp_path):
    ended = workbench(
        "run", write(EXPERIMENT), "--runtime=docker", "-o", tmp_path / "r.json", env=on_arm, timeout=3600
    )

    assert ended.returncode == 0, ended.stderr
    *done, zfs, tokudb = json.loads((tmp_path / "r.json").read_text())["trials"]
    assert [(trial["status"], trial["steps"][-1]["verified"]) for trial in done] == [("done", True)] * 5
    assert all(
        trial["steps"][0]["data_bytes"] > 0 and trial["timed_through"] == "emulation" for trial in done
    )
    assert done[0]["variables"]["version_compile_machine"] == "aarch64"
    assert zfs["reason"] == "zfs-fuse has no build for aarch64."
    assert "runs only on x86_64" in tokudb["reason"]
