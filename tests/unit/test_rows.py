from hypothesis import given, settings
from hypothesis import strategies as st
from workbench.datasets.wiki_rows import generate

from workbench.agent import rows


def test_null_and_its_lookalike_stay_apart():
    values, binary = [None, b"\\N", b"it's\t%b", None, b"\0\xff"], [False, False, False, True, True]
    line = b"\t".join(map(rows.encode, values, binary)) + b"\n"
    assert rows.as_sql(line, binary) == rb"(NULL,'\\N','it''s\t%b',NULL,X'00ff')"


@settings(derandomize=True, deadline=None)
@given(values=st.lists(st.binary(max_size=30), max_size=30), parts=st.integers(1, 40))
def test_the_parts_of_a_file_hold_each_row_once(tmp_path_factory, values, parts):
    file = tmp_path_factory.getbasetemp() / "rows.tsv"
    file.write_bytes(b"".join(rows.encode(value, False) + b"\n" for value in values))

    batches = [batch for part in range(parts) for batch in rows.batches(file, part, parts)]

    assert b"".join(batches) == file.read_bytes()
    assert sum(batch.count(b"\n") for batch in batches) == len(values)
    assert all(batch.endswith(b"\n") for batch in batches)


def test_wiki_follows_its_seed_and_has_the_study_s_shape():
    text = b"".join(generate(2400, seed=1))
    assert text == b"".join(generate(2400, seed=1)) != b"".join(generate(2400, seed=2))
    table = [line.split(b"\t") for line in text.splitlines()]
    assert [int(row[0]) for row in table] == list(range(1, 2401))
    times = [(row[1], int(row[2])) for row in table]
    assert times == sorted(times)
    assert sum(len(row[4]) for row in table) / len(table) > 65
