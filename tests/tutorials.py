"""Runs the commands of a tutorial as its reader would."""

import os
import re
import shlex
import subprocess

from support import CHECKOUT, WORKBENCH


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def terminal_in(folder):
    """Make the folder look like the checkout. Return a function that runs a command there for its output."""
    (folder / "docs").symlink_to(CHECKOUT / "docs")
    (folder / "start").write_text(f'#!/bin/sh\nexec {shlex.join(WORKBENCH)} "$@"\n')  # it installs nothing
    (folder / "start").chmod(0o755)

    def output_of(command):
        environment = os.environ | {"COLUMNS": "200"}
        done = subprocess.run(
            command, shell=True, cwd=folder, env=environment, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout

    return output_of
