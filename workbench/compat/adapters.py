"""Adapts what has changed in more than its name since a release."""

import sys

from workbench.compat.lookup import Program, find, is_compat, is_product, load, warn
from workbench.compat.members import for_subclasses, restore, wrap
from workbench.compat.tables import NEW_MEMBERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any
else:
    Any, Callable, Sequence = object, list, list  # only for annotations


# Storages, and what their hooks call.


def _adapt_storage(module: Any) -> None:
    restore(module.Storage, "used_bytes", "Storage.table_sizes", lambda *arguments, **keywords: None)
    for_subclasses(module.Storage, _adapt_hooks)


def _adapt_innodb(module: Any) -> None:
    def used_bytes(self: Any, instance: Any, variant: Any, dataset: Any) -> int | None:
        if any("FULLTEXT KEY" in table.definitions for table in dataset.tables):  # its pages are not counted
            return None
        pages = self.table_pages(instance, dataset)
        page_bytes = module.parse_size(variant.get("key_block_size", variant["page_size"]))
        return int(page_bytes * sum(pages[table.database, table.name] for table in dataset.tables))

    restore(module.InnoDB, "used_bytes", "Storage.table_sizes", used_bytes)
    for_subclasses(module.InnoDB, _adapt_hooks)  # again, now that `_format` has its new name


def _adapt_hooks(cls: Any) -> None:
    """Let a storage's hooks that take only the server and the variant be called with a table too."""
    from inspect import isfunction, signature

    for name in ("table_options", "table_format", "row_format_options"):
        hook = next((vars(one)[name] for one in cls.__mro__ if name in vars(one)), None)
        if not isfunction(hook):
            continue
        try:
            signature(hook).bind("self", "server", "variant", "table")
        except TypeError:
            warn(f"{cls.__name__}.{name}(server, variant)", f"{name}(server, variant, table=None)")
            setattr(cls, name, _ignoring_table(hook))


def _ignoring_table(hook: Callable[..., object]) -> Callable[..., object]:
    def adapted(self: object, server: object, variant: object, table: object = None) -> object:
        return hook(self, server, variant)

    return adapted


def _adapt_load(module: Any) -> None:
    """Let a storage that overrides `used_bytes` decide the load's size in use."""

    def run(original: Any, step: object, context: Any, options: object) -> object:
        result, storage = original(step, context, options), context.planned.storage
        if is_compat(storage.used_bytes.__module__):
            return result
        used_bytes = storage.used_bytes(context.instance, context.planned.variant, context.dataset)
        return module.replace(result, used_bytes=used_bytes and min(used_bytes, result.data_bytes or 0))

    wrap(module.Load, "run", run)


def _adapt_agent(module: Any) -> None:
    def call(
        agent: Any,
        name: str,
        /,
        *,
        limit_seconds: float = module.DEFAULT_LIMIT_SECONDS,
        progress: Callable[[str], None] | None = None,
        **keywords: Any,
    ) -> object:
        target, modules = "service", ["workbench.agent.service"]
        if name == "volume":
            target, name = "volume", keywords.pop("method")
            modules = ["workbench.agent.volumes.folder", "workbench.agent.volumes.btrfs"]
        for renamed in (renamed for one in modules for renamed in NEW_MEMBERS[one].values()):
            name = renamed.get(name, name)
        report = (lambda text, fraction: progress(text)) if progress else None
        return agent._request(target, limit_seconds, report, name, (), keywords)

    restore(module.Agent, "call", "agent.service.NAME(...) or agent.using(...).NAME(...)", call)


def _adapt_instance(module: Any) -> None:
    def volume(instance: Any, method: str, **keywords: object) -> object:
        return instance.agent.call("volume", method=method, **keywords)

    restore(module.Instance, "volume", "instance.agent.volume.NAME(...)", volume)


# Comparisons and limits.


def _adapt_comparison(module: Any) -> None:
    def init(original: Any, self: object, *values: Any, **named: Any) -> None:
        if "choices" not in named:
            warn("Comparison(...) without choices", "Comparison.of(run)")
            given = dict(zip(("run", "everyone"), values, strict=False)) | named
            named["choices"] = module.Choices(given["run"], given.get("all_variants", given.get("everyone")))
        original(self, *values, **named)

    wrap(module.Comparison, "__init__", init)


def _adapt_limits(module: Any) -> None:
    """A released limit knew its baseline, so each parsed limit remembers its projection."""
    outcome = module.LimitOutcome

    def parse(original: Any, cls: type, figure: object, typed: str, *values: Any, **named: Any) -> object:
        if len(values) + len(named) > 1:
            warn("The parameter baseline of Limit.parse", "Limit.parse(figure, typed, projection)")
        projection = named.get("projection") or values[-1]
        limit = original(cls, figure, typed, projection)
        vars(limit)["_projection"] = projection
        return limit

    def factor(limit: Any) -> float:
        is_scaled = limit.deciding_figure.is_estimate and not limit.is_relative
        return (limit._projection.factor or 1) if is_scaled else 1

    def bound(limit: Any) -> float | None:
        if not limit.is_relative:
            is_unknown = limit.figure.grows and limit._projection.lacks_baseline_size
            return None if is_unknown else limit.amount / factor(limit)
        baseline = limit._projection.comparison.baseline.median(limit.figure)
        return None if baseline is None else limit._bound(baseline)

    def breach(limit: Any, variant: object) -> str | None:
        check = limit.check(variant, limit._projection.comparison)
        is_kept = check.outcome is outcome.KEPT or (check.outcome is outcome.TOO_CLOSE and check.excess <= 0)
        return None if is_kept else f"{check.finding[0].upper()}{check.finding[1:]}."

    def is_close_for(limit: Any, variant: object) -> bool:
        return limit.check(variant, limit._projection.comparison).outcome is not outcome.KEPT

    wrap(module.Limit, "parse", parse)
    restore(module.Limit, "factor", "Projection.factor", factor, is_property=True)
    restore(module.Limit, "bound", "Limit.check(...).bound", bound, is_property=True)
    restore(module.Limit, "breach", "Limit.check", breach)
    restore(module.Limit, "is_close_for", "Limit.check", is_close_for)


# The release had one flat class for the results of all steps, and one for their options.

_STEP_OPTIONS: dict[str, object] = {
    "kind": "",
    **dict.fromkeys(("sql", "sql_mysql", "sql_postgres", "setup", "setup_mysql", "setup_postgres")),
    **dict.fromkeys(("table", "count", "seconds", "rate")),
    **{"keys": "uniform", "rows_per_transaction": 1, "cold": False, "warm_seconds": 5, "long_read": False},
    **{"compare_answers": True, "threads": None, "workload": False, "write_seconds": 10},
    "time_limit_seconds": 3600,
}


def _read_missing_fields(base: Any, defaults: dict[str, object]) -> None:
    """Let a program read the fields of other steps. The product still sees that they are missing."""

    def get(self: object, name: str) -> object:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if name not in defaults or is_product(caller):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        if caller != "dataclasses":  # which reads every field, whoever called it
            warn(f"{type(self).__name__}.{name}", f"the subclass of {base.__name__} that has {name}")
        return defaults[name]

    base.__getattr__ = get


def _released_fields(module: Any) -> tuple[str, ...]:
    """Return the fields of the flat `StepResult`. Later fields follow them in `REPORTED_FIELDS`."""
    fields: tuple[str, ...] = module.REPORTED_FIELDS
    return fields[: fields.index("traffic") + 1]


def _adapt_step_result(module: Any) -> None:
    _read_missing_fields(
        module.StepResult, dict.fromkeys((*_released_fields(module)[1:], "downtime_seconds"))
    )


def _adapt_step_options(module: Any) -> None:
    _read_missing_fields(module.StepOptions, _STEP_OPTIONS)


def _adapt_steps(module: Any) -> None:
    result_types = {step.result_type for step in module.STEPS.values()}
    for result_type in {*result_types, find("workbench.model.step_result.StepResult")}:
        _flatten(result_type, _released_fields(load("workbench.model.step_result")))


def _flatten(result_type: Any, released: tuple[str, ...]) -> None:
    """Make `dataclasses.replace` and `asdict` know all the released fields, in a released program only."""
    own = result_type.__dataclass_fields__

    class Fields:
        def __get__(self, instance: object, cls: type) -> object:
            if instance is None or not Program.has_old_imports:
                return own
            # A later field is left out while it is None, so that `replace` still loses nothing.
            filled = {name: field for name, field in own.items() if vars(instance).get(name) is not None}
            return _flat_result().__dataclass_fields__ | filled

    def init(original: Any, self: object, /, *values: object, **named: object) -> None:
        if not Program.has_old_imports:
            original(self, *values, **named)
            return
        foreign = {name: named.pop(name) for name in released if name in named and name not in own}
        original(self, *values, **named)
        vars(self).update({name: value for name, value in foreign.items() if value is not None})

    result_type.__dataclass_fields__ = Fields()
    wrap(result_type, "__init__", init)


def _flat_class(current: type, defaults: dict[str, object], required: Sequence[str] = ()) -> Any:
    """Return a dataclass with the released fields, of which every instance of `current` counts as one."""
    from dataclasses import make_dataclass

    class Flat(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, current) or super().__instancecheck__(instance)

    fields: list[Any] = [*required, *((name, "object", value) for name, value in defaults.items())]
    return make_dataclass(current.__name__, fields, bases=(Flat("Flat", (), {}),), frozen=True)


_FLAT_RESULT: list[Any] = []


def _flat_result() -> Any:
    """Return the released `StepResult`. Calling it makes the result type of the step that is named."""
    if _FLAT_RESULT:
        return _FLAT_RESULT[0]
    steps, results = find("workbench.steps.STEPS"), load("workbench.model.step_result")
    flat = _flat_class(results.StepResult, dict.fromkeys(_released_fields(results)[1:]), ["name"])

    def new(cls: type, /, *values: object, **named: Any) -> object:
        given = dict(zip(results.REPORTED_FIELDS, values, strict=False)) | named
        kind = results._kind_of_old_result(given)
        step = steps.get("query" if kind == "workload" else kind)
        return (step.result_type if step else results.StepResult)(**given)

    flat.__new__ = staticmethod(new)
    flat.__get_pydantic_core_schema__ = lambda source, handler: handler.generate_schema(results.StepResult)
    _FLAT_RESULT.append(flat)
    return flat


def _flat_options() -> object:
    current = find("workbench.steps.options.StepOptions")
    flat = _flat_class(current, _STEP_OPTIONS)
    flat.get, flat.text_for = current.get, current.text_for
    return flat


def _candidates(dataset: object, options: Any) -> object:
    return find("workbench.steps.support.statements.candidate_tables")(dataset, options.get("table"))


REBUILT: dict[str, dict[str, tuple[str, Callable[[], object]]]] = {
    "workbench.records": {"StepResult": ("workbench.model.step_result.StepResult", _flat_result)},
    "workbench.runner.bench": {
        "PREPARING": ("workbench.model.events.Stage.PREPARING_DATASET", lambda: "Preparing the dataset")
    },
    "workbench.runner.trial": {
        "WAITING_FOR_DISK": (
            "workbench.model.events.Stage.WAITING_FOR_DISK",
            lambda: "Waiting for another run on this disk",
        )
    },
    "workbench.workloads.base": {
        "candidates": ("workbench.steps.support.statements.candidate_tables", lambda: _candidates)
    },
    "workbench.workloads.options": {
        "KEYS": ("workbench.steps.step_keys", lambda: find("workbench.steps.step_keys")()),
        "StepOptions": ("workbench.steps.options.StepOptions", _flat_options),
    },
    "workbench.workloads.workload": {
        "PACING": (
            "workbench.steps.workload.base.WorkloadOptions",
            lambda: ("count", "seconds", "rate", "keys", "cold", "warm_seconds", "long_read", "threads"),
        ),
    },
}
"""By old module, the names whose successor has another shape: its name, and what builds the old value."""

ADAPTERS: dict[str, Callable[[Any], None]] = {
    "workbench.databases.servers.instance": _adapt_instance,
    "workbench.model.step_result": _adapt_step_result,
    "workbench.options.storage.base": _adapt_storage,
    "workbench.options.storage.innodb": _adapt_innodb,
    "workbench.results.advice.limits": _adapt_limits,
    "workbench.results.statistics.comparison": _adapt_comparison,
    "workbench.runtimes.channel": _adapt_agent,
    "workbench.steps": _adapt_steps,
    "workbench.steps.load": _adapt_load,
    "workbench.steps.options": _adapt_step_options,
}
"""What is done to a module of today once it is loaded."""
