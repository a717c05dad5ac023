"""A run as a file for the team."""

from pathlib import Path

from workbench.errors import BadInput, suggest
from workbench.records import Run
from workbench.report.as_html import render_html
from workbench.report.as_json import render_json

FORMATS = {".html": render_html, ".json": render_json}


def check_destination(file: Path) -> None:
    if file.suffix.lower() not in FORMATS:
        raise BadInput(f'{file}: there is no report format "{file.suffix}". {suggest(file.suffix, FORMATS)}')
    if not file.parent.is_dir():
        raise BadInput(f"{file}: the folder {file.parent} does not exist.")


def write_report(run: Run, file: Path) -> None:
    """The format follows the file's extension."""
    check_destination(file)
    try:
        file.write_text(FORMATS[file.suffix.lower()](run), encoding="utf-8")
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}.") from None


def default_name(run: Run) -> str:
    return f"run-{run.id}-report.html"
