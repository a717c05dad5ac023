"""The keys of the step `replica`."""

from dataclasses import dataclass, replace

from workbench.model.variant import Axis, Variant, one_of, whole_number
from workbench.options.storage import STORAGES
from workbench.options.storage.barracuda import Barracuda
from workbench.options.storage.base import CODEC
from workbench.steps.options import option, switch
from workbench.steps.support.replicated_writes import (
    WriteOptions,
)

_STORAGES = [name for name, one in STORAGES.items() if one.family == "mysql" and one.has_transactions]
_STORAGE = Axis(
    "storage",
    "Replica's storage",
    "The storage to which the replica's tables are converted before it follows. The default is the source's.",
    one_of(_STORAGES),
    label="{} replica",
    titles={name: STORAGES[name].title for name in _STORAGES},
)
_APPLY_THREADS = Axis(
    "apply_threads",
    "Apply threads",
    "The threads with which the replica applies the log. The default is the server's own.",
    whole_number(1, 256),
    label="apply threads {}",
)
_SECONDS = Axis(
    "seconds",
    "Duration",
    "How long each write rate is held.",
    whole_number(1, 86_400),
    default=10,
    label="for {} s",
)
_FIND_RATE = switch(
    "find_rate",
    "Highest rate",
    "Also find the replica's apply rate, and the highest write rate that it sustains.",
    "one rate",
    "highest rate",
    default=True,
)
STORAGE_KEYS = ("codec", "key_block_size")


@dataclass(frozen=True)
class ReplicaOptions(WriteOptions):
    """The keys of `[step.replica]`."""

    seconds: int = option(_SECONDS)
    find_rate: bool = option(_FIND_RATE)
    apply_threads: int | None = option(_APPLY_THREADS)
    storage: str | None = option(_STORAGE)
    codec: str | None = option(
        replace(CODEC, help="The codec of the replica's storage.", default=None, label="replica codec {}")
    )
    key_block_size: str | None = option(
        replace(
            next(axis for axis in Barracuda.axes if axis.name == "key_block_size"),
            help="The key block size of a Barracuda replica.",
            default=None,
            label="replica blocks {}",
        )
    )

    def converted(self, source: Variant) -> Variant | None:
        """Return the axes of the replica's own storage, or None if it has the source's."""
        given = {key: value for key in STORAGE_KEYS if (value := self.get(key))}
        if not (self.storage or given):
            return None
        storage = STORAGES[self.storage or str(source["storage"])]
        kept: Variant = {
            key: source[key]
            for key in ("page_size", "encrypted")
            if key in source.keys() & storage.defaults.keys()
        }
        return {"storage": storage.name, **storage.defaults, **kept, **given}
