"""Dump MySQL or MariaDB databases in chunks, or restore such a dump into a server that lacks them."""

import argparse
import signal
import sys
from pathlib import Path

import pymysql

from workbench.agent.compressors import COMPRESSORS
from workbench.agent.mysql_session import describe_error
from workbench.agent.signals import on_termination
from workbench.chunked.connection import connector
from workbench.chunked.dump import Dumper
from workbench.chunked.manifest import ChunkedError
from workbench.chunked.restore import restore


def positive_integer(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 -m workbench.chunked", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    dump_parser = actions.add_parser("dump")
    restore_parser = actions.add_parser("restore")
    for action_parser in (dump_parser, restore_parser):
        action_parser.add_argument(
            "--defaults-file", required=True, help="an option file with a [client] login"
        )
        action_parser.add_argument("--folder", required=True, type=Path, help="the folder of the dump")
        action_parser.add_argument(
            "--threads", type=positive_integer, default=4, help="how many connections work in parallel"
        )
    dump_parser.add_argument(
        "--chunk-rows", type=positive_integer, default=100_000, help="the most rows in one file"
    )
    dump_parser.add_argument("--codec", choices=COMPRESSORS, help="the program that compresses each file")
    dump_parser.add_argument("--level", type=int, help="the compression level")
    dump_parser.add_argument("databases", nargs="*", help="by default, all except the system databases")
    restore_parser.add_argument("--resume", action="store_true", help="finish an interrupted restore")
    return parser.parse_args()


def interrupt_on_termination() -> None:
    """Turn SIGTERM and SIGHUP into KeyboardInterrupt, so that the clean-up runs."""
    on_termination(signal.default_int_handler)


def main() -> None:
    arguments = parse_arguments()
    interrupt_on_termination()
    try:
        if arguments.action == "dump":
            Dumper(arguments.folder, arguments.chunk_rows, arguments.codec, arguments.level).take(
                connector(arguments.defaults_file), arguments.databases, arguments.threads
            )
        else:
            restore(connector(arguments.defaults_file), arguments.folder, arguments.threads, arguments.resume)
    except pymysql.MySQLError as error:
        sys.exit(describe_error(error))
    except (ChunkedError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
