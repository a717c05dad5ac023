"""The shell text that keeps finished backups and archived logs in a folder, in restic or in borg.

Each backup of a chain is an entry of its own, so a restore fetches only the entries that it needs.
"""

from dataclasses import dataclass, replace

from workbench.model.link import Link
from workbench.model.variant import Variant
from workbench.options.backups import chain
from workbench.options.backups.base import join_lines
from workbench.options.backups.guards import or_exit
from workbench.runtimes.base import Software

TOOLS = Software("repositories", recipe="repositories", uses_loopback=True)
S3_SERVER = Software("seaweedfs", "conda", ("seaweedfs 4.*",), uses_loopback=True)

_CHECK_NAME = "[[ ${1-} =~ ^[A-Za-z0-9][A-Za-z0-9_-]*$ ]] " + or_exit(
    "Give a name of letters, digits and dashes."
)
_NEWEST_FILES = join_lines(
    f"[[ -d $BACKUP && ! -e $BACKUP/UNFINISHED ]] {or_exit('$BACKUP holds no finished backup.')}",
    chain.FIND_LAST,
    "# An increment is stored without the backups before it.",
    'cd "$BACKUP"; files=.; (( last == 0 )) || files=increment-$last',
)


@dataclass(frozen=True)
class RepositoryCommands:
    """The scripts of a repository. `store`, `fetch` and `remove` take the name of an entry as $1."""

    create: str
    store: str
    """Stores the newest backup that $BACKUP holds."""
    fetch: str
    """Adds a stored backup to $BACKUP."""
    names: str
    """Prints the name of each entry."""
    remove: str
    store_log: str = ""
    """Moves the archived logs from $ARCHIVE into the repository. Empty if they stay where they are."""
    fetch_log: str = ""
    """Copies the logs that were stored since the time $1, or all, into $ARCHIVE."""
    remove_log: str = ""
    """Removes the logs that were stored before the time $1."""

    def after(self, setup: str) -> "RepositoryCommands":
        """Return the scripts with the tool's set-up, and with the checks that all repositories share."""
        return replace(
            self,
            create=join_lines(setup, self.create),
            store=join_lines(_CHECK_NAME, setup, _NEWEST_FILES, self.store),
            fetch=join_lines(_CHECK_NAME, setup, 'mkdir -p -m 700 "$BACKUP"', self.fetch),
            names=join_lines(setup, self.names),
            remove=join_lines(_CHECK_NAME, setup, self.remove),
        )


@dataclass(frozen=True)
class Repository:
    """Where a variant keeps its backups."""

    kind: str = "folder"
    is_encrypted: bool = False
    link: Link | None = None
    """The link to the S3 server, or None for a repository on a disk."""

    @classmethod
    def of(cls, variant: Variant) -> "Repository":
        kind, link = str(variant.get("repository", "folder")), variant.get("s3_link")
        is_encrypted = kind == "restic" or bool(variant.get("backup_encrypted"))
        return cls(kind, is_encrypted, Link.parse(link) if link else None)

    @property
    def is_plain(self) -> bool:
        """Whether the backups stay as and where the strategy wrote them."""
        return self == Repository()

    @property
    def deduplicates(self) -> bool:
        return self.kind != "folder"

    @property
    def software(self) -> list[Software]:
        return [] if self.is_plain else [TOOLS, *([S3_SERVER] if self.link else [])]

    @property
    def commands(self) -> RepositoryCommands:
        if self.is_plain:
            return _HARD_LINKS
        remote = self._rclone("log")
        return replace(
            {"folder": self._archives, "restic": self._restic, "borg": self._borg}[self.kind](),
            store_log=join_lines(
                remote,
                'rclone move --no-traverse --include="*.zst" "$ARCHIVE" "$remote"',
                '[[ ! -e $ARCHIVE/next ]] || rclone copyto "$ARCHIVE/next" "$remote/next"',
            ),
            fetch_log=join_lines(
                'mkdir -p -m 700 "$ARCHIVE"',
                remote,
                'rclone copy --ignore-existing --include=/next --include="*.history.zst" '
                '"$remote" "$ARCHIVE"',
                'age=(); [[ -z ${1-} ]] || age=(--max-age="$(( $(date +%s) - $(date -d "$1" +%s) + 60 ))s")',
                'rclone copy --transfers=8 --use-server-modtime --exclude=/next "${age[@]}" '
                '"$remote" "$ARCHIVE"',
            ),
            remove_log=join_lines(
                remote,
                'before=$(date -d "${1:?give a time}" +%s); age=$(( $(date +%s) - before + 60 ))s',
                'rclone delete --use-server-modtime --min-age="$age" \\',
                '  --exclude=/next --exclude="*.history.zst" "$remote"',
            ),
        )

    def _rclone(self, folder: str) -> str:
        """Return the commands that set $remote to rclone's name for a folder of the repository."""
        on_s3 = join_lines(
            "# The keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or from the machine's role.",
            'export RCLONE_S3_PROVIDER=Other RCLONE_S3_ENDPOINT="$S3_ENDPOINT"',
            'export RCLONE_S3_NO_CHECK_BUCKET=true RCLONE_S3_REGION="${AWS_DEFAULT_REGION-}"',
            f"remote=:s3,env_auth:$BUCKET/{folder}",
        )
        encrypted = join_lines(
            _set_secret("RCLONE_CRYPT_PASSWORD", 'rclone obscure - < "$PASSWORD_FILE"'),
            'export RCLONE_CRYPT_REMOTE="$remote"; remote=:crypt:',
        )
        return join_lines(
            "export RCLONE_CONFIG=/dev/null RCLONE_QUIET=true",
            on_s3 if self.link else f'remote=$REPOSITORY/{folder}; mkdir -p -m 700 "$remote"',
            encrypted if self.is_encrypted else "",
        )

    def _archives(self) -> RepositoryCommands:
        return RepositoryCommands(
            'rclone lsf "$remote" > /dev/null',
            join_lines(
                "# S3 takes at most 10,000 parts. The second file marks an entry as complete.",
                'part=$(( $(du -sm --apparent-size "$files" | cut -f1) / 5000 + 16 ))M',
                'tar -c --sparse "$files" | rclone rcat --s3-chunk-size="$part" "$remote/$1.tar"',
                'echo | rclone rcat "$remote/$1.complete"',
            ),
            'rclone cat "$remote/$1.tar" | tar -x --no-same-owner -C "$BACKUP"',
            r"""rclone lsf "$remote" | sed -n 's/\.complete$//p'""",
            'rclone deletefile "$remote/$1.complete"; rclone deletefile "$remote/$1.tar"',
        ).after(self._rclone("backups"))

    def _restic(self) -> RepositoryCommands:
        place = "s3:$S3_ENDPOINT/$BUCKET" if self.link else "$REPOSITORY"
        return RepositoryCommands(
            "restic init --quiet",
            'restic backup --quiet --tag="$1" "$files"',
            'restic restore --quiet --no-lock --sparse --tag="$1" --target="$BACKUP" latest',
            "restic snapshots --no-lock --json | "
            r"""{ grep -o '"tags":\["[^"]*' || true; } | cut -d '"' -f 4""",
            'restic forget --quiet --tag="$1" --unsafe-allow-remove-all --prune',
        ).after(f'export RESTIC_REPOSITORY="{place}/backups" RESTIC_PASSWORD_FILE="$PASSWORD_FILE"')

    def _borg(self) -> RepositoryCommands:
        access = (
            _set_secret("BORG_PASSPHRASE", 'cat "$PASSWORD_FILE"')
            if self.is_encrypted
            else "export BORG_UNKNOWN_UNENCRYPTED_REPO_ACCESS_IS_OK=yes"
        )
        return RepositoryCommands(
            f"borg init --make-parent-dirs --encryption={'repokey-blake2' if self.is_encrypted else 'none'}",
            'borg create --compression=zstd --sparse "::$1" "$files"',
            'cd "$BACKUP"; borg extract --sparse "::$1"',
            "borg list --short",
            'borg delete "::$1"; borg compact',
        ).after(join_lines('export BORG_REPO="$REPOSITORY/backups"', access))


def _set_secret(name: str, command: str) -> str:
    """Return commands that export a command's output. A report would hide the value of a plain assignment."""
    return f'text=$({command}); printf -v {name} %s "$text"; export {name}'


_HARD_LINKS = RepositoryCommands(
    'mkdir -p -m 700 "$REPOSITORY/backups"',
    join_lines(
        "# Hard links take no time and no space, so $BACKUP and $REPOSITORY must be on one filesystem.",
        'entry=$REPOSITORY/backups/$1; rm -rf "$entry.part"; mkdir -m 700 "$entry.part"',
        'cp -al "$files" "$entry.part"; mv -T "$entry.part" "$entry"',
    ),
    'cp -al "$REPOSITORY/backups/$1/." "$BACKUP"',
    'ls -I "*.part" "$REPOSITORY/backups"',
    'entry=$REPOSITORY/backups/$1; mv -T "$entry" "$entry.part"; rm -r "$entry.part"',
).after("")
