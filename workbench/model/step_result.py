"""The measurements of one step, and how a result of any kind of step is stored and read back."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from pydantic import GetCoreSchemaHandler, TypeAdapter
from pydantic_core import CoreSchema, core_schema

REPORTED_FIELDS = (
    *("name", "not_applicable", "seconds", "operations", "changed_rows", "retries", "logical_bytes"),
    *("data_bytes", "used_bytes", "file_bytes", "log_bytes", "system_bytes", "written_bytes"),
    *("written_source", "written_by", "read_bytes", "cold", "measured_in", "settled", "settle_seconds"),
    *("server_cpu_seconds", "client_cpu_seconds", "foreign_cores", "latency_seconds", "answer", "counters"),
    *("phases", "client_memory_bytes", "backup_bytes", "backup_file_bytes", "base_bytes", "base_seconds"),
    *("disturbance", "restart_seconds", "verified", "lost_commits", "replayed_bytes", "warm_up", "traffic"),
    *("queries", "sample_seconds", "measured_in_repeat", "emulator_cpu_seconds", "late_request_share"),
    *("chain", "changed_among", "needed_bytes", "unstored_bytes", "increment_seconds"),
)
"""The fields that a JSON report gives for every step, as null where a step lacks them."""

_RESULT_TYPES: dict[str, type["StepResult"]] = {}


@dataclass(frozen=True)
class StepResult:
    """The measurements that any step can have.

    A step adds its own in a frozen subclass that sets `kind` and gives every field a default. A result is
    stored as one flat object with its `kind`, and is read back as the subclass that has this kind.
    """

    kind: ClassVar[str] = ""

    name: str
    not_applicable: str | None = None
    """Why the step had nothing to do."""
    seconds: float | None = None
    operations: int | None = None
    changed_rows: int | None = None
    retries: int | None = None
    """The number of statements that were run again after a deadlock."""
    logical_bytes: int | None = None
    data_bytes: int | None = None
    file_bytes: int | None = None
    log_bytes: int | None = None
    system_bytes: int | None = None
    written_bytes: int | None = None
    written_source: str | None = None
    written_by: dict[str, int] | None = None
    read_bytes: int | None = None
    cold: bool | None = None
    """Whether a step that was meant to be cold really read from storage."""
    settled: bool | None = None
    settle_seconds: float | None = None
    server_cpu_seconds: float | None = None
    client_cpu_seconds: float | None = None
    client_memory_bytes: int | None = None
    foreign_cores: float | None = None
    """The cores that other programs and other virtual machines used during the step."""
    latency_seconds: dict[str, float] | None = None
    answer: str | None = None
    """A digest of the step's answer, so that answers can be compared while no row is kept."""
    counters: dict[str, int] | None = None
    """How far each of the server's own counters moved."""
    phases: dict[str, float] | None = None
    """The parts of `seconds`."""
    verified: bool | None = None
    """Whether the data came back whole. It is None for a step that risks no data."""
    emulator_cpu_seconds: float | None = None
    """The processor time of the disk emulator. It is None on a real disk."""
    late_request_share: float | None = None
    """The share of requests that the disk emulator answered over a millisecond late."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _RESULT_TYPES[cls.kind] = cls

    @classmethod
    def reader(cls, read: Callable[[Self], float | None]) -> Callable[["StepResult"], float | None]:
        """Return a figure's `derive` that reads this type of result, and gives None for any other type."""
        return lambda result: read(result) if isinstance(result, cls) else None

    def details(self) -> Iterable[str]:
        """Return sentences on the step's own fields, for the evidence of a trial."""
        return ()

    def reported(self) -> dict[str, Any]:
        """Return the fields for a JSON report."""
        return dict.fromkeys((*REPORTED_FIELDS, "downtime_seconds")) | asdict(self)

    def _stored(self) -> dict[str, Any]:
        return {"kind": self.kind, **vars(self)}

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if cls is not StepResult:
            return handler(source)
        write = core_schema.plain_serializer_function_ser_schema(lambda result: result._stored())
        return core_schema.no_info_wrap_validator_function(_read_result, handler(source), serialization=write)


Result = TypeVar("Result", bound=StepResult)


@dataclass(frozen=True)
class UnknownResult(StepResult):
    """The result of a kind of step that this installation lacks. It is stored and reported unchanged."""

    stored_kind: str = ""
    own_fields: dict[str, Any] = field(default_factory=dict)

    def reported(self) -> dict[str, Any]:
        reported = super().reported()
        del reported["stored_kind"], reported["own_fields"]
        return reported | self.own_fields

    def _stored(self) -> dict[str, Any]:
        stored = super()._stored()
        del stored["stored_kind"], stored["own_fields"]
        return stored | self.own_fields | {"kind": self.stored_kind}


def _read_result(stored: Any, read_common: Callable[[Any], StepResult]) -> StepResult:
    if not isinstance(stored, dict):
        return read_common(stored)
    kind = stored["kind"] if "kind" in stored else _kind_of_old_result(stored)
    if not isinstance(kind, str):
        raise ValueError("the kind of a step's result must be text")
    if kind in _RESULT_TYPES:
        return _adapter(kind).validate_python(stored)
    common = read_common(stored)
    if not kind:
        return common
    own = {key: value for key, value in stored.items() if key != "kind" and key not in vars(common)}
    return UnknownResult(**vars(common), stored_kind=kind, own_fields=own)


def _kind_of_old_result(stored: dict[str, Any]) -> str:
    """Return the kind of a result that was stored without one. In such runs only workloads had own names."""
    name = str(stored.get("name"))
    is_workload = stored.get("traffic") or (stored.get("not_applicable") and name not in _RESULT_TYPES)
    return "workload" if is_workload else name


@cache
def _adapter(kind: str) -> TypeAdapter[StepResult]:
    return TypeAdapter(_RESULT_TYPES[kind])
