"""Storage Workbench: compare database storage options and backup strategies on real servers.

The names in `__all__` are the Python interface. `workbench.api` defines and documents the functions.

    import workbench

    run = workbench.run(workbench.plan(workbench.load_experiment("quick")))
    print(workbench.advise(run).verdict)
    workbench.write_report(run, "report.html")
"""

from workbench import compat

compat.install()

# The agent, its workers and the window's start all import this package, so it loads each name on first use.
# It even avoids importing `typing`; type checkers recognise this constant by its name.
TYPE_CHECKING = False

__all__ = [
    "Advice",
    "BadInput",
    "Cancelled",
    "Comparison",
    "Controls",
    "Event",
    "Experiment",
    "Failure",
    "Listener",
    "Logged",
    "Plan",
    "Progress",
    "Run",
    "RunChanged",
    "Sampled",
    "SearchRequest",
    "Stage",
    "Status",
    "TimeLeft",
    "Trial",
    "TrialChanged",
    "advise",
    "compare",
    "load_experiment",
    "open_run",
    "plan",
    "plan_schedule",
    "recommend",
    "resume",
    "run",
    "write_report",
]

if TYPE_CHECKING:
    from workbench.api import (
        Advice,
        BadInput,
        Cancelled,
        Comparison,
        Controls,
        Event,
        Experiment,
        Failure,
        Listener,
        Logged,
        Plan,
        Progress,
        Run,
        RunChanged,
        Sampled,
        SearchRequest,
        Stage,
        Status,
        TimeLeft,
        Trial,
        TrialChanged,
        advise,
        compare,
        load_experiment,
        open_run,
        plan,
        plan_schedule,
        recommend,
        resume,
        run,
        write_report,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from workbench import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
