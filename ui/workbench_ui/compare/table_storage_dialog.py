"""The dialog in which the user gives each table one of a run's storages."""

from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from workbench.model.units import format_bytes
from workbench.model.variant import Variant, table_axes
from workbench.options.storage.by_table import storage_axes, storage_title, with_tables
from workbench.results.projection.table_sizes import tables_of_variant
from workbench.results.search.evidence import platform_of
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.significance import format_change
from workbench.results.statistics.variant_results import VariantResult
from workbench_ui.widgets.basics import STRETCH, Button, as_widget, column, label, row, scroll_area
from workbench_ui.widgets.dropdown import Dropdown

_MAX_TABLES = 100


def combinable_variants(comparison: Comparison) -> list[VariantResult]:
    """Return the baseline, and the variants that differ from it only in the storage of all their tables."""
    baseline = comparison.baseline
    return [
        variant
        for variant in dict.fromkeys([baseline, *comparison.peers_of(baseline)])
        if platform_of(variant.axes) == platform_of(baseline.axes) and not table_axes(variant.axes)
        if tables_of_variant(variant).keys() == tables_of_variant(baseline).keys()
    ]


class TableStorageDialog(QDialog):
    """A list for each of the largest tables, with its measured size in each storage."""

    def __init__(self, parent: QWidget, comparison: Comparison) -> None:
        super().__init__(parent)
        self.setWindowTitle("A storage for each table")
        self._baseline = comparison.baseline
        self._sizes = {
            variant: {title: table.used_bytes for title, table in tables_of_variant(variant).items()}
            for variant in combinable_variants(comparison)
        }
        before = self._sizes[self._baseline]
        self.storages: dict[str, Dropdown] = {}
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        for number, title in enumerate(sorted(before, key=lambda title: -before[title])[:_MAX_TABLES]):
            storages = self.storages[title] = Dropdown(title, f"The storage of {title}.", self._refresh, 34)
            storages.set_options(
                {
                    f"{storage_title(one.axes)}: {format_bytes(own[title])}": one
                    for one, own in self._sizes.items()
                }
            )
            grid.addWidget(label(title), number, 0)
            grid.addWidget(storages, number, 1)
        self.total = label(wrap=True)
        self.open_button = Button(
            "Open as an experiment",
            "Compare this combination with the baseline.",
            self.accept,
            role="primary",
        )
        buttons = row(STRETCH, Button("Cancel", "Close this dialog.", self.reject), self.open_button)
        self.setLayout(layout := column(scroll_area(as_widget(column(grid, STRETCH))), self.total, buttons))
        layout.setContentsMargins(14, 14, 14, 14)
        self.resize(560, 480)
        self._refresh()

    @property
    def variant(self) -> Variant:
        """The baseline with the chosen storages."""
        tables = {title: storage_axes(storages.value.axes) for title, storages in self.storages.items()}
        return with_tables(
            {name: value for name, value in self._baseline.axes.items() if name != "label"}, tables
        )

    def _refresh(self) -> None:
        before = self._sizes[self._baseline]
        after = before | {
            title: self._sizes[storages.value][title] for title, storages in self.storages.items()
        }
        total, change = sum(after.values()), format_change(sum(after.values()) / (sum(before.values()) or 1))
        self.total.setText(
            f"These sizes add up to {format_bytes(total)} ({change}). The tables share a cache and a disk, "
            "so only a run can tell how fast they are together."
        )
        self.open_button.set_disabled_reason(
            "" if table_axes(self.variant) else "Give a table another storage first."
        )
