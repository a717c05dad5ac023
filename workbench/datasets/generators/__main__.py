import json
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

from workbench.datasets.generators import COUNTS_FILE


def main(name: str, folder: Path, rows: int, seed: int) -> None:
    counts: Counter[str] = Counter()
    for table, chunk in import_module(f"{__package__}.{name}").generate(rows, seed):
        with (folder / f"{table}.tsv").open("ab") as file:
            file.write(chunk)
        counts[f"{table}.tsv"] += chunk.count(b"\n")
        print(f"Generated {counts.total():,} rows")
    (folder / COUNTS_FILE).write_text(json.dumps(counts))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
