"""Prints blocks of a report in the terminal."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from workbench.results.reports.blocks import Block, Bullets, Cards, Heading, Paragraph, TableBlock, TableCell

STYLES = {"good": "green", "bad": "red", "muted": "dim"}
_LONGEST_FIGURE = 12


def print_blocks(console: Console, blocks: Iterable[Block]) -> None:
    """Print the headings, paragraphs, lists and tables among the blocks."""
    for block in blocks:
        match block:
            case Heading(text):
                console.print(text, style="bold")
            case Paragraph(text):
                console.print(text, style="dim")
            case Bullets(items):
                console.print(*(f"- {item}" for item in items), sep="\n", style="dim")
            case Cards(rows=cards):
                for title, amount, detail in cards:
                    console.print(f"{title.text}: {amount.text}. {detail.text}.")
            case TableBlock():
                for columns in _split_to_fit(block, console.width):
                    console.print(_table(block, columns), "", soft_wrap=False)


def _split_to_fit(block: TableBlock, width: int) -> Iterator[list[int]]:
    """Yield groups of columns that fit without breaking a word. Each begins with the first column."""
    columns, used_width = [0], _least_width(block, 0)
    for column in range(1, len(block.header)):
        if columns[1:] and used_width + _least_width(block, column) > width:
            yield columns
            columns, used_width = [0], _least_width(block, 0)
        columns, used_width = [*columns, column], used_width + _least_width(block, column)
    yield columns


def _least_width(block: TableBlock, column: int) -> int:
    """Return the width of the column's longest word or figure, with the gap to the next column."""
    texts = (text for row in (block.header, *block.rows) for text in (row[column].text, row[column].note))
    return 2 + max(
        len(text) if len(text) <= _LONGEST_FIGURE else max(map(len, text.split())) for text in texts
    )


def _table(block: TableBlock, columns: list[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(
            _text(block.header[column]),
            justify="right" if column and block.has_numbers else "left",
            min_width=_least_width(block, column) - 2,
        )
    for row in block.rows:
        table.add_row(*(_text(row[column]) for column in columns))
    return table


def _text(cell: TableCell) -> Text:
    note = f"\n{cell.note}" if cell.note else ""
    return Text.assemble((cell.text, STYLES.get(cell.text_colour, "")), (note, "dim"))
