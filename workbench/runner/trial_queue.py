"""The queue from which each machine's worker takes its next trial, and which can grow during a run."""

import threading
from collections import deque
from collections.abc import Iterable

from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput
from workbench.model.records import Trial

_CANCEL_POLL_SECONDS = 0.1


class TrialQueue:
    """The waiting trials of each machine, first in, first out. Any thread may use it.

    The result of a trial on one machine may add a trial on another. So the queue stays open until it is empty
    and every machine's worker is waiting, and then it closes for good.
    """

    def __init__(self, machines: Iterable[str]) -> None:
        self._waiting: dict[str, deque[Trial]] = {machine: deque() for machine in machines}
        self._busy = set(self._waiting)
        self._retired: set[str] = set()
        self._is_closed = False
        self._changed = threading.Condition()

    @property
    def machines(self) -> list[str]:
        return list(self._waiting)

    def put(self, machine: str, trial: Trial) -> None:
        """Add a trial behind the machine's others. Raises BadInput if no worker would ever take it."""
        with self._changed:
            if self._is_closed or machine in self._retired:
                raise BadInput("The run has ended, so no trial can be added. Resume it to add repeats.")
            self._waiting[machine].append(trial)
            self._changed.notify_all()

    def take(self, machine: str) -> Trial | None:
        """Remove and return the machine's next trial, or return None at once if it has none."""
        with self._changed:
            return self._waiting[machine].popleft() if self._waiting[machine] else None

    def take_variant(self, machine: str, variant_index: int) -> Trial | None:
        """Remove and return the machine's next trial of this variant, or return None if it has none."""
        with self._changed:
            waiting = self._waiting[machine]
            if found := next((trial for trial in waiting if trial.variant_index == variant_index), None):
                waiting.remove(found)
            return found

    def wait_for_more(self, machine: str, cancel: CancelToken) -> bool:
        """Wait until the machine has a trial and return True, or until the queue closes and return False."""
        with self._changed:
            self._busy.discard(machine)
            while not self._is_closed:
                if self._waiting[machine]:
                    self._busy.add(machine)
                    return True
                if self._busy or any(self._waiting.values()):
                    cancel.check()  # a Cancel takes no lock, so it cannot wake this thread
                    self._changed.wait(_CANCEL_POLL_SECONDS)
                else:
                    self.close()
            return False

    def retire(self, machine: str) -> None:
        """Note that the machine's worker has ended, so that the other workers do not wait for it."""
        with self._changed:
            self._retired.add(machine)
            self._busy.discard(machine)
            self._waiting[machine].clear()
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
