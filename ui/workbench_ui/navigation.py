"""The window's pages, and the side bar that switches between them."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame

from workbench_ui.widgets.basics import STRETCH, Button, column, label, row


class PageId(StrEnum):
    """A page of the window. Its value is the title in the side bar and the View menu."""

    RECOMMEND = "Recommend"
    DESIGN = "Design"
    RUN = "Run"
    COMPARE = "Compare"
    LIBRARY = "Library"


_ICONS_AND_HELP = {
    PageId.RECOMMEND: ("lightbulb-on-outline", "Find the best storage for each of your tables."),
    PageId.DESIGN: ("tune-variant", "Choose what to compare."),
    PageId.RUN: ("chart-bar", "Watch a run, or replay one."),
    PageId.COMPARE: ("scale-balance", "Compare a run's variants, and see which one to choose."),
    PageId.LIBRARY: ("archive-outline", "Find, resume and share past runs."),
}


class SideBar(QFrame):
    """The logo, a button for each page, and the button that switches the theme."""

    def __init__(
        self, app_icon: QIcon, go_to: Callable[[PageId], None], switch_theme: Callable[[], None]
    ) -> None:
        super().__init__()
        self.page_buttons: dict[PageId, Button] = {}
        for number, page in enumerate(PageId):
            icon, help = _ICONS_AND_HELP[page]
            button = Button(page.value, f"{help} (Ctrl+{number})", partial(go_to, page), icon, "nav")
            button.setCheckable(True)
            self.page_buttons[page] = button
        self.theme_button = Button(
            "Light or dark", "Switch between light and dark colours.", switch_theme, "theme-light-dark", "nav"
        )
        logo = label()
        logo.setPixmap(app_icon.pixmap(30, 30))
        brand = row(logo, label("Storage\nWorkbench", "heading"), STRETCH)
        brand.setContentsMargins(6, 2, 0, 14)
        layout = column(brand, *self.page_buttons.values(), STRETCH, self.theme_button, spacing=4)
        layout.setContentsMargins(10, 14, 10, 12)
        self.setProperty("role", "side")
        self.setFixedWidth(164)
        self.setLayout(layout)

    def highlight(self, current: PageId) -> None:
        for page, button in self.page_buttons.items():
            button.setChecked(page == current)
