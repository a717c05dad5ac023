"""The axes that several backup strategies share."""

from workbench.agent.compressors import COMPRESSORS
from workbench.model.link import Link
from workbench.model.variant import Axis, one_of, parse_bool, parse_image_name, whole_number

CODEC = Axis(
    "backup_codec",
    "Codec",
    "How the backup is compressed. lz4 and zstd are fast; xz is the smallest and by far the slowest.",
    one_of(("none", *COMPRESSORS)),
    default="none",
    offered=("none", *COMPRESSORS),
    quiet=True,
)
LEVEL = Axis(
    "backup_level",
    "Level",
    "The compression level. If it is unset, the codec's own default applies.",
    whole_number(0, 19),
    offered=(1, 3, 6, 9),
    label="level {}",
)
THREADS = Axis(
    "backup_threads",
    "Threads",
    "The number of threads or jobs of the backup and of the restore.",
    whole_number(1, 64),
    default=2,
    offered=(1, 2, 4, 8, 16),
    label="{}-way",
)
CHUNK_ROWS = Axis(
    "chunk_rows",
    "Chunk rows",
    "The number of rows in each file. A table is restored in parallel only if it has several files.",
    whole_number(1, 10**9),
    default=100_000,
    offered=(10_000, 100_000, 500_000, 1_000_000),
    label="chunks of {}",
    titles={10_000: "10k", 100_000: "100k", 500_000: "500k", 1_000_000: "1M"},
)
INCREMENTAL = Axis(
    "incremental",
    "Kind",
    "An incremental backup holds the changes since the backup before it. A restore needs the whole chain.",
    parse_bool,
    default=False,
    offered=(False, True),
    titles={False: "full", True: "incremental"},
    quiet=True,
)
DISK = Axis(
    "backup_disk",
    "Backup disk",
    "A folder on the disk that the backup is written to. By default this is the trial's own disk.",
    str,
    folder_label="backup on {}",
)
DIFFERENTIAL = Axis(
    "differential",
    "Differential",
    "A differential backup holds all changes since the full one. A restore needs only those two.",
    parse_bool,
    default=False,
    offered=(False, True),
    titles={False: "not differential", True: "differential"},
    quiet=True,
)
IMAGE = Axis("backup_image", "Image", "The image that holds your tools.", parse_image_name)
REPOSITORY = Axis(
    "repository",
    "Repository",
    "Where finished backups are kept. restic and borg compress, and store equal pieces only once. They need "
    "Docker.",
    one_of(("folder", "restic", "borg")),
    default="folder",
    offered=("folder", "restic", "borg"),
    quiet=True,
)
ENCRYPTED = Axis(
    "backup_encrypted",
    "Encryption",
    "Whether the repository is encrypted. restic always encrypts, and a folder is encrypted by rclone.",
    parse_bool,
    default=False,
    offered=(False, True),
    titles={False: "not encrypted", True: "encrypted"},
    quiet=True,
)
NO_LINK = "none"
S3_LINK = Axis(
    "s3_link",
    "S3 link",
    "Keeps the repository on an S3 server beside the trial, behind a link of this speed and round-trip time, "
    'such as "1 Gbit/s, 10 ms". It needs Docker.',
    lambda typed: NO_LINK if str(typed).strip().lower() == NO_LINK else str(Link.parse(typed)),
    default=NO_LINK,
    offered=(NO_LINK, "100 Mbit/s, 20 ms", "1 Gbit/s, 10 ms"),
    label="S3 at {}",
    quiet=True,
)
OF_CHAINS = (INCREMENTAL, DIFFERENTIAL)
OF_REPOSITORIES = (REPOSITORY, ENCRYPTED, S3_LINK)
OPTIONAL = (DIFFERENTIAL, *OF_REPOSITORIES)
"""The axes that a variant holds only where they differ from their defaults."""
