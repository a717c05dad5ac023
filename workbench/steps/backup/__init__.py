"""The step `backup`, which backs the server up with the variant's strategy, once or in a chain."""

from workbench.steps.backup.measurement import TakenBackup
from workbench.steps.backup.options import BackupOptions
from workbench.steps.backup.result import (
    ADDED_SIZE,
    BACKUP_RATIO,
    BACKUP_SIZE,
    BACKUP_TIME,
    CHAIN_SIZE,
    OF_BACKUP,
    BackupResult,
    ChainLink,
    Disturbance,
    backup_before,
    restore_of,
)
from workbench.steps.backup.step import Backup, take_backups

__all__ = [
    "ADDED_SIZE",
    "BACKUP_RATIO",
    "BACKUP_SIZE",
    "BACKUP_TIME",
    "CHAIN_SIZE",
    "OF_BACKUP",
    "Backup",
    "BackupOptions",
    "BackupResult",
    "ChainLink",
    "Disturbance",
    "TakenBackup",
    "backup_before",
    "restore_of",
    "take_backups",
]
