"""An emulated disk holds its figures, as fio sees them, and trials run on it."""

import json
import shutil
import subprocess

import pytest

from support import assert_all_done, report_of, unavailable
from workbench.model.cancel import CancelToken
from workbench.model.records import Status
from workbench.model.units import GIB, MIB
from workbench.options.filesystems.disk_profiles import DiskProfile
from workbench.options.filesystems.disks import Disk
from workbench.options.filesystems.folder import FolderFilesystem
from workbench.runtimes.base import AGENT

pytestmark = pytest.mark.usefixtures("no_disk_probe")

# It is slower than gp3, so that the tests beside this one leave it enough of the processor.
PROFILE = DiskProfile("", 600, 24 * MIB, 0.008)
TYPED = '{ iops = 600, throughput = "24M", latency = "8 ms" }'
QUEUED = "--direct=1 --ioengine=libaio --iodepth=64"
JOBS = {
    "direct random reads": (f"--rw=randread --bs=16k {QUEUED}", "iops", 600),
    "direct random writes": (f"--rw=randwrite --bs=16k {QUEUED}", "iops", 600),
    "synced random writes": ("--rw=randwrite --bs=16k --direct=1 --sync=dsync --numjobs=24", "iops", 600),
    "buffered random reads": (
        "--rw=randread --bs=16k --numjobs=24 --size=2M --offset_increment=2M --time_based=0",
        "iops",
        600,
    ),
    "direct sequential writes": (
        "--rw=write --bs=1M --direct=1 --ioengine=libaio --iodepth=4",
        "bw_bytes",
        24 * MIB,
    ),
    "buffered sequential reads": ("--rw=read --bs=1M --time_based=0 --runtime=0", "bw_bytes", 24 * MIB),
    "buffered writes with a sync": (
        "--rw=write --bs=1M --end_fsync=1 --time_based=0 --runtime=0",
        "bw_bytes",
        24 * MIB,
    ),
    "one direct read": ("--rw=randread --bs=16k --direct=1", "latency", 0.008),
    "one synced write": ("--rw=randwrite --bs=16k --direct=1 --sync=dsync", "latency", 0.008),
}


def test_fio_finds_the_profile_s_figures(local, root, tmp_path):
    if not shutil.which("fio"):
        unavailable("This needs fio.")
    volume = PROFILE.mount_plan(FolderFilesystem(), {}, Disk.under(tmp_path), GIB).volume
    with local.session(), local.sandbox(AGENT, tmp_path, CancelToken(), volume) as sandbox:
        inside = ["nsenter", "--mount", f"--target={sandbox._agent_process.pid}"]

        def fio(options, figure):
            common = f"--name=job --filename={sandbox.home}/file --size=64M --runtime=2 --time_based"
            command = f"fio {common} --group_reporting --output-format=json {options}"
            job = json.loads(subprocess.check_output([*inside, *command.split()]))["jobs"][0]
            found = max(job["read"], job["write"], key=lambda side: side["iops"])
            return found["clat_ns"]["percentile"]["50.000000"] / 1e9 if figure == "latency" else found[figure]

        assert fio("--rw=write --bs=1M --direct=1 --time_based=0", "bw_bytes") > 2 * PROFILE.bytes_per_second
        sandbox.agent.volume.emulate(PROFILE.figures, overhead_seconds=0.0002)
        for name, (options, figure, expected) in JOBS.items():
            near = pytest.approx(expected, rel=0.15 if figure == "latency" else 0.05)
            # The tests beside this one may take the processor for a moment.
            assert any((measured := fio(options, figure)) == near for _ in range(4)), (name, measured)


def test_trials_run_on_an_emulated_disk_with_any_filesystem(run, docker):
    finished = run(
        f"""steps = ["load", "update"]
        dataset.rows = 2000
        step.update.count = 100
        matrix = {{ server = "postgres-18", disk_profile = {TYPED} }}
        variants = [
            {{ disk_profile = "none" }},
            {{ filesystem = ["folder", "btrfs", "zfs"] }},
            {{ disk_profile = {{ iops = 5_000_000, throughput = "100G", latency = "5 us" }} }},
        ]""",
        docker,
    )

    real, *emulated, unreachable = finished.trials
    assert [trial.status for trial in (real, *emulated)] == [Status.DONE] * 4, [
        one.reason for one in emulated
    ]
    assert [trial.disk["filesystem"][:4] for trial in emulated] == ["ext4", "btrf", "fuse"]
    for trial in emulated:
        assert trial.step("update").seconds > 100 * PROFILE.latency_seconds  # each commit waits for the disk
        assert trial.step("update").emulator_cpu_seconds > 0
        assert trial.proof[0].startswith("On the emulated disk 600 IOPS, 24.0 MiB/s, 8 ms. Its probe found")
    assert real.step("update").emulator_cpu_seconds is None and "emulated" not in real.disk
    assert unreachable.status is Status.SKIPPED and "cannot emulate 5,000,000 IOPS" in unreachable.reason
    [probe] = finished.emulation_probes
    assert probe.iops == pytest.approx(600, rel=0.05)
    assert "Some times are from an emulated disk: 600 IOPS, 24.0 MiB/s, 8 ms." in report_of(finished)


def test_a_cache_can_be_a_share_of_the_baseline_s_data(run, local):
    finished = run(
        'steps = ["load"]\ndataset.rows = 90_000\nmatrix = { cache = ["50%", "1%"], storage = "innodb" }',
        local,
    )

    assert_all_done(finished)
    half, least = finished.trials
    assert finished.baseline_data_bytes == pytest.approx(half.step("load").used_bytes, rel=0.02)
    assert half.cache_bytes == round(finished.baseline_data_bytes / 2 / MIB) * MIB
    assert least.cache_bytes == 5 * MIB and "the server's minimum, and not 1% of" in least.notes[0]
    assert "%" not in half.adoption["my.cnf"]
