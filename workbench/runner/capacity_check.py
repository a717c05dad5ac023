"""Check before the trials that each disk can be measured, and that its space and the memory suffice."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

from workbench.agent.watchdogs import spare_bytes
from workbench.experiment.planned_variant import PlannedVariant
from workbench.experiment.resource_needs import Shortage, count_that_fit, find_shortages
from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.options.filesystems.disks import Disk
from workbench.runtimes.base import AGENT, Runtime, disk_title


class CapacityCheck:
    """Compares what variants need with what one runtime has. It examines each disk only once."""

    def __init__(self, runtime: Runtime, data_bytes: int, cancel: CancelToken) -> None:
        self._runtime, self._data_bytes, self._cancel = runtime, data_bytes, cancel
        self._capacity_of = cache(self._measure_capacity)

    def shortages(self, planned: PlannedVariant) -> list[Shortage]:
        """Return what the variant lacks. A disk that cannot be used at all is a certain shortage."""
        try:
            disk, free_bytes, memory_bytes = self._capacity_of(planned.disk)
        except (Failure, OSError) as failure:
            return [Shortage(str(failure), is_certain=True)]
        if disk.why_not_usable:
            return [Shortage(f"{disk_title(disk.folder)} {disk.why_not_usable}", is_certain=True)]
        return find_shortages(planned, free_bytes, memory_bytes, self._data_bytes)

    def most_at_once(self, planned: PlannedVariant) -> int:
        """Return how many servers like the variant's fit in the disk's space and the memory, at least 1."""
        with suppress(Failure, OSError):  # `shortages` reports these
            _, free_bytes, memory_bytes = self._capacity_of(planned.disk)
            return max(count_that_fit(planned, free_bytes, memory_bytes, self._data_bytes), 1)
        return 1

    def _measure_capacity(self, disk: Disk) -> tuple[Disk, int, int]:
        """Return the disk as the server will see it, its usable free bytes, and the available memory."""
        if disk.is_local:
            return disk, spare_bytes(disk.folder), self._runtime.memory_bytes()
        with self._runtime.sandbox(AGENT, disk.folder, self._cancel) as sandbox:
            service, folder = sandbox.agent.service, str(sandbox.folder)
            mount = service.describe_mount(folder)
            disk = replace(
                disk, filesystem=mount["filesystem"], device=mount["device"], options=mount["options"]
            )
            return disk, service.spare_bytes(folder), service.available_memory_bytes()
