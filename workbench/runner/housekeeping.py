"""Remove what a killed run left behind and, on request, what is cached. Results are never touched."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from shlex import quote

from workbench.cancel import Cancel
from workbench.datasets.source import UNFINISHED
from workbench.errors import Failure
from workbench.paths import Workspace
from workbench.runner.turn import our_turn
from workbench.runtimes import conda
from workbench.runtimes.images import Images
from workbench.runtimes.scratch import Scratch


def clean(workspace: Workspace, caches: bool = False) -> Iterator[str]:
    """Yields each thing as it is removed."""

    def refuse() -> None:
        raise Failure("A run is going on. Clean once it has ended.")

    with our_turn(Cancel(), refuse):  # with no run alive, whatever is ours is left over
        images = None
        with suppress(Failure):
            images = Images.connect()
        if images:
            yield from images.remove_leftovers()
        for scratch in Scratch.outstanding():
            existed = scratch.path.exists()
            scratch.sweep()
            if scratch.path.exists():
                raise Failure(f"{scratch.path} cannot be removed. Check its permissions.")
            if scratch.dataset_remains():
                raise Failure(
                    f"A dataset is left. Remove it with: sudo zfs destroy -r {quote(str(scratch.dataset))}"
                )
            if existed:
                yield f"scratch folder {scratch.path}"
        folders = list(workspace.datasets.glob(f"{UNFINISHED}*"))
        for folder in [*folders, workspace.datasets, conda.cache_folder()] if caches else folders:
            if folder.exists():
                shutil.rmtree(folder)
                yield f"folder {folder}"
        if images and caches:
            yield from images.remove_all()
