"""Proves before the trials that this machine holds the figures of each emulated disk."""

from workbench.agent.volumes.emulation_probe import SMALL_BYTES, MeasuredFigures, small_requests_per_second
from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure, ImpossibleVariant
from workbench.model.events import Progress
from workbench.model.records import EmulationProbe, Run
from workbench.model.units import GIB
from workbench.options.filesystems.disk_profiles import DISK_PROFILE, DiskProfile, describe_figures
from workbench.options.filesystems.folder import FolderFilesystem
from workbench.runner.recorder import Recorder
from workbench.runtimes.base import AGENT

_RATE_TOLERANCE, _LATENCY_TOLERANCE = 0.05, 0.15
_ATTEMPTS = 3
"""Another program may disturb one attempt."""


class EmulationCheck:
    """Probes each profile once on each disk, and records the probe in the run."""

    def __init__(self, recorder: Recorder, cancel: CancelToken) -> None:
        self._recorder, self._cancel = recorder, cancel
        self._reasons: dict[tuple[str, str, str | None], str | None] = {}

    def why_not(self, planned: PlannedVariant) -> str | None:
        """Return why the variant's disk cannot be emulated here, or None if it can or the disk is real."""
        if not (profile := planned.disk_profile):
            return None
        if (key := _key(planned)) not in self._reasons:
            self._recorder(Progress(f"Probing the emulated disk {profile.description}"))
            try:
                self._record(self._probe(planned, profile))
                self._reasons[key] = None
            except ImpossibleVariant as impossible:
                self._reasons[key] = str(impossible)
            except (Failure, OSError) as failure:  # Docker's errors are OSErrors
                if planned.runtime and planned.runtime.why_unreachable():
                    raise
                self._reasons[key] = f"A disk cannot be emulated here. {failure}"
        return self._reasons[key]

    def _probe(self, planned: PlannedVariant, profile: DiskProfile) -> EmulationProbe:
        assert planned.runtime
        volume = profile.mount_plan(FolderFilesystem(), planned.variant, planned.disk, GIB).volume
        with planned.runtime.sandbox(
            AGENT, planned.disk.folder, self._cancel, volume, waiting=lambda: None
        ) as sandbox:
            for _ in range(_ATTEMPTS):
                reading = sandbox.agent.service.probe_emulation(profile.figures)
                if _holds(profile, measured := reading["measured"]):
                    name, folder, host = _key(planned)
                    return EmulationProbe(
                        name, folder, **measured, overhead_seconds=reading["overhead_seconds"], host=host
                    )
        raise ImpossibleVariant(
            f"This machine cannot emulate {profile.description}: the probe reached "
            f"{describe_figures(**measured)}. Choose a faster disk or a slower profile, or stop other work."
        )

    def _record(self, probe: EmulationProbe) -> None:
        with self._recorder.lock:
            probes = {
                (one.profile, one.folder, one.host): one
                for one in (*self._recorder.run.emulation_probes, probe)
            }
            self._recorder.update_run(emulation_probes=tuple(probes.values()))


def probe_of(planned: PlannedVariant, run: Run) -> EmulationProbe:
    """Return the run's probe of the variant's emulated disk."""
    return next(one for one in run.emulation_probes if (one.profile, one.folder, one.host) == _key(planned))


def _key(planned: PlannedVariant) -> tuple[str, str, str | None]:
    return str(planned.variant[DISK_PROFILE.name]), str(planned.disk.folder), planned.host


def _holds(profile: DiskProfile, measured: MeasuredFigures) -> bool:
    """Return whether the probe found the profile's figures, as far as each of them limits its requests."""
    iops = small_requests_per_second(profile.figures)
    latency_seconds = max(profile.latency_seconds, SMALL_BYTES / profile.bytes_per_second)
    return (
        abs(measured["iops"] / iops - 1) <= _RATE_TOLERANCE
        and abs(measured["bytes_per_second"] / profile.sustained_bytes_per_second - 1) <= _RATE_TOLERANCE
        and abs(measured["latency_seconds"] / latency_seconds - 1) <= _LATENCY_TOLERANCE
    )
