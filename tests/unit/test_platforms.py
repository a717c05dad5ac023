"""What differs between the systems on which the app runs: start scripts, desktops, sleep and paths."""

import os
import runpy
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from support import CHECKOUT, unavailable, wait_until, workbench
from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput, Failure
from workbench.runner.execution import exclusive_session
from workbench.runtimes import installer
from workbench.runtimes.base import Software

IMPORT_ALL = """
import importlib, os, pkgutil, signal, sys
import PySide6.QtWidgets, docker, filelock, multiprocessing.connection, psutil, pyqtgraph, typer
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
del signal.SIGHUP, signal.SIGKILL, signal.SIGQUIT, signal.SIGSTOP
del os.getuid, os.killpg, os.statvfs, os.O_DIRECT
for package in map(importlib.import_module, ["workbench", "workbench_ui"]):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.startswith(("workbench.agent.", "workbench.__main__")):
            importlib.import_module(module.name)
"""


def test_the_apps_side_loads_without_what_windows_lacks():
    ended = subprocess.run([sys.executable, "-c", IMPORT_ALL], capture_output=True, text=True)

    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("path", [r"C:\Users\me\shop.sql", r"dumps\test.sql"])
def test_a_windows_path_in_double_quotes_is_explained(plan, path):
    with pytest.raises(BadInput, match="Put a Windows path in single quotes"):
        plan(f'dataset.files = ["{path}"]')


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Return a function that puts a shell script on the PATH, before all other programs."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")

    def add(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add


def test_the_machine_is_kept_awake_until_the_run_ends(programs, tmp_path):
    log = tmp_path / "inhibitor.log"
    programs("systemd-inhibit", f'echo "$1" > {log}; shift 3; "$@"; echo released >> {log}')

    with exclusive_session([], lambda event: None, CancelToken()):
        wait_until(lambda: log.exists() and log.read_text())
        assert log.read_text() == "--what=idle:sleep\n"
    assert log.read_text().endswith("released\n")


def test_a_failed_installation_quotes_the_end_of_its_log():
    class Failing:
        def __reduce__(self):  # unpickled in the helper, it prints and fails
            return exec, ("print(*range(1, 101), sep='\\n'); raise SystemExit('It broke.')",)

    with pytest.raises(Failure) as failure:
        installer.install(
            partial(print, Failing()), Software("a/b:1", None), lambda line: None, CancelToken()
        )

    first, *tail = str(failure.value).splitlines()
    log = Path(first.partition("Its log is ")[2].removesuffix(", and ends with:"))
    assert (len(tail), tail[-2]) == (12, "100")
    assert log.read_text().splitlines()[:100] == [str(number) for number in range(1, 101)]


def start_with(pythons, programs, tmp_path):
    """Run ./start in a new checkout. Each Python has the given version, and only reports a new venv."""
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "scripts")
    for name in ("start", "pyproject.toml", "constraints.txt"):
        shutil.copy(CHECKOUT / name, tmp_path)
    for name in ("python3", "python3.14", "python3.13", "python3.12", "python3.11"):
        pretend = f"sys.version_info = {pythons.get(name)}; runpy.run_path('$1', run_name='__main__')"
        check = f'exec {sys.executable} -c "import runpy, sys; {pretend}"'
        script = f'case $1 in -c) ;; -m) echo "venv of {name}"; exit 1;; *) {check};; esac'
        programs(name, script if name in pythons else "exit 127")
    return subprocess.run([tmp_path / "start", "--version"], capture_output=True, text=True).stderr


def test_start_passes_over_a_python_that_is_too_new(programs, tmp_path):
    assert (
        start_with({"python3": (3, 15), "python3.13": (3, 13)}, programs, tmp_path) == "venv of python3.13\n"
    )


@pytest.mark.parametrize("pythons", [{}, {"python3": (3, 9)}, {"python3": (3, 15)}])
def test_start_says_which_python_it_needs(programs, tmp_path, pythons):
    message = start_with(pythons, programs, tmp_path)

    assert message.startswith("Storage Workbench needs Python 3.11 to 3.14")
    assert "uv python install" in message


@pytest.mark.parametrize(
    ("system", "processor", "version", "missing"),
    [
        ("linux", "x86_64", "2.34", ""),
        ("linux", "x86_64", "2.31", "glibc 2.34"),
        ("linux", "aarch64", "2.36", "glibc 2.39"),
        ("linux", "armv7l", "2.41", "an x86-64 or"),
        ("darwin", "arm64", "13.6", "macOS 14"),
        ("darwin", "x86_64", "14.0", ""),
    ],
)
def test_a_system_without_wheels_is_named(monkeypatch, system, processor, version, missing):
    check = runpy.run_path(str(CHECKOUT / "scripts/check_python.py"))["missing_from_system"]
    monkeypatch.setattr("platform.machine", lambda: processor)
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc", version))
    monkeypatch.setattr("platform.mac_ver", lambda: (version,))
    monkeypatch.setattr("sys.platform", system)

    assert check().startswith(missing) if missing else not check()


def test_the_desktop_knows_the_app_and_its_bundles_until_they_are_removed(tmp_path):
    if not all(map(shutil.which, ("desktop-file-validate", "update-mime-database"))):
        unavailable("This needs desktop-file-utils and shared-mime-info.")
    home = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    entry = tmp_path / "applications/storage-workbench.desktop"

    assert workbench("desktop-entry", env=home).returncode == 0

    subprocess.run(["desktop-file-validate", entry], check=True)
    assert f'Exec="{sys.executable}" ' in entry.read_text()
    assert "application/x-storage-workbench-bundle:*.workbench" in (tmp_path / "mime/globs").read_text()
    assert "bundle=storage-workbench.desktop" in (tmp_path / "applications/mimeinfo.cache").read_text()
    assert workbench("desktop-entry", "--remove", env=home).returncode == 0
    assert (entry.exists(), "workbench" in (tmp_path / "mime/globs").read_text()) == (False, False)
