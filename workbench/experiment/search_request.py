"""Turns the answers to the questions of `workbench recommend` into an experiment with a `[search]`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import tomlkit

from workbench.databases.servers import PRODUCTS, SERVERS
from workbench.databases.servers.base import Server
from workbench.datasets import BUILTINS
from workbench.datasets.dump_source import DumpSource
from workbench.datasets.live_source import LiveSource
from workbench.datasets.query_logs.summary import SOURCE
from workbench.datasets.source import DatasetSource
from workbench.experiment.axes import CACHE, THREADS, cache_share
from workbench.experiment.experiment import MAY_CHANGE, Experiment
from workbench.experiment.reading import parse_experiment
from workbench.experiment.reading_dataset import DATASET_KEYS, read_dataset
from workbench.experiment.toml_table import TomlTable
from workbench.experiment.user_paths import existing_file, existing_file_or_folder
from workbench.model.errors import BadInput, suggest
from workbench.model.figure import normalise_key
from workbench.model.units import parse_seconds, parse_size, parse_size_with_unit
from workbench.model.variant import Variant, one_of
from workbench.options.storage import STORAGES
from workbench.options.storage.by_table import storage_title
from workbench.runtimes.base import Limits, Runtime
from workbench.steps.guessed_mix import GuessedMix
from workbench.steps.workload.result import SPEED_FIGURES

T = TypeVar("T")
WORKLOAD = "queries"
"""The name of the step that runs the user's traffic."""
DEFAULT_LIMITS = {"throughput": "20%"}
LEAST_BUDGET_SECONDS = 60
_USUAL_BUDGET_SECONDS = 600
_USUAL_ROWS, _BYTES_PER_ROW = 150_000, 500
"""The sample of the usual budget, whose loads take about a tenth of that time."""


@dataclass(frozen=True)
class SearchRequest:
    """What the user has told a search. Amounts are as they were typed."""

    sources: Sequence[str]
    """The files and folders of a dump, one URL, or the name of a built-in dataset."""
    log: str | None = None
    budget: str = "10 min"
    priority: str = "size"
    limits: Mapping[str, str] = field(default_factory=dict)
    production: Mapping[str, str] = field(default_factory=dict)
    server: str | None = None
    """By default, the server that is nearest to the source's own."""
    cache: str = "25%"
    """Production's cache: a share of its data, or a size if `production` has a size too."""
    threads: int = 4
    disk: str | None = None
    disk_profile: str | None = None
    may_change: Sequence[str] = ()
    baseline: str | None = None
    """The option that production uses today, by its label. By default, the server's plain storage."""
    options: Sequence[str] = ()
    """The labels of the only options to try beside the baseline."""
    choose: Sequence[str] = ()
    rows: int | None = None


def search_experiment(request: SearchRequest, runtime: Runtime | None = None) -> Experiment:
    """Return the experiment that carries the search out. Raises BadInput for a wrong answer."""
    seconds = _parsed("budget", _parse_budget, request.budget)
    may_change = [_parsed("may-change", one_of(MAY_CHANGE), name) for name in request.may_change]
    dataset = _dataset_table(request.sources) | {"rows": request.rows or _sample_rows(seconds)}
    try:
        source = read_dataset(TomlTable(dataset, "", DATASET_KEYS), Path.cwd())
    except BadInput as error:
        raise BadInput(str(error).removeprefix("files: ")) from None
    if isinstance(source, DumpSource) and not request.rows:
        dataset["most_size"] = f"{math.ceil(dataset['rows'] * _BYTES_PER_ROW / 2**20)}M"
    server = SERVERS[_parsed("server", one_of(SERVERS), request.server)] if request.server else None
    server = server or _nearest_server(source, runtime)
    matrix = {
        "server": server.name,
        "filesystem": "ext4" if "filesystem" in may_change else None,
        "cache": _parsed("cache", lambda text: _cache_share(text, request.production), request.cache),
        "threads": _parsed("threads", THREADS.parse, request.threads),
        "disk": str(Path(request.disk).expanduser().absolute()) if request.disk else None,
        "disk_profile": request.disk_profile,
    }
    document = {
        "name": f"A plan for {source.title}",
        "time_budget": request.budget,
        "steps": ["load", WORKLOAD],
        **({"choose": list(request.choose)} if request.choose else {}),
        "search": {"priority": request.priority, "may_change": may_change}
        | ({"production": dict(request.production)} if request.production else {}),
        "limits": _with_default_limits(request.limits),
        "dataset": dataset,
        "step": {WORKLOAD: _workload(request.log, seconds)},
        "matrix": {name: value for name, value in matrix.items() if value},
        "variants": _chosen_options(dict(_options(server, may_change)), request),
    }
    return parse_experiment(tomlkit.dumps(document), Path.cwd() / "recommend.toml")


def _with_default_limits(limits: Mapping[str, str]) -> dict[str, str]:
    """Return the limits, with the default ones unless there is a limit on the workload's speed."""
    named = {normalise_key(key).rpartition(".")[2] for key in limits}
    has_speed = any(figure.name in named for figure in SPEED_FIGURES)
    return dict(limits) if has_speed else DEFAULT_LIMITS | dict(limits)


def _parsed(name: str, parse: Callable[[Any], T], typed: object) -> T:
    try:
        return parse(typed)
    except ValueError as error:
        raise BadInput(f"{name}: {error}") from None


def _parse_budget(text: str) -> float:
    if (seconds := parse_seconds(text)) < LEAST_BUDGET_SECONDS:
        raise ValueError('a search needs at least a minute. The default is "10 min".')
    return seconds


def _sample_rows(budget_seconds: float) -> int:
    """Return the rows of the sample. Beyond the usual budget, more of the time goes to repeats."""
    share = budget_seconds / _USUAL_BUDGET_SECONDS
    return int(round(_USUAL_ROWS * min(share, math.sqrt(share)), -3))


def _dataset_table(sources: Sequence[str]) -> dict[str, Any]:
    if not sources:
        raise BadInput("Give a dump, or the URL of a database.")
    first = sources[0].strip()
    if any("://" in source for source in sources):
        if len(sources) > 1:
            raise BadInput("Give one URL, and no files beside it.")
        return {"url": first}
    if len(sources) == 1 and first in BUILTINS and not Path(first).exists():
        return {"builtin": first}
    return {"files": [_existing("source", existing_file_or_folder, source) for source in sources]}


def _existing(flag: str, find: Callable[[str, Path], Path], typed: str) -> str:
    return str(_parsed(flag, lambda name: find(name, Path.cwd()), typed))


def _nearest_server(source: DatasetSource, runtime: Runtime | None) -> Server:
    """Return the server of the source's own product, or else of its family, that can run here."""
    servers = [one for one in SERVERS.values() if not (runtime and runtime.why_not(one.software, Limits()))]
    if isinstance(source, LiveSource):
        product = source.url.partition(":")[0]
        servers = [server for server in servers if server.family == source.family]
        servers.sort(key=lambda server: server.product_key != product)
    return source.choose_reader([], servers or list(SERVERS.values()))


def _cache_share(text: str, production: Mapping[str, str]) -> str:
    """Return production's cache as a share of its data, which the sample then gets too."""
    if cache_share(text) is not None:
        return str(CACHE.parse(text))
    cache_bytes = parse_size(CACHE.parse(text))
    if "size" not in production:
        raise ValueError(
            'give production\'s size too, or write the cache as a share of the data, like "25%".'
        )
    share = min(cache_bytes / (parse_size_with_unit(production["size"]) or 1), 2)
    return f"{float(f'{100 * share:.2g}'):f}".rstrip("0").rstrip(".") + "%"


def _workload(log: str | None, budget_seconds: float) -> dict[str, Any]:
    seconds = round(3 * math.sqrt(budget_seconds / _USUAL_BUDGET_SECONDS))
    timing = {"seconds": max(seconds, 1), "warm_seconds": max(seconds // 2, 1)}
    if not log:
        return {"kind": GuessedMix.name} | timing
    return {"log": log if log == SOURCE else _existing("log", existing_file, log)} | timing


def _options(server: Server, may_change: Sequence[str]) -> Iterator[tuple[str, Variant]]:
    """Yield the label and the axes of each option, beginning with the server's plain storage."""
    own = dict(_storages_on(server))
    yield from own.items()
    plain = next(iter(own))
    if "filesystem" in may_change:
        yield "btrfs zstd", own[plain] | {"filesystem": "btrfs", "fs_codec": "zstd"}
    for other in PRODUCTS.values() if "server" in may_change else ():
        if other.family == server.family and other.product_key != server.product_key:
            added = {label: axes for label, axes in _storages_on(other) if label not in own}
            for label, axes in ({plain: own[plain]} | added).items():
                yield f"{other.title} {label}", axes | {"server": other.name}


def _storages_on(server: Server) -> Iterator[tuple[str, Variant]]:
    for storage in STORAGES.values():
        for values in storage.searched if storage.family == server.family else ():
            axes = {"storage": storage.name, **values}
            if not storage.why_not(server, storage.defaults | axes):
                yield storage_title(axes), axes


def _chosen_options(options: dict[str, Variant], request: SearchRequest) -> list[Variant]:
    """Return the options that the user wants, with the baseline first."""

    def named(flag: str, typed: str) -> str:
        for number, label in enumerate(options, 1):
            if typed.strip().casefold() in (label.casefold(), str(number)):
                return label
        raise BadInput(
            f'{flag}: there is no option "{typed}". {suggest(typed, options)} Another server or filesystem '
            "is an option only if it may change."
        )

    baseline = named("baseline", request.baseline or "1")
    wanted = [named("variant", typed) for typed in request.options] or list(options)
    if set(wanted) == {baseline}:
        raise BadInput(f"variant: {baseline} is the baseline. Name another option to compare it with.")
    return [options[label] | {"label": label} for label in dict.fromkeys([baseline, *wanted])]
