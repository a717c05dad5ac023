"""The command `doctor`: print what this machine can run, and how to get the rest."""

import subprocess
import sys

from rich.text import Text

from workbench.cli.output import stdout
from workbench.cli.window import has_display
from workbench.databases.servers import SERVERS
from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.model.paths import Workspace
from workbench.model.units import format_count
from workbench.options.filesystems import FILESYSTEMS
from workbench.options.filesystems.disks import Disk, filesystem_warning, machine_disks
from workbench.runtimes import choose_runtime
from workbench.runtimes.base import Limits
from workbench.runtimes.scratch import Scratch

_WITHOUT_DOCKER = (
    "Until that changes, runs use the local runtime."
    if sys.platform == "linux"
    else "Until Docker runs, you can open bundles and write reports, but not measure."
)


def print_diagnosis(workspace: Workspace) -> None:
    for name in ("docker", "local"):
        _check_runtime(name, Disk.under(workspace.folder))
    _check_contexts()
    _check_window()
    _check_workspace(workspace)
    stdout.print("Disks", style="bold")
    for disk in machine_disks():
        stdout.print(f"      {disk.folder}: {disk}")


def _check_runtime(name: str, disk: Disk) -> None:
    stdout.print(f"Runtime {name}", style="bold")
    try:
        runtime = choose_runtime(name)
    except Failure as failure:
        _print_check(False, f"{failure} {_WITHOUT_DOCKER}")
        return
    if name == "local" and sys.platform != "linux":
        _print_check(False, "It needs Linux.")
        return
    _print_check(True, runtime.description)
    try:
        with stdout.status("Testing it, which first fetches Debian's base image if that is missing"):
            for passed in runtime.self_test(lambda line: None, CancelToken()):
                _print_check(True, passed)
    except Failure as failure:
        _print_check(False, str(failure))
        return
    if not runtime.shares_folder(disk.folder):
        _print_check(
            True, "It does not share the workspace, so trials use its own disk unless `disk` names another."
        )
    for server in SERVERS.values():
        if reason := runtime.why_not(server.software, Limits()):
            _print_check(False, reason)
        else:
            state = (
                "is installed" if runtime.is_installed(server.software) else "will be installed on first use"
            )
            _print_check(True, f"{server.title} {state}.")
    for filesystem in FILESYSTEMS.values():
        if privileges := filesystem.mount_plan(filesystem.defaults, disk, 0).volume.privileges:
            reason = runtime.why_not(next(iter(SERVERS.values())).software, Limits(), privileges)
            _print_check(not reason, f"{filesystem.title}: {reason or f'it can {privileges.purpose}.'}")


def _check_contexts() -> None:
    from workbench.runtimes.docker_engine import DockerEngine, contexts

    if others := [name for name in contexts() if name != "default"]:
        stdout.print("Docker contexts, which the axis `host` can name", style="bold")
    for name in others:
        try:
            _print_check(True, f"{name} is the machine {DockerEngine(name).info['Name']}.")
        except Failure as failure:
            _print_check(False, str(failure))


def _check_window() -> None:
    stdout.print("Window", style="bold")
    if not has_display():
        _print_check(False, "There is no display. Use `workbench run` and `workbench report`.")
        return
    # In a process of its own: Qt aborts where a library is missing.
    program = "from PySide6.QtWidgets import QApplication; QApplication()"
    result = subprocess.run(
        [sys.executable, "-P", "-c", program], capture_output=True, text=True, check=False
    )
    if result.returncode:
        _print_check(False, f"Qt cannot start. `./start` installs its libraries.\n{result.stderr.strip()}")
    else:
        _print_check(True, "Qt starts.")


def _check_workspace(workspace: Workspace) -> None:
    stdout.print("Workspace", style="bold")
    disk = Disk.under(workspace.folder)
    _print_check(True, f"{workspace.folder}: {disk}.")
    if disk.is_in_memory:
        _print_check(
            False,
            "It is in memory, so it cannot be measured. Set `disk`, or move the workspace with --workspace.",
        )
    if warning := filesystem_warning(disk.filesystem, disk.options):
        _print_check(False, warning)
    if folders := Scratch.all_recorded():
        _print_check(
            False,
            f"Found {format_count(len(folders), 'scratch folder')} in use or left over. "
            "`workbench clean` removes what is left over.",
        )


def _print_check(passed: bool, text: str) -> None:
    stdout.print(Text.assemble(("  yes ", "green") if passed else ("  no  ", "yellow"), text))
