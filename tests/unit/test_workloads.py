"""Workloads as an experiment states them, and the SQL that they come to."""

import pytest

from workbench.databases.dialects.translation import matching_type
from workbench.databases.servers.config_file import read_config_file
from workbench.datasets.database_url import password_in, without_passwords
from workbench.experiment.reading import load_experiment
from workbench.experiment.step_plans import StepPlans
from workbench.model.errors import BadInput

SMALL = 'dataset = {builtin = "sysbench", rows = 100}\n'


def test_a_step_s_key_is_an_axis_and_names_its_variants(plan):
    run_plan = plan(SMALL + "step.insert.seconds = 5\nmatrix.step.insert.rows_per_transaction = [1, 100]")
    assert list(run_plan.experiment.steps) == ["load", "insert"]
    assert [planned.label for planned in run_plan.variants] == ["1 per transaction", "100 per transaction"]
    assert [planned.steps["insert"].rows_per_transaction for planned in run_plan.variants] == [1, 100]


def test_a_sweep_loads_every_variant_alike(plan):
    planned = plan(SMALL + 'steps = ["point-select"]\nmatrix.threads = 64').variants[0]
    assert (planned.threads_of("load"), planned.threads_of("point-select")) == (1, 64)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'step.mine.sql = "SELECT {pda}"',
            'step.mine.sql: sbtest1 has no column "pda". The nearest is "pad"',
        ),
        ("step.mine.seconds = 3", "needs sql, mix, log or a kind"),
        ('step.insert.keys = "zipf"', "not a choice"),
        ('steps = ["load"]\nmatrix.step.insert.rate = [1, 2]', "that step does not run"),
        ("matrix.threads = 1025", "from 1 to 1,024"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(plan, text, message):
    with pytest.raises(BadInput, match=message):
        plan(SMALL + text)


def test_each_family_gets_its_own_words_and_braces_in_strings_stay(plan, prepare):
    text = (
        SMALL
        + """matrix.server = ["mysql-8.4", "postgres-18"]
        [step.mine]
        sql = "SELECT '{nothing} here' FROM sbtest1 WHERE id = {id}"
        sql_postgres = "SELECT 1 FROM sbtest1 WHERE c = '{c}'" """
    )
    run_plan = plan(text)
    step_plans = StepPlans(run_plan.experiment, prepare(text))
    mysql, postgres = (
        step_plans.of(planned.server.family, "mine", planned.steps["mine"]) for planned in run_plan.variants
    )

    assert mysql.templates[0][0] == "SELECT '{nothing} here' FROM sbtest1 WHERE id = "
    assert (postgres.templates[0][0][-4:], postgres.templates[0][1].column.name) == ("c = ", "c")


@pytest.mark.parametrize(
    ("family", "foreign", "own"),
    [
        ("postgres", "int(10) unsigned", "bigint"),
        ("postgres", "bigint unsigned", "numeric(20,0)"),
        ("postgres", "datetime(3)", "timestamp(3)"),
        ("postgres", "geometry", None),
        ("postgres", "bit(9)", None),
        ("mysql", "numeric(10,2)", "decimal(10,2)"),
        ("mysql", "numeric(100,2)", None),
        ("mysql", "integer[]", None),
        ("mysql", "interval", None),
    ],
)
def test_a_type_is_matched_only_by_one_that_holds_all_its_values(family, foreign, own):
    assert matching_type(family, foreign) == own


@pytest.mark.parametrize(
    ("url", "password"),
    [
        ("mysql://me:s3cret@db/shop", "s3cret"),
        ("mysql://me:s3%40cret@db:3307/shop", "s3@cret"),
        ("mysql://me:s3@c/r#et@db/shop", "s3@c/r#et"),
        ("postgres://me@db/shop?password=s3cret&sslmode=require", "s3cret"),
    ],
)
def test_a_password_leaves_the_experiment_as_it_is_read(write, url, password):
    experiment = load_experiment(str(write(f'dataset.url = "{url}"  # ask me@example.org')))
    assert password_in(url) == experiment.dataset.password == password
    assert "s3" not in experiment.text + repr(experiment) + without_passwords(url)
    assert experiment.text.endswith("# ask me@example.org")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.upper])
def test_a_my_cnf_gives_its_server_s_settings_and_lists_the_rest(write, saved):
    text = (
        "[client]\npassword = s3cret\n[mysqld]\nloose-innodb-io-capacity = 900  # SSD\n"
        "skip-innodb-doublewrite\ndatadir = /var/lib/mysql\nbind-address = 0.0.0.0\n"
        "log_bin = /logs/bin\n!includedir /etc/mysql/conf.d\n"
    )
    config_file = read_config_file(write(saved(text), "my.cnf"))
    assert config_file.settings == {"innodb_io_capacity": "900", "innodb_doublewrite": False, "log_bin": True}
    assert {name for names in config_file.left_out.values() for name in names} == {
        "datadir",
        "bind_address",
        "!includedir",
    }


def test_a_postgresql_conf_names_no_command_or_library(write):
    text = "work_mem = '8MB'\narchive_command = 'cp %p /x'\nshared_preload_libraries = 'x'\nport 5433\n"
    config_file = read_config_file(write(text, "postgresql.conf"))
    assert (config_file.family, config_file.settings) == ("postgres", {"work_mem": "8MB"})


def test_a_date_cannot_be_asked_for_as_a_new_value(plan):
    with pytest.raises(BadInput, match="needs a column of whole numbers, text, bytes or UUIDs"):
        plan('dataset.rows = 100\nstep.mine.sql = "SELECT {day#new}"')
