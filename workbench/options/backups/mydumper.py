"""Backs up with mydumper and restores with myloader, which run in an image of their own."""

import re

from workbench.model.dataset import Dataset
from workbench.model.errors import ImpossibleVariant
from workbench.model.variant import Axis, Variant, one_of, parse_bool
from workbench.options.backups import axes, guards
from workbench.options.backups.base import (
    NOT_REPLICATED_WARNING,
    BackupCommands,
    BackupJob,
    LogicalStrategy,
    join_lines,
    reject_unsafe_names,
)
from workbench.runtimes.base import Software

MYDUMPER = Software("mydumper", recipe="mydumper", suite="bookworm")
_ON_NEW_MYSQL = """\
# UNSAFE with version 0.10: on MySQL 8.4 and later it records no position, and garbles routines.
# Use a newer mydumper on this server."""
_IN_TWO_PASSES = """\
# On MariaDB, two chunks that start on one empty table can deadlock. So first chunks are loaded first.
mkdir "$WORK/first" "$WORK/rest"
for file in "$BACKUP"/*; do
  case ${{file%.gz}} in
    *.00000.sql) ln -sr "$file" "$WORK/first" ;;
    *.[0-9][0-9][0-9][0-9][0-9].sql|*-schema-view.sql|*-schema-triggers.sql|*-schema-post.sql)
      ln -sr "$file" "$WORK/rest" ;;
    *) ln -sr "$file" "$WORK/first" ;;
  esac
done
ln -sr "$BACKUP/metadata" "$WORK/rest"
{loader} --directory="$WORK/first"
{loader} --directory="$WORK/rest\""""


_FORMAT = Axis(
    "mydumper_format",
    "File format",
    "The format of a current mydumper's files. LOAD DATA is faster for large tables.",
    one_of(("load-data", "insert")),
    default="load-data",
    offered=("load-data", "insert"),
    titles={"load-data": "LOAD DATA", "insert": "INSERT"},
)
_DEFERRED_KEYS = Axis(
    "deferred_keys",
    "Keys",
    "Whether a current myloader builds the secondary keys after the rows. That is slower for small tables.",
    parse_bool,
    default=True,
    offered=(True, False),
    titles={True: "keys deferred", False: "keys in place"},
    quiet=True,
)
_SESSION = """\
[myloader_session_variables]
SQL_MODE='NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'
FOREIGN_KEY_CHECKS=0
SQL_LOG_BIN=0"""
_LOCAL_INFILE = "\n[myloader_global_variables]\nlocal_infile=ON"


class Mydumper(LogicalStrategy):
    """A parallel dump in chunks, by Debian's mydumper 0.10 or by a current one from the user's image."""

    name = title = "mydumper"
    help = (
        "mydumper writes chunks in parallel, and myloader loads them in parallel. It is version 0.10, unless "
        "backup_image names an image with version 1.0 or later."
    )
    axes = (
        axes.IMAGE,
        _FORMAT,
        _DEFERRED_KEYS,
        axes.CODEC.narrowed(
            "none", "gzip", "zstd", help="mydumper uses the codec's default level. Version 0.10 has no zstd."
        ),
        axes.THREADS,
        axes.CHUNK_ROWS,
        *axes.OF_REPOSITORIES,
    )

    def software(self, variant: Variant) -> Software:
        return Software(str(variant["backup_image"]), recipe=None) if _is_current(variant) else MYDUMPER

    def title_in(self, variant: Variant) -> str:
        if not _is_current(variant):
            return "mydumper 0.10"
        return f"mydumper {_tagged_version(variant) or 'from ' + str(variant['backup_image'])}"

    def idle_axes(self, variant: Variant) -> set[str]:
        of_current = set() if _is_current(variant) else {_FORMAT.name, _DEFERRED_KEYS.name}
        return super().idle_axes(variant) | of_current

    def why_not_supported(self, job: BackupJob) -> str | None:
        if job.variant["backup_codec"] == "zstd" and not _is_current(job.variant):
            return "mydumper 0.10 has no backup_codec zstd. Name an image with a current one in backup_image."
        return None

    def log_position(self, job: BackupJob) -> str:
        if _is_current(job.variant):
            keys = {"log_file": "SOURCE_LOG_FILE =", "log_position": "SOURCE_LOG_POS ="}
        else:
            keys = {"log_file": "Log:", "log_position": "Pos:"} if job.server.has_show_master_status else {}
        return "\n".join(
            rf"""{name}=$(sed -nE '/^[#\t ]*{key} "?([^"]*)"?$/ {{s//\1/p; q}}' "$BACKUP/metadata")"""
            for name, key in keys.items()
        )

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        reject_unsafe_names(dataset, r"[./\\'`]", "mydumper")
        if _is_current(job.variant):
            return _current_commands(job)
        has_routines = any(program.kind in ("function", "procedure") for program in dataset.manifest.programs)
        # mydumper 0.10 predates the servers that dropped this statement, and garbles their routines too.
        is_too_new = not job.server.has_show_master_status
        if has_routines and is_too_new:
            raise ImpossibleVariant(
                f"mydumper 0.10 garbles the routines of {job.server.title}. "
                "Name an image with a current mydumper in backup_image."
            )
        common = f'--defaults-file="$LOGIN" --threads={job.threads}'
        compress_flag = " --compress" if job.compressor else ""
        return BackupCommands(
            checks=guards.reject_columns(job, guards.UNSAFE_NAME_CONDITION, "mydumper"),
            backup=join_lines(
                "# UNSAFE beside DDL: a table that is renamed or truncated meanwhile can be dumped wrongly.",
                "# UNSAFE for a FLOAT with more than six digits, which is rounded. No account is dumped.",
                "# The position of the binary log, if the server has one, goes into the file metadata.",
                _ON_NEW_MYSQL if is_too_new else "",
                f"mydumper {common} --rows={job.variant['chunk_rows']}{compress_flag} \\",
                "  --triggers --routines --events --regex='^(?!(mysql|sys)\\.)' --outputdir=\"$BACKUP\"",
            ),
            restore=join_lines(
                NOT_REPLICATED_WARNING,
                _IN_TWO_PASSES.format(loader=f"myloader {common}")
                if job.server.locks_empty_table_on_insert
                else f'myloader {common} --directory="$BACKUP"',
            ),
        )


def _is_current(variant: Variant) -> bool:
    return "backup_image" in variant


def _tagged_version(variant: Variant) -> str:
    """Return the version in the tag of the variant's image, such as 1.0.1 for `mydumper:v1.0.1-3`, or ""."""
    tagged = re.search(r":v?(\d+\.\d+(?:\.\d+)?)[^/:]*$", str(variant["backup_image"]))
    return tagged[1] if tagged else ""


def _current_commands(job: BackupJob) -> BackupCommands:
    variant, server = job.variant, job.server
    tagged = _tagged_version(variant)
    mistagged = guards.or_exit(f"The image is tagged {tagged}, but holds $version.")
    check_version = join_lines(
        'version=$(mydumper --version); echo "$version" >&2',
        r"[[ $version =~ ^mydumper\ v?[1-9] ]] "
        + guards.or_exit("This needs mydumper 1.0 or later, not $version."),
        f"[[ $version == *{tagged}* ]] {mistagged}" if tagged else "",
    )
    common = f'--defaults-file="$LOGIN" --threads={job.threads}'
    if server.software.recipe == "conda":  # mydumper does not recognise this build
        common += f" --server-version=mysql-{'.'.join([*server.version.split('.'), '0', '0'][:3])}"
    file_format = "LOAD_DATA" if variant[_FORMAT.name] == "load-data" else "INSERT"
    compress = f" --compress={job.compressor.program}" if job.compressor else ""
    settings = _SESSION + (_LOCAL_INFILE if file_format == "LOAD_DATA" else "")
    keys = "AFTER_IMPORT_PER_TABLE" if variant[_DEFERRED_KEYS.name] else "SKIP"
    return BackupCommands(
        checks=guards.reject_columns(job, guards.UNSAFE_NAME_CONDITION, "mydumper"),
        backup=join_lines(
            check_version,
            "# UNSAFE for a FLOAT with more than six digits, which is rounded. No account is dumped.",
            "# The position of the binary log, if the server has one, goes into the file metadata.",
            f"mydumper {common} --rows={variant['chunk_rows']}{compress} \\",
            f"  --format={file_format} --load-data-character-set=binary --source-data=1 --dirty \\",
            "" if job.storage.has_transactions else "  --no-trx-tables \\",
            "  --triggers --routines --events --regex='^(?!(mysql|sys)\\.)' --outputdir=\"$BACKUP\"",
        ),
        restore=join_lines(
            NOT_REPLICATED_WARNING,
            "# UNSAFE: local_infile is on for the whole server while the rows are loaded."
            if file_format == "LOAD_DATA"
            else "",
            f"cat > \"$WORK/myloader.cnf\" <<'END'\n{settings}\nEND",
            f'myloader {common} --defaults-extra-file="$WORK/myloader.cnf" \\',
            f'  --optimize-keys={keys} --fifodir="$WORK/fifo" --directory="$BACKUP"',
        ),
    )
