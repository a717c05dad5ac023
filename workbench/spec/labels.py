"""Short names for variants, made of the axes that vary."""

from pathlib import PurePath

from workbench.servers.settings import spell
from workbench.spec.axes import AXES, SHARED_AXES, STORAGE_AXES
from workbench.variant import SETTINGS, Variant


def label_all(variants: list[Variant]) -> list[str]:
    names = dict.fromkeys(name for variant in variants for name in variant)
    varying = [name for name in names if len({repr(variant.get(name)) for variant in variants}) > 1]
    disks = {str(variant["disk"]) for variant in variants if "disk" in variant}
    short_disks = len({PurePath(disk).name for disk in disks} - {""}) == len(disks)
    return [_label(variant, varying, short_disks) for variant in variants]


def _label(variant: Variant, varying: list[str], short_disks: bool) -> str:
    def words(name: str) -> str:
        if name.startswith(SETTINGS):
            return f"{name.removeprefix(SETTINGS)}={spell(variant[name])}"
        if name == "disk" and short_disks:
            return PurePath(str(variant[name])).name
        return AXES[name].label.format(AXES[name].show(variant[name]))

    shown = [name for name in variant if name in varying]
    of_storage = [name for name in shown if name in STORAGE_AXES]
    others = [name for name in shown if name in SHARED_AXES or name.startswith(SETTINGS)]
    parts = [words("server")] if "server" in shown else []
    if "storage" in shown or of_storage or not (parts or others):
        # A value that needs no noun joins the storage's name: "Barracuda 8k", then "32k pages".
        bare = [name for name in of_storage if AXES[name].label == "{}"]
        parts.append(" ".join(map(words, ["storage", *bare])))
        parts += [words(name) for name in of_storage if name not in bare]
    return " · ".join([*parts, *map(words, others)])
