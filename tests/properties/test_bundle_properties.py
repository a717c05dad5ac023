"""A bundle gives back the run that went into it, or is refused whole."""

import io
import struct
import tempfile
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_LZMA, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import made_up_run, made_up_trial
from workbench.model.errors import BadInput
from workbench.model.histogram import encode
from workbench.model.paths import Workspace
from workbench.model.records import DatasetFacts, Sample, Status
from workbench.model.units import MIB
from workbench.results import bundle
from workbench.results.bundle import export_bundle, import_bundle
from workbench.results.store import Store

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

RUN = replace(made_up_run(made_up_trial(0), made_up_trial(1, "Other")), imported=True)
SAMPLES = [[Sample("load", n / 3, False, n, None, n, n, 0.5)] for n in (1, 2)]
ENTRY, METHOD_AT, SIZE_AT = b"PK\x01\x02", 10, 24  # of a member's entry in the archive's directory

texts = st.text(st.characters(codec="utf-8", exclude_characters="=@"), max_size=12)  # with no password
counts, seconds = st.integers(0, 2**63 - 1), st.floats(1e-6, 1e9)
optional = st.none() | counts
samples = st.builds(
    Sample,
    texts,
    seconds,
    st.booleans(),
    counts,
    optional,
    counts,
    counts,
    seconds,
    optional,
    latencies=st.lists(st.tuples(st.integers(-1400, 900), st.integers(1, 10**9)), max_size=3).map(encode),
    cpu_seconds=seconds,
    p99_seconds=seconds,
    read_bytes=optional,
    io_operations=optional,
    mark=texts,
    history=optional,
    lag_seconds=st.none() | seconds,
)
trials = st.fixed_dictionaries(
    {
        "label": texts,
        "status": st.sampled_from([one for one in Status if not one.is_open]),
        "seconds": seconds,
        "data_bytes": counts,
        "written_bytes": optional,
    }
)


@contextmanager
def empty_store():
    with tempfile.TemporaryDirectory() as folder, Store(Workspace(Path(folder))) as store:
        yield store


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("bundles") / "run.workbench"


@pytest.fixture(scope="module")
def colleague():
    with empty_store() as store:
        yield store


@pytest.fixture(scope="module")
def whole(file):
    with empty_store() as store:
        export_bundle(store, store.add(RUN, SAMPLES), file)
    return file.read_bytes()


def assert_same_or_refused(store, file, content):
    file.write_bytes(content)
    before = store.summaries()
    try:
        run = import_bundle(store, file)
    except BadInput as refusal:
        assert store.summaries() == before
        assert not str(refusal).endswith("None.")
    else:
        found = store.run(run.id), list(store.samples_of([run]))
        store.delete(run.id)  # or the next import would only find this one again
        assert found == (replace(RUN, id=run.id), SAMPLES)


def patched(content, place, new):
    return content[:place] + new + content[place + len(new) :]


def repacked(whole, members, method=ZIP_DEFLATED):
    """The given members come last."""
    packed = io.BytesIO()
    with ZipFile(io.BytesIO(whole)) as source, ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name in source.namelist():
            if name not in members:
                archive.writestr(name, source.read(name))
        for name, content in members.items():
            archive.writestr(name, content, method)
    return packed.getvalue()


def peak_bytes_of_refusing(store, file, content, message):
    """Memory stands for the work done, since time would depend on the machine."""
    file.write_bytes(content)
    before = store.summaries()
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match=message):
            import_bundle(store, file)
        assert store.summaries() == before
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@settings(seeded, max_examples=25)
@given(
    name=texts, note=texts, measured=st.lists(st.tuples(trials, st.lists(samples, max_size=3)), max_size=3)
)
def test_a_run_and_its_samples_come_back(file, name, note, measured):
    run = made_up_run(*(made_up_trial(n, **trial) for n, (trial, _) in enumerate(measured)), name=name)
    run = replace(run, note=note, dataset=DatasetFacts("wiki", 1, 10, 100, generated=True))
    series = [own for _, own in measured]

    with empty_store() as ours, empty_store() as theirs:
        export_bundle(ours, ours.add(run, series), file)
        imported = import_bundle(theirs, file)

        assert theirs.run(imported.id) == replace(run, imported=True)
        assert list(theirs.samples_of([imported])) == series


def test_a_bundle_may_be_cut_anywhere(colleague, file, whole):
    for length in range(len(whole) + 1):
        assert_same_or_refused(colleague, file, whole[:length])


@settings(seeded, max_examples=200)
@given(data=st.data(), new=st.binary(min_size=1, max_size=4))
def test_any_bytes_may_be_changed(colleague, file, whole, data, new):
    place = data.draw(st.integers(0, len(whole) - 1) | st.integers(whole.index(ENTRY), len(whole) - 1))
    assert_same_or_refused(colleague, file, patched(whole, place, new))


def test_a_member_may_name_any_method(colleague, file, whole):
    for method in range(100):
        assert_same_or_refused(
            colleague, file, patched(whole, whole.rindex(ENTRY) + METHOD_AT, bytes([method]))
        )


@settings(seeded, max_examples=20)
@given(excess=st.integers(0, 2**31))
def test_sizes_that_add_up_past_the_limit_are_refused(colleague, file, whole, excess):
    size = struct.pack("<I", bundle.MAX_UNPACKED_BYTES // 2 + excess)
    for entry in (whole.index(ENTRY), whole.rindex(ENTRY)):
        whole = patched(whole, entry + SIZE_AT, size)

    assert peak_bytes_of_refusing(colleague, file, whole, "unpacks to more than") < MIB


@pytest.mark.parametrize("method", [ZIP_DEFLATED, ZIP_BZIP2, ZIP_LZMA])
@pytest.mark.parametrize("name", ["manifest.json", "run.json", "samples/1.json"])
def test_a_member_is_not_unpacked_beyond_the_size_that_it_claims(colleague, file, whole, name, method):
    content = repacked(whole, {name: bytes(4 * MIB)}, method)
    content = patched(content, content.rindex(ENTRY) + SIZE_AT, struct.pack("<I", 100))

    assert peak_bytes_of_refusing(colleague, file, content, "damaged") < MIB


def test_a_file_past_the_limit_is_refused_unread(colleague, tmp_path):
    with (huge := tmp_path / "huge.workbench").open("wb") as sparse:
        sparse.truncate(bundle.MAX_UNPACKED_BYTES + 1)

    with pytest.raises(BadInput, match="unpacks to more than"):
        import_bundle(colleague, huge)


def test_a_multitude_of_members_is_refused_before_it_is_listed(colleague, file, whole):
    start, end = whole.rindex(ENTRY), whole.rindex(b"PK\x05\x06")
    more = whole[start:end] * 200_000
    # The closing record still counts four members. Only the directory's length gives the others away.
    closing = patched(whole[end:], 12, struct.pack("<I", end - whole.index(ENTRY) + len(more)))
    content = whole[:end] + more + closing

    assert peak_bytes_of_refusing(colleague, file, content, "more than .* files") < 2 * len(content)
