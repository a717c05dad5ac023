"""The product works where the checkout is not."""

import json
import os
import runpy
import shutil
import subprocess
import sys

import pytest

from support import CHECKOUT

UV = (sys.executable, "-m", "uv")


def call(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, timeout=1200, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.fixture
def install(tmp_path, workspace):
    def install(requirement):
        call(sys.executable, "-m", "venv", tmp_path / "venv")
        # Python compiles the few modules that it imports, which is much quicker than compiling them all.
        options = ("--no-compile", "--constraint", CHECKOUT / "constraints.txt")
        call(tmp_path / "venv/bin/pip", "install", *options, requirement)
        return tmp_path / "venv/bin/workbench"

    yield install
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)


def test_from_a_wheel_with_no_display_quick_runs_and_writes_its_report(install, docker, tmp_path):
    call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, CHECKOUT)
    command = install(next(tmp_path.glob("*.whl")))
    headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}

    call(command, cwd=tmp_path, env=headless)

    assert "Page-compressed zlib" in (tmp_path / "run-1-report.html").read_text()
    assert "fdatasync" in (tmp_path / "run-1-report.html").read_text()
    call(command, "report", "latest", "-o", "report.pdf", cwd=tmp_path)
    assert b"MicroHeiMono" in (tmp_path / "report.pdf").read_bytes()
    call(command, "report", "latest", "-o", "report.json", cwd=tmp_path)
    trials = json.loads((tmp_path / "report.json").read_text())["trials"]
    assert {(trial["status"], trial["runtime"]) for trial in trials} == {("done", "docker")}
    assert len({trial["label"] for trial in trials}) == 4
    for trial in trials:
        assert trial["steps"][0]["data_bytes"] > int(trial["variables"]["innodb_buffer_pool_size"])


def test_from_a_git_url_it_has_its_presets_and_runs_locally(install, local, write, tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    command = install(f"git+{CHECKOUT.as_uri()}")

    assert "Barracuda 8k" in call(command, "plan", "quick", cwd=tmp_path)
    small = write('steps = ["load"]\ndataset.rows = 1000')
    call(command, "run", small, "--runtime", "local", "-o", "report.json", cwd=tmp_path)

    trials = json.loads((tmp_path / "report.json").read_text())["trials"]
    assert [(trial["status"], trial["runtime"]) for trial in trials] == [("done", "local")]


def test_uv_installs_it_as_a_tool(workspace, tmp_path):
    folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    options = ("--python", sys.executable, "--constraints", CHECKOUT / "constraints.txt")

    call(*UV, "tool", "install", *options, CHECKOUT, env=os.environ | folders)

    assert "Barracuda 8k" in call(tmp_path / "bin/workbench", "plan", "quick", cwd=tmp_path)
    shutil.rmtree(tmp_path / "tools")


@pytest.mark.parametrize(
    "system", ["x86_64-linux", "aarch64-linux", "x86_64-macos", "aarch64-macos", "windows"]
)
def test_every_pin_has_a_wheel_wherever_start_accepts_a_python(system):
    accepted = runpy.run_path(str(CHECKOUT / "scripts/check_python.py"))
    processor, _, name = system.partition("-")
    glibc = accepted["GLIBC"].get(processor, "").replace(".", "_")
    platform = {"linux": f"{processor}-manylinux_{glibc}", "macos": f"{processor}-apple-darwin"}.get(
        name, system
    )

    for version in (accepted["OLDEST"], accepted["NEWEST"]):
        pins = call(
            *(
                *UV,
                "pip",
                "compile",
                CHECKOUT / "pyproject.toml",
                "--constraints",
                CHECKOUT / "constraints.txt",
            ),
            *("--only-binary=:all:", "--no-binary=font-roboto"),  # which is only fonts, and compiles nothing
            *(f"--python-platform={platform}", "--python-version={}.{}".format(*version)),
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{accepted['MACOS']}.0"},
        )
        assert "pyside6-essentials==" in pins
