"""The app as a Windows program, under Wine, with Docker behind a named pipe.

It downloads about a gigabyte, so it runs only with WORKBENCH_TEST_WINE=1. Wine and an engine of the test's
own share a network that has only 127.0.0.1.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import rattler

from second_docker_engine import SecondEngine
from support import CHECKOUT, DATA, wait_until, workbench
from workbench.databases.servers import SERVERS
from workbench.model.cancel import CancelToken
from workbench.model.paths import user_cache
from workbench.results.reports import FORMATS
from workbench.runtimes.base import AGENT
from workbench.runtimes.docker_engine import DockerEngine
from workbench.runtimes.docker_images import BASE_IMAGE

pytestmark = pytest.mark.skipif(
    not os.environ.get("WORKBENCH_TEST_WINE"), reason="Set WORKBENCH_TEST_WINE=1; it needs root and dockerd."
)

HERE, IMAGE, PORT = Path(__file__).parent, "storage-workbench-test-wine", 2375
# Later releases need parts of Windows that Wine 10 lacks.
OLDER_PACKAGES = {"PySide6_Essentials": "6.9.3", "shiboken6": "6.9.3", "numpy": "2.2.6"}
WORK = "Zoë's work"
ENVIRONMENT = {
    "WINEDLLOVERRIDES": "ucrtbase=n,b",
    "WINEPATH": r"Z:\python\Library\bin",
    "DISPLAY": ":1",
    "WORKBENCH_NO_PULL": "1",
    "WORKBENCH_WORKSPACE": rf"Z:\{WORK}\workspace",
}


@pytest.fixture(scope="module")
def windows_python():
    """Return a folder with Python for Windows, in which the app is installed."""
    folder = user_cache() / "test-wine"
    if not (folder / "python.exe").exists():
        records = asyncio.run(
            rattler.solve(["conda-forge"], ["python 3.12.*"], platforms=["win-64", "noarch"])
        )
        asyncio.run(rattler.install(records, folder, platform=rattler.Subdir("win-64"), show_progress=False))
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (CHECKOUT / "constraints.txt").read_text(), re.MULTILINE))
    (folder / "pins.txt").write_text("\n".join(map("==".join, (pins | OLDER_PACKAGES).items())))
    target = ("--python-platform=windows", "--python-version=3.12", f"--target={folder}/Lib/site-packages")
    options = (f"--constraint={folder}/pins.txt", "--reinstall-package=storage-workbench", "--link-mode=copy")
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", "-q", *target, *options, CHECKOUT], check=True
    )
    return folder


class Windows:
    """A container with Wine. `folder` is the current folder of the programs that run in it."""

    def __init__(self, container, folder):
        self.container, self.folder = container, folder

    def command(self, *arguments):
        return ["docker", "exec", "-i", self.container, "wine", "/python/python.exe", *map(str, arguments)]

    def python(self, *arguments, status=0):
        ended = subprocess.run(self.command(*arguments), input=b"", capture_output=True, timeout=900)
        assert ended.returncode == status, (ended.stdout + ended.stderr).decode(errors="replace")
        return (ended.stderr if status else ended.stdout).decode()

    def workbench(self, *arguments, status=0):
        return self.python("-m", "workbench", *arguments, status=status)


@pytest.fixture(scope="module")
def windows(docker, windows_python, tmp_path_factory):
    docker.install(AGENT, print, CancelToken())
    with (HERE / "Dockerfile.wine").open() as recipe:
        build = ["docker", "build", "--network=host", f"--build-arg=BASE={BASE_IMAGE}", f"--tag={IMAGE}", "-"]
        subprocess.run(build, stdin=recipe, check=True)
    folder = tmp_path_factory.mktemp("windows")
    volumes = {windows_python: "/python", HERE: "/tests:ro", folder: f"/{WORK}"}
    options = [
        *(f"--volume={source}:{target}" for source, target in volumes.items()),
        *(f"--env={name}={value}" for name, value in ENVIRONMENT.items()),
    ]
    # Wine's services start here, or they would keep the output of the first program open.
    display = "Xvfb :1 -screen 0 1600x900x24 & until [ -e /tmp/.X11-unix/X1 ]; do sleep 0.1; done"
    idle = ["sh", "-c", f"{display}; wineserver --persistent && wine wineboot && touch booted && wait"]
    container = subprocess.check_output(
        [
            "docker",
            "run",
            "--detach",
            "--init",
            "--network=none",
            f"--workdir=/{WORK}",
            *options,
            IMAGE,
            *idle,
        ],
        text=True,
    ).strip()
    try:
        wait_until((folder / "booted").exists)
        yield Windows(container, folder)
    finally:
        docker.api.remove_container(container, force=True)


@pytest.fixture(scope="module")
def engine(docker, windows):
    """An engine with the agent's image and MySQL's, which Wine reaches on Docker's usual pipe."""
    software = SERVERS["mysql-8.4"].software
    docker.install(software, print, CancelToken())
    pid = docker.api.inspect_container(windows.container)["State"]["Pid"]
    with tempfile.TemporaryDirectory(prefix="engine-", dir="/var/tmp") as folder:
        engine = SecondEngine(Path(folder), docker.engine.info["Driver"])
        try:
            engine.start("docker-desktop", network_of=pid, port=PORT)
            for image in (BASE_IMAGE, AGENT.image, software.image):
                list(DockerEngine(engine.url).api.load_image(docker.api.get_image(image)))
            relay = subprocess.Popen(
                windows.command("/tests/pipe_relay.py", PORT), stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
            assert relay.stdout.readline().strip() == b"ready"
            yield engine
            relay.kill()
            relay.communicate()
        finally:
            engine.kill()


def text_and_numbers(report):
    """Return the report without its numbers, and the numbers, in whose last digits math libraries differ."""
    number = re.compile(rb"\d+(?:\.\d+)?(?:e-?\d+)?")
    return number.sub(b"0", report), [float(found) for found in number.findall(report)]


def test_the_window_shows_the_demo(windows):
    assert "Move from InnoDB to MyRocks zstd" in windows.python("/tests/show_demo.py")
    assert len({file.read_bytes() for file in windows.folder.glob("*.png")}) == 5


def test_every_report_is_the_same_as_on_linux(windows, workspace, tmp_path):
    shutil.copy(CHECKOUT / "resources/demo.workbench", windows.folder / "démo.workbench")
    elsewhere = ("--workspace", "reports")
    windows.workbench("import", "démo.workbench", *elsewhere)
    workbench("import", windows.folder / "démo.workbench")

    for suffix in FORMATS:
        windows.workbench("report", "1", "-o", f"résumé{suffix}", *elsewhere)
        workbench("report", "1", "-o", tmp_path / f"résumé{suffix}")
        written, expected = (
            (windows.folder / f"résumé{suffix}").read_bytes(),
            (tmp_path / f"résumé{suffix}").read_bytes(),
        )
        if suffix in (".pdf", ".xlsx"):  # these hold the time at which they were written
            assert len(written) == pytest.approx(len(expected), rel=0.01)
        else:
            text, numbers = text_and_numbers(expected)
            assert text_and_numbers(written) == (text, pytest.approx(numbers, rel=1e-3)), suffix


def test_a_chunked_dump_is_checked(windows):
    shutil.copytree(CHECKOUT / "tests/formats/store-3-bundle-1/chunked", windows.folder / "dump")
    windows.workbench("check-dump", "dump")
    next((windows.folder / "dump").glob("*.tsv")).unlink()
    assert "is missing" in windows.workbench("check-dump", "dump", status=1)


def test_the_doctor_tests_the_engine(windows, engine):
    diagnosis = windows.workbench("doctor")

    assert "It mounts a volume." in diagnosis
    assert "It lets one container read another's counters." in diagnosis


@pytest.mark.parametrize(
    "dataset", ["rows = 2000", r"files = ['données\awkward.sql']", "files = ['données/sales.csv']"]
)
def test_a_comparison_runs_and_its_bundle_opens_on_linux(windows, engine, workspace, tmp_path, dataset):
    (data := windows.folder / "données").mkdir(exist_ok=True)
    shutil.copy(DATA / "awkward.sql", data)
    (data / "sales.csv").write_bytes("id;städte\r\n1;Köln\r\n2;Łódź\r\n".encode("utf-8-sig"))
    (engine.var_tmp / "backups").mkdir(exist_ok=True)
    experiment = f"""name = "Größe ≤ 2"
        steps = ["load", "backup", "restore"]
        dataset.{dataset}
        variants = [{{backup = "chunked"}}, {{backup = "cold-copy", backup_disk = "/var/tmp/backups"}}]"""
    (windows.folder / "größe.toml").write_bytes(experiment.replace("\n", "\r\n").encode("utf-8-sig"))

    assert "Größe ≤ 2" in windows.workbench("run", "größe.toml")
    windows.workbench("export", "latest", "-o", "run.workbench")

    workbench("import", windows.folder / "run.workbench")
    workbench("report", "latest", "-o", tmp_path / "report.json")
    trials = json.loads((tmp_path / "report.json").read_text())["trials"]
    assert [(trial["status"], trial["steps"][-1]["verified"]) for trial in trials] == [("done", True)] * 2
    assert all(trial["steps"][0]["written_bytes"] > 0 for trial in trials)
    assert trials[1]["variant"]["backup_disk"] == "/var/tmp/backups"
    api = DockerEngine(engine.url).api
    assert (api.containers(all=True), list((engine.var_tmp / "backups").iterdir())) == ([], [])
    assert "nothing to remove" in windows.workbench("clean")
