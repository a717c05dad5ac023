import pytest

from workbench.errors import BadInput
from workbench.runtimes.local import LocalRuntime


def labels(planned):
    return [cell.label for cell in planned.cells]


def test_lists_multiply_and_a_group_overrides_the_matrix(plan):
    planned = plan("""
        matrix = {threads = [1, 4], cache = "32M"}
        variants = [{}, {storage = "page-compressed", codec = ["lz4", "zlib"], threads = 2}]""")
    assert labels(planned) == [
        "InnoDB · threads 1",
        "InnoDB · threads 4",
        "Page-compressed lz4 · threads 2",
        "Page-compressed zlib · threads 2",
    ]
    assert {cell.variant["cache"] for cell in planned.cells} == {"32M"}


def test_every_axis_has_its_default(plan):
    [cell] = plan('matrix.storage = "barracuda"').cells
    assert cell.variant.items() >= {"key_block_size": "8k", "page_size": "16k", "cache": "128M"}.items()


def test_an_axis_meant_for_another_storage_does_not_multiply_this_one(plan):
    planned = plan('matrix = {storage = ["innodb", "page-compressed"], codec = ["lz4", "zlib"]}')
    assert labels(planned) == ["InnoDB", "Page-compressed lz4", "Page-compressed zlib"]


def test_a_variant_written_twice_runs_once(plan):
    assert len(plan('variants = [{storage = "innodb"}, {page_size = "16K"}]').cells) == 1


def test_settings_are_an_axis(plan):
    planned = plan("matrix.settings.innodb-doublewrite = [true, false]")
    assert labels(planned) == ["innodb_doublewrite=ON", "innodb_doublewrite=OFF"]


@pytest.mark.parametrize(
    ("group", "reason"),
    [
        ('storage = "barracuda", page_size = "64k"', "pages of 16k or less"),
        ('storage = "barracuda", page_size = "4k"', "larger than the page"),
        ('storage = "page-compressed", codec = "lzma"', "MySQL 8.4 cannot compress pages with lzma"),
        ('storage = "page-compressed", codec = "zstd", server = "mariadb-11.8"', "with zstd"),
        ('storage = "page-compressed", page_size = "4k"', "cannot shrink"),
        ('storage = "innodb", codec = "lz4"', "InnoDB has no codec"),
        ('server = "mariadb-11.8"', "only in Docker"),
        ('memory = "1G"', "limits need Docker"),
        ("cpus = 1", "limits need Docker"),
    ],
)
def test_an_impossible_cell_is_skipped_with_its_reason(plan, group, reason):
    possible, impossible = plan(f"variants = [{{}}, {{{group}}}]", LocalRuntime()).cells
    assert possible.skipped is None
    assert reason in impossible.skipped


def test_a_disk_in_memory_is_refused(plan):
    with pytest.raises(BadInput, match="disk: /dev/shm is in memory"):
        plan('matrix.disk = "/dev/shm"')


def test_too_little_space_is_a_warning(plan):
    [warning] = plan("dataset.rows = 10_000_000_000").warnings
    assert "are free; a trial needs about" in warning


def test_a_huge_matrix_is_refused_before_it_is_expanded(plan):
    with pytest.raises(BadInput, match="the limit is 10,000"):
        plan("\n".join(f"matrix.settings.v{number} = [1, 2]" for number in range(60)))
