"""Check a dump without a server."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from workbench.chunked.chunk_files import ChunkFiles
from workbench.chunked.manifest import ChunkedError, DumpManifest, ManifestTable
from workbench.chunked.progress import NO_PROGRESS, ROWS, Progress

_MOST_NAMED = 20


def check(folder: Path, threads: int, progress: Progress = NO_PROGRESS) -> DumpManifest:
    """Return the dump's manifest if every chunk is whole. Otherwise raise ChunkedError, which names them.

    A chunk is whole if it has its checksum, can be decompressed, and holds the recorded number of rows.
    """
    manifest = DumpManifest.load(folder)
    files = ChunkFiles(folder, manifest.codec)

    def problem_of(table: ManifestTable, name: str) -> str | None:
        expected_rows = table.chunks[name][0]
        try:
            files.check(table, name)
            if (rows := files.count_rows(name)) != expected_rows:
                return f"The chunk {name} of the table {table.name} has {rows:,} rows, not {expected_rows:,}."
        except ChunkedError as error:
            return str(error)
        finally:
            progress.advance(ROWS, expected_rows)
        return None

    progress.begin(ROWS, manifest.rows)
    pool = ThreadPoolExecutor(threads)
    try:
        checks = [pool.submit(problem_of, table, name) for table in manifest.tables for name in table.chunks]
        problems = [problem for one in checks if (problem := one.result())]
    finally:
        pool.shutdown(cancel_futures=True)
    if not manifest.has_own_script(folder):
        problems.append("The files manifest.json and restore.sql disagree, so one of them is damaged.")
    if problems:
        more = [f"And {len(problems) - _MOST_NAMED:,} more."] if len(problems) > _MOST_NAMED else []
        raise ChunkedError("\n".join([f"The dump in {folder} is damaged.", *problems[:_MOST_NAMED], *more]))
    return manifest
