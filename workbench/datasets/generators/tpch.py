"""Rows from tpchgen-cli. They follow from the scale alone, so there is no seed."""

import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_LINES_AT_SCALE_ONE = 6_000_000
_LEAST_SCALE = 0.0001  # below it, there is not one supplier
_TABLES = ("lineitem", "orders", "part", "customer")


def generate(rows: int, seed: int) -> Iterator[tuple[str, bytes]]:
    program = Path(sysconfig.get_path("scripts"), "tpchgen-cli")
    scale = max(rows / _LINES_AT_SCALE_ONE, _LEAST_SCALE)
    for table in _TABLES:
        command = [
            str(program),
            "tbl",
            "--stdout",
            "--quiet",
            f"--scale-factor={scale:.7f}",
            f"--tables={table}",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout
            while lines := process.stdout.read(1 << 24) + process.stdout.readline():
                yield table, lines.replace(b"|\n", b"\n").replace(b"|", b"\t")
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
