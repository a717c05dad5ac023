"""The questions of a search. Every one but the data has a default."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLayout, QLineEdit, QWidget

from workbench.databases.servers import SERVERS
from workbench.datasets.inputs.data_files import unpacked_name
from workbench.experiment.experiment import MAY_CHANGE
from workbench.experiment.search_request import DEFAULT_LIMITS, SearchRequest
from workbench.options.filesystems.disk_profiles import DISK_PROFILE, PROFILES
from workbench.results.projection.production import FACTS, OBJECTIVES
from workbench_ui.widgets.basics import (
    STRETCH,
    Button,
    Notice,
    as_widget,
    column,
    label,
    row,
    scroll_area,
    tooltip_html,
    with_stretch,
)
from workbench_ui.widgets.dropdown import Dropdown
from workbench_ui.widgets.form_card import CountSpinBox, FormCard

_TITLE_WIDTH = 175
_SEPARATOR = "; "
_PRIORITIES = {
    "The least disk space": "size",
    "The highest throughput": "throughput",
    "The lowest p99 latency": "p99",
    "The least writing to the disk": "written_per_operation",
}
_LIMITS = {
    "throughput": (
        "Throughput may fall by",
        "How many fewer queries a second you would accept, such as 10%.",
    ),
    "p99": (
        "p99 latency may rise by",
        "How much slower the slowest queries may get: a share such as 30%, or a time such as 20 ms.",
    ),
    "size": (
        "Size may grow by",
        "A share such as 10%. Write -40% to require that much less, or a size such as 500G.",
    ),
}
_CHANGES = {"server": "The server", "filesystem": "The filesystem", "keys": "Foreign keys"}
_SCHEDULE_HELP = "With it, the search takes a few more minutes, and adds a backup schedule."
_BUDGETS = ("3 min", "10 min", "30 min", "1 h")
SAMPLE_SEARCH = SearchRequest(["saas"], budget="160 s", limits={"throughput": "30%"})
"""The search for a user who has no data at hand. Its wider limit can be confirmed in that time."""


class RecommendForm(QWidget):
    """The form from which a search starts."""

    submitted = Signal(object)
    """Carries the `SearchRequest`."""
    demo_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.notice = Notice()
        self.source = _field(
            "Dump or URL",
            "Drop a dump here, or type mysql://user@host/database",
            "The files of a dump, or the URL of a database to sample.",
        )
        self.log = _field(
            "Query log",
            "Optional. Without a log, the queries are a guess.",
            "A slow log, a general log, a PostgreSQL log, or an export of digests.",
        )
        self.priority = _dropdown(
            "What matters most", "The figure that the plan should improve.", _PRIORITIES
        )
        self.limits = {
            key: _field(title, DEFAULT_LIMITS.get(key, "any amount"), help)
            for key, (title, help) in _LIMITS.items()
        }
        self.budget = _dropdown(
            "Search for",
            "A longer search can confirm plans that come nearer to the limits.",
            {text: text for text in _BUDGETS},
            SearchRequest.budget,
        )
        servers = {"The same as the source's": None} | {
            server.title: name for name, server in SERVERS.items()
        }
        self.server = _dropdown("Server", "The server that production runs.", servers)
        self.production = {
            key: _field(FACTS[key].title, placeholder, FACTS[key].help)
            for key, placeholder in (
                ("size", "The size of the dump's tables"),
                ("price", "Optional, such as 0.10 EUR a GiB"),
            )
        }
        self.objectives = {
            key: _field(
                FACTS[key].title,
                f"Optional, such as {FACTS[key].example}",
                f"{FACTS[key].help} {_SCHEDULE_HELP}",
            )
            for key in OBJECTIVES
        }
        self.cache = _field(
            "Memory for the cache",
            f"{SearchRequest.cache} of the data",
            "The buffer pool or the shared buffers: a share of the data, or a size such as 64G if you give "
            "the data's size too.",
        )
        self.threads = CountSpinBox("connection", "How many connections are busy at the same time.", 1024)
        self.threads.show_value(SearchRequest.threads)
        disks = {"This machine's disk": None} | {DISK_PROFILE.show(name): name for name in PROFILES}
        self.disk = _dropdown("Disk", DISK_PROFILE.help, disks)
        self.may_change = {name: QCheckBox(title) for name, title in _CHANGES.items()}
        for name, box in self.may_change.items():
            box.setToolTip(tooltip_html(MAY_CHANGE[name]))
        self.start_button = Button(
            "Find a plan",
            "Start the search.",
            lambda: self.submitted.emit(self.request),
            "magnify",
            "primary",
        )
        self.sample_button = Button(
            "Try it on sample data",
            "Search a generated database for three minutes.",
            lambda: self.submitted.emit(SAMPLE_SEARCH),
        )
        self.demo_button = Button(
            "See a recorded search", "Open the demo's search. It needs no server.", self.demo_requested.emit
        )
        self._lay_out()

    @property
    def request(self) -> SearchRequest:
        """The answers as they stand."""
        typed = self.source.text().strip()
        is_one = "://" in typed or Path(typed).exists()
        return SearchRequest(
            [part.strip() for part in ([typed] if is_one else typed.split(_SEPARATOR)) if part.strip()],
            log=self.log.text().strip() or None,
            budget=self.budget.value,
            priority=self.priority.value,
            limits=DEFAULT_LIMITS | _typed(self.limits),
            production=_typed(self.production | self.objectives),
            server=self.server.value,
            cache=self.cache.text().strip() or SearchRequest.cache,
            threads=self.threads.value(),
            disk_profile=self.disk.value,
            may_change=[name for name, box in self.may_change.items() if box.isChecked()],
        )

    def use_files(self, files: list[str]) -> None:
        """Take a file that ends in .log as the query log, and the others as the dump."""
        logs = [file for file in files if unpacked_name(Path(file)).suffix.lower() == ".log"]
        if logs:
            self.log.setText(logs[0])
        if dumps := [file for file in files if file not in logs]:
            self.source.setText(_SEPARATOR.join(dumps))

    def _lay_out(self) -> None:
        data = FormCard("Your data", _TITLE_WIDTH)
        data.add_row(
            "Dump or URL",
            _with_chooser(
                self.source,
                "Choose the files of a dump.",
                lambda: self.use_files(QFileDialog.getOpenFileNames(self, "Choose a dump")[0]),
            ),
        )
        data.add_row("Query log", _with_chooser(self.log, "Choose a query log.", self._choose_log))
        goal = FormCard("Your goal", _TITLE_WIDTH)
        production = FormCard("Production", _TITLE_WIDTH)
        for card, fields in (
            (goal, (self.priority, *self.limits.values(), self.budget)),
            (production, (self.server, *self.production.values(), self.cache, self.disk)),
        ):
            for field in fields:
                card.add_row(field.accessibleName(), field)
        goal.add_row("These may change too", column(*self.may_change.values(), spacing=2))
        production.add_row("Busy at once", self.threads)
        for field in self.objectives.values():
            production.add_row(field.accessibleName(), field)
        cards = row(spacing=12)
        for card in (goal, production):
            card.body.addStretch()
            cards.addWidget(card, 1)
        heading = column(
            label("Which storage should each table have?", "title"),
            label(
                "The search measures every table in every storage, and confirms its plan on your queries. "
                "Only the data is needed.",
                "muted",
                wrap=True,
            ),
            spacing=1,
        )
        buttons = row(
            self.start_button,
            STRETCH,
            label("No dump at hand?", "muted"),
            self.sample_button,
            self.demo_button,
        )
        self.setLayout(
            column(
                heading,
                self.notice,
                scroll_area(as_widget(column(data, cards, buttons, STRETCH, spacing=12))),
                spacing=10,
            )
        )

    def _choose_log(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Choose a query log, or an export of digests")[0]:
            self.log.setText(file)


def _field(name: str, placeholder: str, help: str) -> QLineEdit:
    field = QLineEdit(placeholderText=placeholder)
    field.setAcceptDrops(False)  # the page takes dropped files
    field.setAccessibleName(name)
    field.setToolTip(tooltip_html(help))
    return field


def _dropdown(
    name: str, help: str, options: Mapping[str, str | None], default: str | None = None
) -> Dropdown:
    dropdown = Dropdown(name, help, lambda: None)
    dropdown.set_options(options, default)
    return dropdown


def _with_chooser(field: QLineEdit, help: str, choose: Callable[[], None]) -> QLayout:
    return with_stretch(row(field, Button("Choose…", help, choose, "folder-open-outline")), field)


def _typed(fields: dict[str, QLineEdit]) -> dict[str, str]:
    return {key: text for key, field in fields.items() if (text := field.text().strip())}
