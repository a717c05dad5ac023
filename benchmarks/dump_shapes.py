"""The databases on which benchmarks/restore.py compares the dump tools. Each function returns SQL."""

import numpy as np

from workbench.agent.sql import string
from workbench.datasets.builtins import Tpch
from workbench.datasets.generated_source import write_rows
from workbench.datasets.generators.words import LATIN, skewed_integers, vocabulary

ROWS, SMALL_TABLES, SMALL_ROWS, PARTITIONS = 600_000, 2000, 100, 300
COMMENT_COLUMNS = """id bigint NOT NULL, author varchar(32) NOT NULL, thread int NOT NULL,
    posted datetime NOT NULL, body text NOT NULL, PRIMARY KEY (id), KEY (author), KEY (thread)"""


def load(file, table):
    return f"LOAD DATA LOCAL INFILE {string(str(file))} INTO TABLE {table} CHARACTER SET utf8mb4;\n"


def write_comments(file, rows):
    """Write rows that are mostly text, and whose two secondary keys come in random order."""
    random = np.random.default_rng(1)
    words, authors = (vocabulary(random, 20_000, LATIN, span) for span in (range(1, 4), range(3, 7)))
    sentences = [
        " ".join(words[n] for n in some) + "." for some in skewed_integers(random, 20_000, (50_000, 12))
    ]
    with file.open("w") as out:
        for row, (author, thread, length, *picks) in enumerate(
            random.integers(20_000, size=(rows, 13)).tolist()
        ):
            body = " ".join(sentences[pick] for pick in picks[: 2 + length % 9])
            posted = np.datetime64("2024-01-01T00:00:00") + row
            out.write(f"{row + 1}\t{authors[author]}\t{thread * 7919 % 100_003}\t{posted}\t{body}\n")
    return file


def lineitem(folder):
    write_rows(Tpch.name, folder, ROWS, 1, {})
    return f"CREATE TABLE lineitem ({Tpch.table.definitions});\n" + load(folder / Tpch.table.file, "lineitem")


def text(folder):
    file = write_comments(folder / "comments.tsv", ROWS)
    return f"CREATE TABLE comments ({COMMENT_COLUMNS});\n" + load(file, "comments")


def small_tables(folder):
    file = write_comments(folder / "small.tsv", SMALL_ROWS)
    return "".join(
        f"CREATE TABLE t{number} ({COMMENT_COLUMNS});\n" + load(file, f"t{number}")
        for number in range(SMALL_TABLES)
    )


def partitions(folder):
    rows = ROWS // 2
    bounds = ", ".join(
        f"PARTITION p{number} VALUES LESS THAN ({(number + 1) * rows // PARTITIONS + 1})"
        for number in range(PARTITIONS)
    )
    file = write_comments(folder / "parts.tsv", rows)
    return f"CREATE TABLE parts ({COMMENT_COLUMNS}) PARTITION BY RANGE (id) ({bounds});\n" + load(
        file, "parts"
    )


SHAPES = {"lineitem": lineitem, "text": text, "small_tables": small_tables, "partitions": partitions}
