"""The axes of single tables: how they are read, merged, labelled and refused."""

import pytest

from workbench.experiment.added_variant import complete_variant
from workbench.model.errors import BadInput
from workbench.model.variant import nested_variant, table_axes

SAAS = 'dataset.builtin = "saas"\nmatrix.server = "mariadb-11.8"\n'


def only(plan, group):
    [planned] = plan(f"{SAAS}[[variants]]\n{group}").variants
    return planned


def test_a_table_gets_the_defaults_of_its_own_storage_and_keeps_the_variant_s_encryption(plan):
    planned = only(plan, 'storage = "page-compressed"\nencrypted = true\ntable.events.storage = "barracuda"')

    assert nested_variant(planned.variant)["table"] == {
        "events": {"storage": "barracuda", "key_block_size": "8k", "encrypted": True}
    }
    assert planned.skipped is None


def test_one_axis_of_a_table_keeps_the_variant_s_storage(plan):
    planned = only(plan, 'storage = "barracuda"\ntable.events.key_block_size = 4')

    assert table_axes(planned.variant)["events"] == {
        "storage": "barracuda",
        "key_block_size": "4k",
        "encrypted": False,
    }


def test_lists_multiply_out_and_a_table_that_does_not_differ_is_left_out(plan):
    made = plan(
        f'{SAAS}[[variants]]\ntable.events = {{storage = ["innodb", "barracuda"], key_block_size = [8, 4]}}'
    )

    assert [(one.label, one.skipped) for one in made.variants] == [
        ("InnoDB", None),
        ("InnoDB · Barracuda 8k for events", None),
        ("InnoDB · Barracuda 4k for events", None),
    ]
    assert "table" not in nested_variant(made.variants[0].variant)
    assert not made.warnings


@pytest.mark.parametrize("key", ['table."shop.orders".storage', "table.shop.orders.storage"])
def test_a_name_may_hold_its_database(plan, write, key):
    write("CREATE TABLE t (id int);", "d.sql")
    made = plan(f'dataset.files = ["d.sql"]\n[[variants]]\n{key} = "barracuda"')

    [planned] = made.variants
    assert list(table_axes(planned.variant)) == ["shop.orders"]
    assert complete_variant(made.experiment, planned.variant) == planned.variant


@pytest.mark.parametrize(
    ("group", "reason"),
    [
        ('table.events.storage = "heap"', "Heap is for PostgreSQL."),
        ('table.events.codec = "lz4"', "InnoDB has no codec."),
        ('table.events = {storage = "myrocks", codec = "lzma"}', "MyRocks has no codec lzma"),
        ('table.events.storage = "tokudb"', "MariaDB 11.8 has no TokuDB"),
        ('table.events.storage = "myisam-packed"', "cannot be combined with other storages"),
        (
            'storage = "page-compressed"\ntable.events.codec = "lz4"',
            "Page-compressed zlib and Page-compressed lz4 cannot share a server, because "
            "innodb_compression_algorithm holds for all tables.",
        ),
        ('backup = "mariabackup"\npage_size = "32k"\ntable.events.storage = "barracuda"', "16k or less"),
    ],
)
def test_an_impossible_table_skips_its_variant(plan, group, reason):
    assert reason in only(plan, group).skipped


@pytest.mark.parametrize(
    ("group", "message"),
    [
        (
            'table.event.storage = "barracuda"',
            'table.event: the dataset has no such table. The nearest is "events"',
        ),
        ('table.events.page_size = "8k"', "table.events.page_size: a server has one page size"),
        ('table.events.cache = "1G"', "table.events.cache: unknown key"),
        ('table.events = "barracuda"', "table.events: this must be a table"),
        ('table.events.storage = "baracuda"', 'The nearest is "barracuda"'),
    ],
)
def test_a_mistake_names_its_key(plan, group, message):
    with pytest.raises(BadInput) as error:
        only(plan, group)

    assert message in str(error.value)


def test_two_engines_divide_the_cache(plan):
    planned = only(plan, 'table.events.storage = "myrocks"\ntable.users.storage = "barracuda"')

    assert planned.cache_settings("128M") == {
        "innodb_buffer_pool_size": "64M",
        "rocksdb_block_cache_size": "64M",
    }
