"""A mix as the user writes it, and as it is derived from logged statements."""

import tomllib
from pathlib import Path

import pytest

from workbench.datasets.query_logs.grouping import Grouping
from workbench.datasets.query_logs.summary import LogSummary
from workbench.experiment.mix_text import mix_toml
from workbench.experiment.reading import parse_experiment
from workbench.model.dataset import Column, Dataset, Index, Manifest, Table
from workbench.model.errors import BadInput
from workbench.steps.mix.from_log import mix_of


def table(name, key, indexes=(), **types):
    columns = tuple(Column(column, kind, refers=column.endswith("_id")) for column, kind in types.items())
    return Table("shop", name, "", columns, key, name, 10, 100, indexes=indexes)


SHOP = Dataset(
    Path(),
    Manifest(
        (
            table(
                "orders",
                ("id",),
                id="bigint",
                user_id="int",
                status="varchar(9)",
                total="decimal(9,2)",
                at="datetime",
                doc="json",
            ),
            table(
                "users",
                ("id",),
                (Index("u", ("email",), unique=True),),
                id="int",
                email="varchar(99)",
                status="int",
            ),
            table("likes", ("user_id", "order_id"), user_id="int", order_id="bigint"),
        )
    ),
)


def mix(*statements, log_family="mysql", family=None):
    grouping = Grouping(log_family)
    grouping.add((sql.encode(), 1, 1.0, b"", b"") for sql in statements)
    summary = LogSummary("the log", log_family, grouping.shapes(), grouping.unshaped)
    return mix_of(summary, SHOP, family or log_family)


def bound(sql, **families):
    [query] = mix(sql, **families).queries
    return query.sql.replace("`", "").replace('"', "")


@pytest.mark.parametrize(
    ("logged", "expected"),
    [
        ("status = 'paid' AND 7 = user_id", "status = {orders.status} AND {orders.user_id} = user_id"),
        ("id = 5 OR id = -6 OR id = 5", "id = {orders.id} OR id = {orders.id#2} OR id = {orders.id}"),
        ("id IN (4, 9)", "id IN ({orders.id}, {orders.id#2})"),
        ("(user_id, id) > (4, 9)", "(user_id, id) > ({orders.user_id}, {orders.id})"),
        ("id BETWEEN 500 AND 599", "id BETWEEN {orders.id} AND {orders.id} + 99"),
        (
            "at >= '2024-01-01' AND at < '2024-01-02'",
            "at >= {orders.at} AND at < {orders.at} + INTERVAL '86400' SECOND",
        ),
        ("at > NOW() - INTERVAL 400 DAY", "at > NOW() - INTERVAL '400' DAY"),
        ("at > FROM_UNIXTIME(1700000000)", "at > {orders.at}"),
        ("DATE(at) = '2024-01-01'", "DATE(at) = DATE({orders.at})"),
        ("status LIKE 'pa%'", "status LIKE CONCAT(LEFT({orders.status}, 2), '%')"),
        (
            "user_id IN (SELECT id FROM users WHERE status = 3)",
            "user_id IN (SELECT id FROM users WHERE status = {users.status})",
        ),
        ("total IS NULL ORDER BY 1 LIMIT 250", "total IS NULL ORDER BY 1 LIMIT 250"),
    ],
)
def test_a_value_that_is_compared_with_a_column_is_drawn_from_it(logged, expected):
    assert bound(f"SELECT id FROM orders WHERE {logged}") == f"SELECT id FROM orders WHERE {expected}"


@pytest.mark.parametrize(
    ("logged", "expected"),
    [
        (
            "UPDATE orders SET status = 'paid', total = total + 5 WHERE id = 7",
            "UPDATE orders SET status = {orders.status#2}, total = total + 5 WHERE id = {orders.id}",
        ),
        (
            "UPDATE users SET email = 'a@b' WHERE id = 7",
            "UPDATE users SET email = email WHERE id = {users.id}",
        ),
        (
            "INSERT INTO users (email, status) VALUES ('a', 1), ('b', DEFAULT)",
            "INSERT INTO users (email, status, id) VALUES ({users.email#new}, {users.status}, "
            "{users.id#new}), ({users.email#new2}, DEFAULT, {users.id#new2})",
        ),
        (
            "INSERT INTO likes VALUES (1, 2)",
            "INSERT IGNORE INTO likes (user_id, order_id) VALUES ({likes.user_id}, {likes.order_id#2})",
        ),
        (
            "REPLACE INTO users VALUES (1, 'a', 2)",
            "REPLACE INTO users (id, email, status) VALUES ({users.id}, {users.email}, {users.status})",
        ),
        (
            "DELETE FROM prod.orders WHERE prod.orders.id = 3",
            "DELETE FROM orders WHERE orders.id = {orders.id}",
        ),
        (
            "SELECT DISTINCTROW `o` . `id` , COUNT ( * ) , `NOW` ( ) FROM `orders` `o` "
            "WHERE `id` IN (...) LIMIT ?",
            "SELECT DISTINCT o.id, COUNT(*), NOW() FROM orders AS o "
            "WHERE id IN ({orders.id}, {orders.id#2}, {orders.id#3}) LIMIT 10",
        ),
        (
            "INSERT INTO `users` ( `email` , `status` ) VALUES (...) /* , ... */",
            "INSERT INTO users (email, status, id) "
            "VALUES ({users.email#new}, {users.status}, {users.id#new})",
        ),
    ],
)
def test_changes_find_rows_and_do_not_collide(logged, expected):
    assert bound(logged) == expected


def test_postgres_parameters_and_arrays_are_drawn_too():
    logged = "SELECT id FROM public.orders WHERE id = ANY('{1,2}') AND at > $1::timestamp LIMIT $2"
    assert bound(logged, log_family="postgres") == (
        "SELECT id FROM orders WHERE id IN ({orders.id}, {orders.id#2}) AND at > {orders.at} LIMIT 10"
    )


def test_a_log_runs_on_the_other_family_with_its_indexes_usable():
    assert bound("SELECT IFNULL(total, 0) FROM orders ORDER BY at DESC LIMIT 5, 3", family="postgres") == (
        "SELECT COALESCE(total, 0) FROM orders ORDER BY at DESC LIMIT 3 OFFSET 5"
    )


@pytest.mark.parametrize(
    ("family", "sql"),
    [
        *(
            ("mysql", sql)
            for sql in (
                "DROP TABLE orders",
                "/*!50000 DROP TABLE orders */",
                "TRUNCATE orders",
                "SET GLOBAL general_log = 0",
                "CALL purge_all()",
                "LOAD DATA INFILE '/etc/passwd' INTO TABLE orders",
                "SELECT * FROM orders INTO OUTFILE '/tmp/x'",
                "SELECT LOAD_FILE('/etc/passwd') FROM orders",
                "SELECT SLEEP(9) FROM orders",
                "UPDATE mysql.user SET x = 1",
                "SELECT * FROM elsewhere",
                "SELECT 1",
                "SELECT id FROM orders WHERE status = 'cut short",
            )
        ),
        *(
            ("postgres", sql)
            for sql in (
                "SELECT * INTO copy FROM orders",
                "SELECT pg_catalog.pg_terminate_backend(id) FROM orders",
                "COPY orders TO PROGRAM 'true'",
                "WITH gone AS (DELETE FROM elsewhere RETURNING id) SELECT * FROM orders",
                "DO $$ BEGIN DELETE FROM orders; END $$",
                "EXPLAIN ANALYZE DELETE FROM orders",
            )
        ),
    ],
)
def test_only_reads_and_row_changes_of_the_dataset_are_kept(family, sql):
    found = mix(sql, "SELECT id FROM users", log_family=family)
    assert ([query.name for query in found.queries], found.covered_share) == (["select-users"], 0.5)
    assert found.description[-1].endswith("1 of them, or 50.0% of the logged time.")


def test_a_second_statement_is_screened_by_itself():
    assert bound("BEGIN; SELECT id FROM users; DROP TABLE users; COMMIT") == "SELECT id FROM users"


@pytest.mark.parametrize("family", ["mysql", "postgres"])
@pytest.mark.parametrize(
    "logged",
    [
        "SELECT 'SECRET' AS a, 40404 FROM orders /* SECRET */ WHERE total * 40404 > id -- SECRET",
        "SELECT CASE WHEN total > 40404 THEN 'SECRET' ELSE N'SECRET' END FROM orders",
        "SELECT status FROM orders GROUP BY status HAVING SUM(total) > 40404.5",
        "SELECT id FROM orders WHERE CONCAT(status, id) LIKE '%SECRET%' OR x'40404040' = 'SECRET'",
        "SELECT /*+ SET_VAR(a = 'SECRET') */ COALESCE(status, 'SECRET') FROM orders",
        "UPDATE orders SET status = CONCAT(status, 'SECRET'), total = total - 40404 WHERE id = 40404",
        "INSERT INTO orders (id, status) SELECT 40404, 'SECRET' FROM users",
        "SELECT id FROM orders WHERE at > CAST('SECRET' AS DATE) + id",
    ],
)
def test_no_value_of_the_log_stays_in_the_mix(family, logged):
    found = mix(logged, "CREATE USER a IDENTIFIED BY 'SECRET'", log_family=family)
    assert "SECRET" not in repr(found) and "40404" not in repr(found)


def test_a_report_does_not_even_show_the_values_that_give_a_query_its_structure():
    [query] = mix("SELECT JSON_EXTRACT(doc, '$.plan'), DATE_FORMAT(at, '%Y') FROM orders LIMIT 250").queries
    assert all(text in query.sql and text not in query.shown_sql for text in ("$.plan", "%Y", "250"))


def test_queries_are_weighed_by_their_count_and_named_after_their_table():
    found = mix(
        *(f"SELECT id FROM users WHERE id = {n}" for n in range(3)), "SELECT email FROM users", "COMMIT"
    )
    assert [(query.name, query.weight) for query in found.queries] == [
        ("select-users", 3),
        ("select-users-2", 1),
    ]
    assert found.covered_share == 1


def test_a_log_of_another_database_is_refused():
    with pytest.raises(BadInput, match=r"holds no query of the dataset's tables.*such as posts"):
        mix("SELECT * FROM posts")


def test_the_printed_mix_takes_the_place_of_the_log():
    found = mix("SELECT id FROM orders WHERE status LIKE 'a%'", "DELETE FROM users WHERE id = 1")
    text = "[step.app]\nlog = 'slow.log'\nseconds = 2".replace(
        "log = 'slow.log'", mix_toml("app", found.queries, found.description)
    )
    queries = parse_experiment(text, Path("e.toml")).steps["app"].mix
    assert [(one.name, one.sql) for one in queries] == [(one.name, one.sql) for one in found.queries]
    assert tomllib.loads(text)["step"]["app"].keys() == {"mix", "seconds"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("step.app.mix = []", "write it like"),
        ('step.app.mix = [{ name = "a" }]', "query 1: it needs its sql"),
        ('step.app.mix = [{ sql = "SELECT 1", wieght = 2 }]', 'The nearest is "weight"'),
        ('step.app.mix = [{ sql = "SELECT 1", weight = -1 }]', "not negative"),
        ('step.app.mix = [{ sql = "SELECT 1", weight = 0 }]', "every weight is 0"),
        (
            'step.app.mix = [{ name = "a-b", sql = "S" }, { name = "A_b", sql = "S" }]',
            '2 queries are named "a-b"',
        ),
        ('step.app = { sql = "S", mix = [{ sql = "S" }] }', "a step with mix cannot have this too"),
        ('step.app.log = "missing.log"', "step.app.log: .*missing.log"),
        ('step.app.log = "source"', "needs a live database"),
        ('step.app.sql = "S"\nmatrix.step.app.log = ["a", "b"]', "all variants run the same mix"),
    ],
)
def test_a_mistake_in_a_mix_is_named(text, message):
    with pytest.raises(BadInput, match=message):
        parse_experiment(text, Path("e.toml"))


def test_a_step_of_the_user_s_may_still_be_called_mix():
    assert parse_experiment('step.mix.sql = "SELECT 1"', Path("e.toml")).steps["mix"].kind == "query"
