"""Run a small experiment in the window, and save what it showed as the README's animated picture.

xvfb-run -s "-screen 0 1366x768x24" .venv/bin/python scripts/record_animation.py
"""

import tempfile
from pathlib import Path

from PIL import Image
from PIL.ImageQt import fromqpixmap
from PySide6.QtWidgets import QApplication
from window_driver import wait

from workbench.model.paths import Workspace
from workbench_ui import theme
from workbench_ui.window import Window

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "live-run.gif"
SECONDS_APART, FRAME_MS, LAST_FRAME_MS = 0.5, 110, 3500
EXPERIMENT = """name = "Which storage is smallest?"
steps = ["load", "app"]
dataset = {builtin = "saas", rows = 200_000}
step.app = {kind = "read-write", seconds = 7, warm_seconds = 0}

[matrix]
server = "mariadb-11.8"
threads = 2
storage = ["innodb", "page-compressed", "myrocks"]
"""


def frames_of(window):
    """Yield a picture for each moment at which a step was being sampled, and one of the end."""
    while not window.design.runtime:
        wait(0.1)
    window.design.editor.accept(EXPERIMENT, Path("animation.toml").absolute())
    wait(2)
    window.design.matrix.run_button.click()
    page, shown = window.run_page, None
    while window.task.busy:
        wait(SECONDS_APART)
        counts = [len(samples) for samples in page.state.samples.values()]
        if any(counts) and counts != shown:
            shown = counts
            yield fromqpixmap(window.grab()).convert("RGB")
    wait(1)
    yield fromqpixmap(window.grab()).convert("RGB")


def main():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        window = Window(Workspace(Path(folder)))
        theme.apply(theme.LIGHT)
        window.show()
        frames = list(frames_of(window))
        window.close()
    # With one palette and no dithering, a frame stores only what has changed.
    palette = frames[-2].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MS] * len(others) + [LAST_FRAME_MS]
    first.save(PICTURE, save_all=True, append_images=others, duration=durations, loop=0)
    print(f"Wrote {len(frames)} frames to {PICTURE}.")


if __name__ == "__main__":
    app = QApplication()
    main()
