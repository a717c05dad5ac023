import pytest

from workbench.errors import Failure
from workbench.servers import SERVERS
from workbench.servers.mysql_family import as_options

prove = SERVERS["mysql-8.4"].prove


def test_a_number_that_became_zero_was_ignored_and_not_rounded():
    with pytest.raises(Failure, match="a = 0, not 2"):
        prove({"a": 2}, {"a": "0"})


def test_postgres_s_own_units_are_no_rounding():
    proven = SERVERS["postgres-18"].prove({"a": 1024, "b": "100k"}, {"a": "1GB", "b": "104kB"})
    assert [setting.rounded for setting in proven.values()] == [False, True]


def test_settings_become_single_arguments():
    options = as_options({"a_b": "1 GiB", "c": False, "d": "x y; z", "log_bin": "off"})
    assert options == ["--a-b=1073741824", "--c=OFF", "--d=x y; z", "--skip-log-bin"]


@pytest.mark.parametrize(
    ("requested", "effective", "rounded"),
    [("16M", "16777216", False), (1, "ON", False), (75, "75.000000", False), ("130M", "268435456", True)],
)
def test_a_setting_is_read_back(requested, effective, rounded):
    assert prove({"a": requested}, {"a": effective})["a"].rounded is rounded


@pytest.mark.parametrize("variables", [{}, {"method": "fsync"}])
def test_an_ignored_or_substituted_setting_fails(variables):
    with pytest.raises(Failure, match="method"):
        prove({"method": "O_DIRECT"}, variables)
