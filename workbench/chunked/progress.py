"""The interface through which a dump, a restore or a check tells how far it has come."""


class Progress:
    """Ignores the progress. A subclass shows it, and must expect calls from several threads."""

    def begin(self, activity: str, total: int) -> None:
        """Announce an activity and its amount of work, which may be an estimate."""

    def advance(self, activity: str, amount: int) -> None:
        """Report that this much more of the activity's work is done."""


NO_PROGRESS = Progress()
ROWS, TABLES = "Rows", "Tables"
