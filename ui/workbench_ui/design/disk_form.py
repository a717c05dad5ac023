"""The form for the hosts, the disks and the filesystems that are created on them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from workbench.experiment.axes import DISK, FILESYSTEM, FILESYSTEM_AXES, HOST
from workbench.model.paths import Workspace
from workbench.model.variant import Value
from workbench.options.filesystems import FILESYSTEMS
from workbench.options.filesystems.disk_profiles import DISK_PROFILE, PROFILES
from workbench.options.filesystems.disks import Disk
from workbench_ui.design import toml_edits
from workbench_ui.design.axes_form import AxesForm, combined_axis
from workbench_ui.design.disk_picker import DiskPicker
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.widgets.basics import STRETCH, Button, column, row
from workbench_ui.widgets.form_card import RemovableList


class DiskForm(AxesForm):
    """The rows for the host, disk and filesystem axes."""

    def __init__(self, editor: ExperimentEditor, workspace: Workspace) -> None:
        super().__init__("Disks and filesystems", editor)
        self._workspace = workspace
        self._contexts: list[str] = []
        self.planned_disks: list[Disk] = []
        """The disks that the current plan uses."""
        self.add_axis(replace(HOST, help=f"{HOST.help} If you choose none, the runtime decides."))
        self._disks = RemovableList()
        self.picker = DiskPicker(self, workspace)
        self.picker.chosen.connect(self._add_disk)
        self.disk_button = Button(
            "Choose or probe a disk…",
            DISK.help,
            lambda: self.picker.open_with([folder for folder in map(Path, self._folders) if folder.is_dir()]),
            role="chip",
        )
        self.remote_folder = QLineEdit(placeholderText="Or type a folder on the Docker host")
        self.remote_folder.setAccessibleName("A folder on the Docker host")
        self.remote_folder.returnPressed.connect(lambda: self._add_disk(self.remote_folder.text().strip()))
        add_controls = row(self.disk_button, self.remote_folder, STRETCH)
        add_controls.setStretchFactor(self.remote_folder, 100)
        self.add_row(DISK.title, column(self._disks, add_controls, spacing=4))
        self.add_axis(DISK_PROFILE)
        for name, profile in PROFILES.items():
            self.chips[DISK_PROFILE.name].chips[name].set_help(f"{profile.description}. {DISK_PROFILE.help}")
        self.own_profile = QLineEdit(
            placeholderText="Or type IOPS, throughput and latency: 6000, 250M, 0.8 ms"
        )
        self.own_profile.setAccessibleName("Your own disk profile")
        self.own_profile.returnPressed.connect(self._add_profile)
        self.add_row("Your own figures", self.own_profile)
        self.add_axis(FILESYSTEM, self._choose_filesystems)
        for name, filesystem in FILESYSTEMS.items():
            self.chips["filesystem"].chips[name].set_help(filesystem.help)
        for name in FILESYSTEM_AXES:
            self.add_axis(combined_axis(FILESYSTEMS.values(), name))

    def refresh(self) -> None:
        super().refresh()
        used = _axes_of(self._editor.experiment.matrix.get("filesystem", ()))
        for name in FILESYSTEM_AXES:
            self.show_row(self.chips[name], name in used)
        self.chips[HOST.name].set_available(hosts := [*self._contexts, *self._editor.experiment.hosts])
        self.show_row(self.chips[HOST.name], bool(hosts))
        planned = self.planned_disks
        self.remote_folder.setVisible(not all(disk.is_local for disk in planned))
        folders = self._folders
        self._disks.show_entries(
            {
                _describe_folder(folder, [disk for disk in planned if str(disk.folder) == folder]): partial(
                    self.choose, "disk", [other for other in folders if other != folder]
                )
                for folder in folders
            }
            or {_describe_folder(self._folder_title(disk.folder), [disk]): None for disk in planned}
        )

    def set_docker_contexts(self, contexts: list[str]) -> None:
        """Offer these Docker contexts as hosts. Hide the selector when there is only one host."""
        self._contexts = contexts if len(contexts) > 1 else []

    def _add_profile(self) -> None:
        try:
            profile = DISK_PROFILE.parse(self.own_profile.text())
        except ValueError as error:
            self._editor.refused.emit(f"{DISK_PROFILE.title}: {error}")
            return
        self.own_profile.clear()
        self.choose(DISK_PROFILE.name, [*self._editor.experiment.matrix.get(DISK_PROFILE.name, ()), profile])

    def _folder_title(self, folder: Path) -> str:
        return "The workspace" if folder == self._workspace.default_disk else str(folder)

    def _add_disk(self, folder: Path | str) -> None:
        if folder:
            self.remote_folder.clear()
            self.choose("disk", [*self._folders, str(folder)])

    @property
    def _folders(self) -> list[str]:
        return list(map(str, self._editor.experiment.matrix.get("disk", ())))

    def _choose_filesystems(self, names: list[Value]) -> None:
        text = toml_edits.with_choices(self._editor.text, ("matrix", "filesystem"), names)
        for unused_axis in FILESYSTEM_AXES.keys() - _axes_of(tuple(names)):
            text = toml_edits.with_value(text, ("matrix", unused_axis), None)
        self._editor.apply_if_valid(text)


def _describe_folder(title: str, disks: list[Disk]) -> str:
    return f"{title}: {'; '.join(map(str, disks))}" if disks else title


def _axes_of(filesystems: tuple[Value, ...]) -> set[str]:
    return {axis.name for name in filesystems for axis in FILESYSTEMS[str(name)].axes}
