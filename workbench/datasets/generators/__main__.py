import sys
from importlib import import_module
from pathlib import Path


def main(name: str, path: Path, rows: int, seed: int) -> None:
    done = 0
    with path.open("wb") as file:
        for chunk in import_module(f"{__package__}.{name}").generate(rows, seed):
            file.write(chunk)
            done += chunk.count(b"\n")
            print(f"Generated {done:,} of {rows:,} rows")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
