"""Take a digest of each input that a run reads, so that the run is never resumed on changed inputs."""

from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from workbench.datasets.digests import digests_by_name
from workbench.datasets.query_logs.summary import stored_summary
from workbench.experiment.plan import Plan
from workbench.model.cancel import CancelToken
from workbench.model.dataset import Dataset
from workbench.model.errors import BadInput, Failure
from workbench.model.events import Listener, Logged
from workbench.model.records import Run
from workbench.runtimes.base import Runtime, Software

Fingerprints = dict[str, str]
"""The digest of each input. The keys, such as "image mariadb:11.4", are part of the stored format."""
_MAX_NAMED_INPUTS = 5


class _InputKind(StrEnum):
    """The inputs that are not part of the dataset. A key of `Fingerprints` is the kind and then a name."""

    IMAGE = "image"
    CONFIGURATION = "configuration file"
    LOG = "query log"


def _kind_of_stored_key(key: str) -> _InputKind | None:
    """Return the kind of an input, or None for a part of the dataset. A stored run has only the key."""
    return next((kind for kind in _InputKind if key.startswith(f"{kind} ")), None)


def of_configuration(plan: Plan, cancel: CancelToken) -> Fingerprints:
    """Return the fingerprints of the variants' configuration files.

    Trials use the settings that the plan read, so this raises BadInput if a file has changed since.
    """
    by_file = {
        Path(str(planned.variant["config"])): planned
        for planned in plan.variants
        if "config" in planned.variant
    }
    found = digests_by_name(_InputKind.CONFIGURATION, by_file, cancel)
    for file, planned in by_file.items():
        if planned.config_file != replace(planned).config_file:  # the copy reads the file again
            raise BadInput(f"{file} has changed since the experiment was planned. Start the run again.")
    return found


def of_logs(plan: Plan, dataset: Dataset) -> Fingerprints:
    """Return the fingerprints of the query logs, which have been read with the dataset."""
    return {
        f"{_InputKind.LOG} of the step {name}": summary.fingerprint
        for name, options in plan.experiment.steps.items()
        if (log := options.get("log")) and (summary := stored_summary(str(log), dataset))
    }


def of_images(plan: Plan) -> Fingerprints:
    """Return the ids of the user's installed images, and pin their tags to them until the session ends."""
    found = {name: runtime.pin_image(software) for name, (runtime, software) in _user_images(plan).items()}
    return {name: identity for name, identity in found.items() if identity}


def pull_missing_images(plan: Plan, run: Run, emit: Listener, cancel: CancelToken) -> None:
    """Pull the run's images that have been removed, so that their ids can be compared.

    An image that cannot be pulled is left for its trials to report.
    """
    for name, (runtime, software) in _user_images(plan).items():
        if name in run.fingerprints and not runtime.is_installed(software):
            with suppress(Failure):
                runtime.install(software, lambda line: emit(Logged(line)), cancel)


def refuse_changes(run: Run, found: Fingerprints, is_complete: bool = False) -> None:
    """Raise BadInput if an input differs from the run's. With `is_complete`, also if one is missing."""
    changed = [
        name
        for name, digest in run.fingerprints.items()
        if (found[name] != digest if name in found else is_complete and _is_required(name))
    ]
    if changed:
        names = [f"the {name}" for name in changed[:_MAX_NAMED_INPUTS]]
        if len(changed) > _MAX_NAMED_INPUTS:
            names.append(f"{len(changed) - _MAX_NAMED_INPUTS:,} more")
        subject = f"{names[0]} has" if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]} have"
        what = "an input" if all(map(_kind_of_stored_key, changed)) else "the dataset"
        raise BadInput(
            f"Run {run.id} cannot go on, because {subject} changed since it began. Once {what} has changed, "
            "new trials are not comparable with the earlier ones. Undo the change, or run it again."
        )


def _is_required(name: str) -> bool:
    """Return whether the input must exist. A missing image only fails its trials, and mixes no results."""
    return _kind_of_stored_key(name) is not _InputKind.IMAGE


def _user_images(plan: Plan) -> dict[str, tuple[Runtime, Software]]:
    """Return the images that the experiment names, by their fingerprints' keys."""
    found = {}
    for planned in plan.runnable:
        for software in (planned.server.software, *planned.backup_tools):
            if not software.recipe and planned.runtime:
                where = f" on {planned.host}" if planned.host else ""
                found[f"{_InputKind.IMAGE} {software.name}{where}"] = planned.runtime, software
    return found
