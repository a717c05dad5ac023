"""Short names for variants, made of the axes that vary."""

from collections import Counter
from pathlib import PurePath

from workbench.servers.settings import spell
from workbench.spec.axes import AXES, FILESYSTEM_AXES, SHARED_AXES, STORAGE_AXES
from workbench.variant import SETTINGS, Variant


def label_all(variants: list[Variant]) -> list[str]:
    names = dict.fromkeys(name for variant in variants for name in variant)
    varying = {name for name in names if _varies(name, variants)}
    folders = {str(variant[name]) for variant in variants for name in ("disk", "slog") if name in variant}
    short_folders = len({PurePath(folder).name for folder in folders} - {""}) == len(folders)
    # Where nearly all run on one server, only the exceptions are worth naming.
    [(usual, count)] = Counter(variant["server"] for variant in variants).most_common(1)
    unsaid = {"server"} if count >= 0.75 * len(variants) > 6 else set()
    return [
        _label(one, varying - unsaid if one["server"] == usual else varying, short_folders)
        for one in variants
    ]


def _varies(name: str, variants: list[Variant]) -> bool:
    """That another option lacks an axis is no reason to name that axis's default, if it has a plain one."""
    axis = AXES.get(name)
    absent = axis.default if axis and axis.label != "{}" else None
    return len({repr(variant.get(name, absent)) for variant in variants}) > 1


def _label(variant: Variant, varying: set[str], short_folders: bool) -> str:
    def words(name: str) -> str:
        value = variant[name]
        if name.startswith(SETTINGS):
            return f"{name.removeprefix(SETTINGS)}={spell(value)}"
        if AXES[name].folder_label and isinstance(value, str):
            return AXES[name].folder_label.format(PurePath(value).name if short_folders else value)
        return AXES[name].label.format(AXES[name].show(value))

    def option(kind: str, own: list[str]) -> list[str]:
        # A value that needs no noun joins the option's name: "Barracuda 8k", then "32k pages".
        bare = [name for name in own if AXES[name].label == "{}" and not AXES[name].quiet]
        return [" ".join(map(words, [kind, *bare])), *(words(name) for name in own if name not in bare)]

    unsaid = {name for name, axis in AXES.items() if axis.quiet and variant.get(name) == axis.default}
    shown = [name for name in variant if name in varying - unsaid]
    of_storage, of_filesystem = (
        [name for name in shown if name in own] for own in (STORAGE_AXES, FILESYSTEM_AXES)
    )
    server = [words(name) for name in ("image", "server") if name in shown][:1]
    rest = option("filesystem", of_filesystem) if "filesystem" in shown or of_filesystem else []
    rest += [words(name) for name in shown if name in SHARED_AXES or name.startswith(SETTINGS)]
    names_storage = "storage" in shown or of_storage or not (server or rest) or unsaid & varying
    return " · ".join([*server, *(option("storage", of_storage) if names_storage else ()), *rest])
