"""What the user can ask of a run, from any thread. Asking is not yet having happened."""

from workbench.cancel import Cancel


class Controls:
    def __init__(self) -> None:
        self.cancel = Cancel()
        self.paused = False
        """Takes effect between trials, so that no measurement holds a pause."""
        self._trial = Cancel(self.cancel)

    def stop(self) -> None:
        self.cancel.request()

    def skip_trial(self) -> None:
        self._trial.request()

    def next_trial(self) -> Cancel:
        self._trial = Cancel(self.cancel)
        return self._trial
