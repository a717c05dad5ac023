"""Makes a short label for each variant from the axes that vary within its experiment."""

from collections import Counter
from pathlib import PurePath
from textwrap import shorten

from workbench.databases.servers.settings import format_setting
from workbench.experiment.axes import AXES, BACKUP_AXES, FILESYSTEM_AXES, SHARED_AXES, STORAGE_AXES
from workbench.model.variant import RESTORE_SETTINGS, SETTINGS, STEP, TABLE, Variant, without_tables
from workbench.options.backups import STRATEGIES
from workbench.options.backups.axes import OF_CHAINS, OF_REPOSITORIES
from workbench.options.storage.by_table import storage_title, tables_by_storage
from workbench.steps import step_keys

_MAX_VALUE_LENGTH, _MAX_NAMED_TABLES = 60, 2


def label_all(variants: list[Variant]) -> list[str]:
    """Return a distinct label for each variant.

    Variants that share the user's own `label` get a suffix of the axes that vary among them. Labels that are
    still equal are numbered.
    """
    labels: dict[int, str] = {}
    for user_label in dict.fromkeys(variant.get("label") for variant in variants):
        positions = [
            position for position, variant in enumerate(variants) if variant.get("label") == user_label
        ]
        if not user_label:
            derived = _labels_from_axes(variants)
            labels |= {position: derived[position] for position in positions}
        elif len(positions) == 1:
            labels[positions[0]] = str(user_label)
        else:
            suffixes = _labels_from_axes([variants[position] for position in positions])
            for position, suffix in zip(positions, suffixes, strict=True):
                labels[position] = f"{user_label} · {suffix}"
    counts = Counter(labels.values())
    seen = Counter[str]()
    distinct = []
    for _, label in sorted(labels.items()):
        numbered = label
        while counts[label] > 1 and numbered in counts:
            seen[label] += 1
            numbered = f"{label} ({seen[label]})"
        distinct.append(numbered)
    return distinct


def strategy_label(variant: Variant) -> str:
    """Return a label that names only the variant's backup strategy, its codec and its repository."""
    named = {"backup", "backup_codec", *(axis.name for axis in (*OF_CHAINS, *OF_REPOSITORIES))}
    return _label(variant, named, short_folders=True)


def _labels_from_axes(variants: list[Variant]) -> list[str]:
    """Return a label for each variant that names the axes that vary among these variants."""
    names = dict.fromkeys(name for variant in variants for name in variant)
    varying = {name for name in names if _varies(name, variants)}
    folders = {
        str(variant[name])
        for variant in variants
        for name in ("disk", "slog", "backup_disk")
        if name in variant
    }
    short_folders = len({PurePath(folder).name for folder in folders} - {""}) == len(folders)
    # If nearly all of many variants run on one server, only the exceptions name their server.
    [(main_server, count)] = Counter(variant["server"] for variant in variants).most_common(1)
    omitted = {"server"} if count >= 0.75 * len(variants) > 6 else set()
    return [
        _label(variant, varying - omitted if variant["server"] == main_server else varying, short_folders)
        for variant in variants
    ]


def _varies(name: str, variants: list[Variant]) -> bool:
    """Return whether the axis has different values among the variants.

    If an axis's label has a noun, such as "16k pages", a variant that lacks the axis counts as having its
    default. Otherwise the default would be named only because another option has no such axis.
    """
    axis = AXES.get(name)
    value_if_absent = axis.default if axis and axis.label != "{}" else None
    return len({repr(variant.get(name, value_if_absent)) for variant in variants}) > 1


def _label(variant: Variant, varying: set[str], short_folders: bool) -> str:
    """Join the variant's varying axes in the order server, storage, filesystem, backup, and the rest."""

    strategy = STRATEGIES.get(str(variant.get("backup")))

    def axis_text(name: str) -> str:
        """Return the part of the label for one axis."""
        value = variant[name]
        if name == "backup" and strategy:
            return strategy.title_in(variant)
        if name.startswith(RESTORE_SETTINGS):
            return f"restore with {name.removeprefix(RESTORE_SETTINGS)}={format_setting(value)}"
        if name.startswith(SETTINGS):
            return f"{name.removeprefix(SETTINGS)}={format_setting(value)}"
        if name.startswith(STEP):
            _, step, key = name.split(".")
            is_shared = sum(other.startswith(STEP) and other.endswith(f".{key}") for other in varying) > 1
            axis = step_keys()[key]
            text = axis.label.format(shorten(axis.show(value), _MAX_VALUE_LENGTH, placeholder="…"))
            return f"{step} {text}" if is_shared else text
        if AXES[name].is_file:
            return PurePath(str(value)).name
        if AXES[name].folder_label and isinstance(value, str):
            return AXES[name].folder_label.format(PurePath(value).name if short_folders else value)
        return AXES[name].label.format(shorten(AXES[name].show(value), _MAX_VALUE_LENGTH, placeholder="…"))

    def option_parts(kind: str, own_axes: list[str]) -> list[str]:
        """Return the parts of the label for a storage, filesystem or backup strategy and its own axes."""
        # A value that needs no noun joins the option's name: "Barracuda 8k", then "32k pages".
        without_noun = [name for name in own_axes if AXES[name].label == "{}" and not AXES[name].quiet]
        return [
            " ".join(map(axis_text, [kind, *without_noun])),
            *(axis_text(name) for name in own_axes if name not in without_noun),
        ]

    omitted = {name for name, axis in AXES.items() if axis.quiet and variant.get(name) == axis.default}
    shown = [name for name in without_tables(variant) if name in varying - omitted]
    has_version = bool(strategy and strategy.title_in(variant) != strategy.title)
    if has_version and "backup_image" in shown:
        shown.remove("backup_image")  # the strategy's title names the image's version
    storage_axes, filesystem_axes, backup_axes = (
        [name for name in shown if name in own_axes]
        for own_axes in (STORAGE_AXES, FILESYSTEM_AXES, BACKUP_AXES)
    )
    server = [axis_text(name) for name in ("image", "server") if name in shown][:1]
    rest = option_parts("filesystem", filesystem_axes) if "filesystem" in shown or filesystem_axes else []
    names_strategy = has_version or ("backup" in variant and bool(varying & {"backup", *BACKUP_AXES}))
    if names_strategy:
        rest += option_parts("backup", backup_axes)
    rest += [axis_text(name) for name in shown if name in (*SHARED_AXES, "backup_disk") or "." in name]
    needs_subject = not (server or rest) or (bool(omitted & varying) and not names_strategy)
    names_storage = "storage" in shown or bool(storage_axes) or needs_subject
    storage = option_parts("storage", storage_axes) if names_storage else []
    tables = _table_parts(variant) if any(name.startswith(TABLE) for name in varying) else []
    return " · ".join([*server, *storage, *tables, *rest])


def _table_parts(variant: Variant) -> list[str]:
    """Return a part of the label for each storage that single tables have, like "Barracuda 8k for logs"."""
    return [
        f"{storage_title(axes)} for "
        + (" and ".join(titles) if len(titles) <= _MAX_NAMED_TABLES else f"{len(titles):,} tables")
        for axes, titles in tables_by_storage(variant)
    ]
