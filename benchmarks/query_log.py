"""Measure the time and memory that turning a large log into a mix takes, beside merely reading its lines.

    .venv/bin/python benchmarks/query_log.py EXPERIMENT [GIGABYTES]

The experiment must have a step with a `log` that is not compressed. That log is repeated up to the size,
with other digits in its values each time, so that no statement is seen twice.
"""

import random
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context
from pathlib import Path

import workbench
from workbench.datasets.query_logs.summary import summarise_file
from workbench.model.cancel import CancelToken
from workbench.runner import prepare_dataset
from workbench.steps.mix.from_log import mix_of

VALUE = re.compile(rb"(?<=[=('])\d+")


def write_large_log(log, target, size_bytes):
    text = log.read_bytes()
    parts, values = VALUE.split(text), VALUE.findall(text)
    with target.open("wb") as output:
        while output.tell() < size_bytes:
            digits = bytes.maketrans(b"123456789", bytes(random.sample(b"123456789", 9)))
            changed = b" ".join(values).translate(digits).split()
            output.write(b"".join(part + value for part, value in zip(parts, [*changed, b""], strict=True)))


def derive(file, dataset):
    """Return the seconds, the peak memory in MB, and the mix."""
    began = time.monotonic()
    with redirect_stdout(None):
        summary = summarise_file(file)
    mix = mix_of(summary, dataset, summary.family)
    peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return time.monotonic() - began, peak_kib * 1024 / 1e6, mix


def main(name, gigabytes="1"):
    plan = workbench.plan(workbench.load_experiment(name))
    dataset = prepare_dataset(plan, plan.runtime, lambda event: None, CancelToken())
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        write_large_log(
            Path(plan.experiment.logs[0]), file := Path(folder, "large.log"), float(gigabytes) * 1e9
        )
        began = time.monotonic()
        with file.open("rb") as lines:
            line_count = sum(1 for _ in lines)
        reading_seconds = time.monotonic() - began
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, megabytes, mix = process.submit(derive, file, dataset).result()
    print(f"{line_count:,} lines: {seconds:.1f} s and {megabytes:.0f} MB.")
    print(f"That is {seconds / reading_seconds:.0f} times as long as counting the lines in Python.")
    print(*mix.description, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
