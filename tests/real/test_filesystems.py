"""Volumes and pools: made for one trial, really read from the disk, and gone afterwards."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from support import assert_all_done, report_of, scratch_folders, unavailable, wait_until, workbench
from workbench.model.events import Sampled, TrialChanged
from workbench.model.records import Status
from workbench.options.filesystems import FILESYSTEMS

LOAD = 'steps = ["load"]\ndataset.rows = 40_000\n'


def orphaned_loop_files():
    """Other modules run meanwhile, with volumes of their own. Only one that outlives its folder is a leak."""
    files = []
    for file in Path("/sys/block").glob("loop*/loop/backing_file"):
        with suppress(OSError):  # it has just been detached
            files.append(file.read_text())
    return {file for file in files if "workbench-" in file and "(deleted)" in file}


@pytest.fixture(autouse=True)
def nothing_stays(root):
    before, mounts = orphaned_loop_files(), Path("/proc/self/mounts")
    yield
    wait_until(lambda: orphaned_loop_files() <= before, 60)
    assert "/volume " not in "".join(line for line in mounts.read_text().splitlines() if "workbench-" in line)


def test_cold_steps_on_volumes_and_pools_read_from_the_disk_beneath(run, docker, volume):
    disk, _ = volume
    statistics = Path("/sys/dev/block/{}:{}/stat".format(*divmod(disk.stat().st_dev, 256)))
    before, read, privileged = {}, {}, set()

    def witness(event):
        read_bytes = int(statistics.read_text().split()[2]) * 512
        if isinstance(event, Sampled) and event.sample.step == "range":
            before.setdefault(event.position, read_bytes)
            read[event.position] = read_bytes - before[event.position]
        elif isinstance(event, TrialChanged) and len(event.trial.steps) == 1:
            for container in docker.api.containers(filters={"label": "=".join(*docker.labels.items())}):
                host = docker.api.inspect_container(container["Id"])["HostConfig"]
                if host["CapAdd"] or host["Privileged"] or host["Devices"]:
                    privileged.add(container["Image"].partition(":")[0])

    finished = run(
        f"""
        steps = ["load", "range"]
        dataset.rows = 60_000
        step.range.sql = "SELECT SUM(LENGTH(title)) FROM pagecounts"
        matrix = {{server = "postgres-17", disk = "{disk}", filesystem = ["ext4", "xfs", "btrfs", "zfs"]}}""",
        docker,
        witness,
    )

    assert_all_done(finished)
    for trial in finished.trials:
        load, cold = trial.steps
        assert trial.disk["filesystem"].endswith(trial.variant["filesystem"])
        assert (load.written_source, cold.cold) == ("device", True)
        assert load.written_bytes > load.data_bytes > load.logical_bytes
        assert min(cold.read_bytes, read[trial.position]) > 0.7 * load.logical_bytes
    assert privileged == {"storage-workbench-agent-volumes", "storage-workbench-agent-zfs-fuse"}
    assert [path.name for path in disk.iterdir()] == ["lost+found"]


def test_btrfs_sizes_are_those_after_compression(run, docker):
    finished = run(
        LOAD + 'matrix = {server = "mariadb-11.8", filesystem = "btrfs", fs_codec = ["zstd", "zlib", "lzo"]}',
        docker,
    )

    assert_all_done(finished)
    zstd, zlib, lzo = loads = [trial.step("load") for trial in finished.trials]
    assert max(zstd.data_bytes, zlib.data_bytes) < lzo.data_bytes < lzo.logical_bytes
    for trial, load in zip(finished.trials, loads, strict=True):
        assert f"MiB {trial.variant['fs_codec']}" in trial.proof[-1]
        assert load.data_bytes > load.logical_bytes / 5


def test_zfs_codecs_records_and_log_device(run, docker, tmp_path):
    (log_disk := tmp_path / "fast").mkdir()
    logged = []

    def watch_log(event):
        if isinstance(event, TrialChanged) and event.trial.steps:
            logged.extend(file.stat().st_blocks * 512 for file in log_disk.glob("*/log.img"))

    finished = run(
        LOAD
        + f"""
        matrix = {{server = "mariadb-11.8", storage = "myrocks", codec = "none", filesystem = "zfs"}}
        variants = [
            {{fs_codec = "gzip", record_size = ["128k", "16k"]}},
            {{fs_codec = "lzjb"}},
            {{fs_codec = "off", slog = "{log_disk}"}},
        ]""",
        docker,
        watch_log,
    )

    assert_all_done(finished)
    sizes = [trial.step("load").data_bytes for trial in finished.trials]
    assert sizes[0] < 0.9 * min(sizes[1:3]) <= max(sizes[1:3]) < 0.8 * sizes[3]
    assert [trial.disk["slog"] for trial in finished.trials] == ["no", "no", "no", "yes"]
    assert max(logged) > finished.dataset.logical_bytes  # the commits went through it
    assert scratch_folders(log_disk) == []
    assert " via FUSE" in report_of(finished)


def test_as_root_a_volume_needs_no_docker(run, local):
    if not shutil.which("mkfs.btrfs"):
        unavailable("This needs mkfs.btrfs.")

    finished = run(LOAD + 'matrix = {server = "postgres-18", filesystem = "btrfs", fs_codec = "zstd"}', local)

    assert_all_done(finished)
    load = finished.trials[0].step("load")
    assert load.written_source == "device"
    assert load.data_bytes < load.file_bytes / 2


def test_a_mount_that_did_not_happen_fails_the_trial(run, docker, monkeypatch):
    monkeypatch.setattr(FILESYSTEMS["zfs"], "mount_plan", FILESYSTEMS["folder"].mount_plan)
    [trial] = run(LOAD + 'matrix = {server = "postgres-17", filesystem = "zfs"}', docker).trials
    assert trial.status is Status.FAILED
    assert "not zfs" in trial.reason


def test_the_plan_names_extra_privileges_only_where_they_are_needed(write, workspace, docker):
    def privileges(text):
        return json.loads(workbench("plan", write(text), "--json").stdout)["privileges"]

    assert privileges("") == []
    [needed] = privileges('matrix.filesystem = ["folder", "ext4", "xfs"]')
    assert needed.startswith("Extra privileges for 2 variants")
    assert "SYS_ADMIN" in needed


def test_the_probe_measures_the_disk_that_it_is_given(volume):
    disk, written_bytes = volume
    before = written_bytes()

    probe = json.loads(workbench("probe", disk, "--json").stdout)

    assert (probe["filesystem"], probe["kind"], probe["punches_holes"]) == ("ext4", "virtual disk", True)
    rates = [probe["fsync_per_second"], probe["fdatasync_per_second"], *probe["reads_per_second"].values()]
    assert (len(rates), min(rates) > 0) == (4, True)
    direct_bytes = sum(probe["writes_per_second"].values()) * 0.5 * 16384  # each rate is taken for longer
    assert written_bytes() - before > (256 << 20) + direct_bytes
    assert [path.name for path in disk.iterdir()] == ["lost+found"]
