"""A dataset in the SQL of each server family."""

from workbench.dialects.base import Dialect
from workbench.dialects.mysql import MySQLDialect
from workbench.dialects.postgres import PostgresDialect

DIALECTS: dict[str, Dialect] = {dialect.family: dialect for dialect in (MySQLDialect(), PostgresDialect())}
