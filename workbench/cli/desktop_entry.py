"""The command `desktop-entry`: put the app into a Linux desktop's menu, and let it open bundles."""

import re
import shutil
import subprocess
import sys
from typing import Annotated

import platformdirs
import typer

from workbench.cli.arguments import app
from workbench.cli.output import print_written, stdout
from workbench.model.errors import BadInput
from workbench.model.paths import APP, RESOURCES, write_user_file
from workbench.results.bundle import SUFFIX
from workbench.runtimes.helper_process import python_command

_MEDIA_TYPE = f"application/x-{APP}-bundle"
_ENTRY = f"""\
[Desktop Entry]
Type=Application
Name=Storage Workbench
Comment=Compare database compression and backup strategies
Exec={{command}} %f
Icon={APP}
Categories=Development;Database;
MimeType={_MEDIA_TYPE};
StartupWMClass=Storage Workbench
"""
_FILE_TYPE = f"""\
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{_MEDIA_TYPE}">
    <comment>Storage Workbench bundle</comment>
    <sub-class-of type="application/zip"/>
    <icon name="{APP}"/>
    <glob pattern="*{SUFFIX}"/>
  </mime-type>
</mime-info>
"""


@app.command()
def desktop_entry(
    remove: Annotated[bool, typer.Option("--remove", help="Remove the entry and the file type.")] = False,
) -> None:
    """Add the app to your Linux desktop's menu, and let a double click open a bundle."""
    if sys.platform != "linux":
        raise BadInput("Desktop entries exist only on Linux.")
    data, command = platformdirs.user_data_path(), " ".join(map(_quoted, python_command("workbench_ui")))
    files = {
        data / "applications" / f"{APP}.desktop": _ENTRY.format(command=command).encode(),
        data / "mime/packages" / f"{APP}.xml": _FILE_TYPE.encode(),
        data / "icons/hicolor/scalable/apps" / f"{APP}.svg": (RESOURCES / "icon.svg").read_bytes(),
    }
    if remove and not any(file.exists() for file in files):
        stdout.print("There was nothing to remove.")
    for file, content in files.items():
        if not remove:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_user_file(file, content)
            print_written(file)
        elif file.exists():
            file.unlink()
            stdout.print(f"Removed {file}")
    for program, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if not shutil.which(program):
            stdout.print(f"The program {program} is missing, so the desktop may not know about bundles.")
        elif (data / folder).is_dir():
            subprocess.run([program, data / folder], capture_output=True, check=False)


def _quoted(argument: str) -> str:
    """Return an argument of the key Exec, whose value is unescaped once as a string and once as a command."""
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"{}"'.format(escaped.replace("\\", "\\\\").replace("%", "%%"))
