"""Export and import a run as a bundle: a ZIP archive of JSON files, as docs/sharing.md describes."""

import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import TypeAdapter, ValidationError

from workbench.model.errors import BadInput, shortened
from workbench.model.paths import APP, RESOURCES, write_user_file
from workbench.model.records import Goal, Run, Sample, Status, Trial
from workbench.model.units import GIB, KIB, MIB, format_bytes
from workbench.results.advice.advice import Advice
from workbench.results.advice.caveats import caveats
from workbench.results.combining import describe_machines
from workbench.results.json_stream import JsonStream
from workbench.results.redaction.runs import redact_run
from workbench.results.statistics.comparison import Comparison
from workbench.results.store import DamagedStore, Store

FORMAT = 3
SUFFIX = ".workbench"
DEMO, DEMO_SEARCH = RESOURCES / f"demo{SUFFIX}", RESOURCES / f"demo-search{SUFFIX}"
MAX_UNPACKED_BYTES = GIB
MAX_MEMBERS = 200_000
_MAX_DIRECTORY_BYTES = 32 * MIB
_CHECKED_AT_ONCE_BYTES = 4 * MIB
_MEMBER_SIGNATURE = b"PK\x01\x02"  # begins each entry of an archive's directory
_MANIFEST, _RECORD, _SAMPLES = "manifest.json", "run.json", "samples/{}.json"
_RUN, _TRIAL, _SAMPLE = TypeAdapter(Run), TypeAdapter(Trial), TypeAdapter(Sample)


def export_bundle(store: Store, run: Run, file: Path) -> None:
    """Write the run and its samples to a bundle, without passwords or values from the user's rows."""
    if run.status.is_open:
        run = run.ended(Status.INTERRUPTED, "It was exported while it was going on.", None)
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        archive.writestr(_MANIFEST, json.dumps({"app": APP, "format": FORMAT, "version": version(APP)}))
        archive.writestr(_RECORD, _RUN.dump_json(redact_run(run)))
        for position, samples in enumerate(store.samples_of([run])):
            archive.writestr(_SAMPLES.format(position), json.dumps(samples))
    write_user_file(file, packed.getvalue())


def import_bundle(store: Store, file: Path) -> Run:
    """Add a bundle's run to the store, and read it back with all its trials."""
    return store.run(add_bundle(store, file).id)


def add_bundle(store: Store, file: Path) -> Run:
    """Add a bundle's run to the store, completely or not at all, and return it without its trials.

    This needs only bounded memory. A bundle that was imported before gives the run that is already stored.
    """
    try:
        with _open_archive(file) as archive:
            _check_format(archive)
            run, count = _run_without_trials(archive)
            _check_usable(run, _trials(archive))
            samples = (_samples(archive, position) for position in range(count))
            return _find_earlier_import(store, run, archive) or store.add(run, samples, _trials(archive))
    except DamagedStore:
        raise
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        problem = f"It is damaged: {shortened('.'.join(map(str, first['loc'])))}: {first['msg']}."
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        problem = f"It is cut short or damaged, or it is no bundle at all. {error}."
    except UnicodeError:
        problem = "It is damaged: it holds text that is not UTF-8."
    except (ValueError, LookupError, ArithmeticError) as error:
        problem = f"It is damaged: {shortened(next(iter(error.args), ''))}."
    except OSError as error:
        problem = f"{error.strerror}."
    except BadInput as error:
        problem = shortened(error, 2000)
    raise BadInput(f"{file} cannot be imported. {problem}")


class _BoundedReader(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        """Refuse a huge read. ZipFile reads the directory in one piece, however long it claims to be."""
        if size and size > _MAX_DIRECTORY_BYTES:
            raise BadZipFile("Its list of files is too long")
        return super().read(size)


@contextmanager
def _open_archive(file: Path) -> Iterator[ZipFile]:
    """Open a bundle after checking its size and counting its members.

    They are counted first because ZipFile lists them all at once, whatever count the archive states.
    """
    _check_size(file.stat().st_size)
    if not file.is_file():  # a device has no end
        raise BadInput("It is not a file.")
    with _BoundedReader(io.FileIO(file)) as stream:
        members, tail = 0, b""
        while chunk := stream.read(64 * KIB):
            members += (tail + chunk).count(_MEMBER_SIGNATURE)
            tail = chunk[1 - len(_MEMBER_SIGNATURE) :]
        if members > MAX_MEMBERS:
            raise BadInput(f"It holds more than {MAX_MEMBERS:,} files.")
        with ZipFile(stream) as archive:
            yield archive


@contextmanager
def _open_member(archive: ZipFile, name: str) -> Iterator[JsonStream]:
    member = archive.getinfo(name)
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # bzip2 and LZMA unpack without any bound
        raise ValueError(f"{name} is not packed with Deflate")
    with io.TextIOWrapper(archive.open(member), encoding="utf-8", newline="") as text:
        yield (stream := JsonStream(text))
        stream.end()  # reading to the end also makes ZipFile verify the checksum


def _run_without_trials(archive: ZipFile) -> tuple[Run, int]:
    """Return the bundle's run without its trials, and the number of its trials."""
    fields, count = {}, 0
    with _open_member(archive, _RECORD) as record:
        for key in record.keys():  # noqa: SIM118 - it is not a dict
            if key == "trials":
                count += sum(1 for _ in record.elements())
            else:
                fields[key] = record.value()
    run = replace(_RUN.validate_python(fields), imported=True)
    return _RUN.validate_json(_RUN.dump_json(run)), count  # as the store will read it back


def _trials(archive: ZipFile) -> Iterator[Trial]:
    with _open_member(archive, _RECORD) as record:
        for key in record.keys():  # noqa: SIM118
            if key == "trials":
                yield from map(_TRIAL.validate_python, record.elements())
            else:
                record.value()


def _samples(archive: ZipFile, position: int) -> Iterator[Sample]:
    with _open_member(archive, _SAMPLES.format(position)) as samples:
        yield from map(_SAMPLE.validate_python, samples.elements())


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_UNPACKED_BYTES:
        raise BadInput(f"It unpacks to more than {format_bytes(MAX_UNPACKED_BYTES)}.")


def _check_format(archive: ZipFile) -> None:
    _check_size(sum(member.file_size for member in archive.infolist()))
    manifest: Any = None
    if _MANIFEST in archive.namelist():
        with _open_member(archive, _MANIFEST) as stream:
            manifest = stream.value()
    if (
        not isinstance(manifest, dict)
        or manifest.get("app") != APP
        or type(manifest.get("format")) is not int
    ):
        raise BadInput("It is an archive, but no bundle of Storage Workbench.")
    if manifest["format"] > FORMAT:
        raise BadInput(
            f"It is from the newer Storage Workbench {manifest.get('version')}. Upgrade to open it."
        )


def _check_usable(run: Run, trials: Iterable[Trial]) -> None:
    """Raise an error unless the run can be compared, so that every run in the library opens.

    A large run is checked in batches, and without its goal.
    """
    if run.status.is_open or not run.started.tzinfo or run.steps[:1] != ("load",):
        raise ValueError("it is not the record of a run that has ended")
    for origin in run.origins.values():
        describe_machines(origin)
    batch, batch_bytes = list[Trial](), 0
    for position, trial in enumerate(trials):
        if trial.position != position:
            raise ValueError("its trials are out of order")
        if batch_bytes > _CHECKED_AT_ONCE_BYTES:
            run = replace(run, goal=Goal())  # its baseline may be in another batch
            _try_comparing(replace(run, trials=tuple(batch)))
            batch, batch_bytes = [], 0
        brief = _TRIAL.dump_json(replace(trial, position=len(batch), variables={}, log=""))
        batch.append(_TRIAL.validate_json(brief))
        batch_bytes += len(brief)
    _try_comparing(replace(run, trials=tuple(batch)))


def _try_comparing(run: Run) -> None:
    if (comparison := Comparison.of(run)).all_variants:
        Advice(comparison)
        caveats(comparison)


def _find_earlier_import(store: Store, run: Run, archive: ZipFile) -> Run | None:
    """Return the stored run that came from the same bundle, even if the user has edited it since."""
    for other in (summary.run for summary in store.summaries()):
        if (
            other.started == run.started
            and store.run_without_trials(other.id, edited=False) == replace(run, id=other.id)
            and all(ours == theirs for ours, theirs in zip_longest(store.trials(other.id), _trials(archive)))
        ):
            return other
    return None
