"""Test a plan's runtimes before their first installation, and fall back to the local one if need be."""

from workbench.experiment.plan import Plan, make_plan
from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput, Failure
from workbench.model.events import Listener, Logged, Progress, Stage
from workbench.runtimes.base import Runtime
from workbench.runtimes.local import LocalRuntime


def with_working_runtimes(plan: Plan, listener: Listener, cancel: CancelToken) -> Plan:
    """Return the plan, or the same experiment on the local runtime if `auto` chose a Docker that fails.

    Raise Failure, with the remedy, if a runtime fails and nothing can take its place.
    """
    for runtime in plan.runtimes:
        try:
            _test(runtime, listener, cancel)
        except Failure as failure:
            if not (runtime.is_automatic and (local := _local_plan(plan, str(failure)))):
                raise
            listener(Progress(f"{failure} The local runtime is used instead."))
            return with_working_runtimes(local, listener, cancel)
    return plan


def _test(runtime: Runtime, listener: Listener, cancel: CancelToken) -> None:
    if runtime.needs_self_test():
        listener(Progress("Testing Docker (needed only on first use)", stage=Stage.INSTALLING))
        list(runtime.self_test(lambda line: listener(Logged(line)), cancel))


def _local_plan(plan: Plan, reason: str) -> Plan | None:
    """Return the experiment's plan for the local runtime, or None if that could run none of its variants."""
    try:
        local = make_plan(plan.experiment, LocalRuntime(instead_of_docker=reason), plan.workspace)
    except BadInput:  # such as a disk that only the engine has
        return None
    return local if local.runnable else None
