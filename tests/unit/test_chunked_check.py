"""The check of a chunked dump, and the reading of the server's packets. Neither needs a server."""

import io
import json
import shutil
import zlib
from types import SimpleNamespace

import pymysql
import pytest

from support import DATA
from workbench.chunked.check import check
from workbench.chunked.connection import Connection
from workbench.chunked.manifest import ChunkedError
from workbench.chunked.schema import count_partitions

CHUNK = "0001-0000000-00000.tsv"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DATA.parent / "formats" / "store-3-bundle-1" / "chunked", tmp_path / "dump")


def edit_table(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest["tables"][0])
    (folder / "manifest.json").write_text(json.dumps(manifest))


def empty_with_right_checksum(folder):
    (folder / CHUNK).write_bytes(b"")
    edit_table(folder, lambda table: table["chunks"].update({CHUNK: [1, zlib.crc32(b"")]}))


def test_a_dump_of_the_first_release_is_whole(folder):
    assert check(folder, 2).summary == "2 rows in 1 table in 1 database"


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda folder: (folder / CHUNK).unlink(), "of the table items is missing"),
        (lambda folder: (folder / CHUNK).write_bytes(b"2\n"), "of the table items is damaged"),
        (empty_with_right_checksum, "has 0 rows, not 1"),
        (lambda folder: edit_table(folder, lambda table: table["chunks"].pop(CHUNK)), "disagree"),
        (lambda folder: edit_table(folder, lambda table: table.update(create="CREATE")), "disagree"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "not a finished dump"),
    ],
)
def test_the_check_names_the_damage(folder, damage, words):
    damage(folder)
    with pytest.raises(ChunkedError, match=words):
        check(folder, 2)


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, and fails where a socket would wait for ever."""

    def read1(self, size):
        part = self.read(self.step)
        assert part
        return part


def streamed(payloads, step):
    packets = (len(one).to_bytes(3, "little") + bytes([n % 256]) + one for n, one in enumerate(payloads))
    (source := Trickle(b"".join(packets))).step = step
    connection = object.__new__(Connection)
    connection._driver = SimpleNamespace(_rfile=source, _execute_command=lambda *_: None, _read_packet=list)
    return list(connection.stream("SELECT"))


@pytest.mark.parametrize("step", [1, 7, 1000, 1 << 18])
def test_rows_are_read_however_the_socket_cuts_them_and_whatever_they_look_like(step):
    values = [b"a", b"\5\0\0\1\xfe\0\0\0\0", b"\xffab#", b"", b"x" * 300, b"y" * 70_000]
    lengths = [b"\1", b"\t", b"\4", b"\0", b"\xfc\x2c\1", b"\xfd\x70\x11\1"]
    rows = [length + value for length, value in zip(lengths, values, strict=True)]

    assert streamed([*rows, b"\xfe\0\0\0\0"], step) == values
    with pytest.raises(pymysql.MySQLError, match="interrupted"):
        streamed([*rows, b"\xff\x25\5#70100Query execution was interrupted"], step)


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("", 1),
        ("PARTITION BY HASH (`id`)\nPARTITIONS 8", 8),
        (
            "PARTITION BY LIST (`id`)\nSUBPARTITIONS 3\n(PARTITION a X,\n PARTITION b X)",
            6,
        ),
    ],
)
def test_partitions_are_counted(options, count):
    assert count_partitions(f"CREATE TABLE `t` (\n  `id` int\n) ENGINE=InnoDB\n{options}") == count
