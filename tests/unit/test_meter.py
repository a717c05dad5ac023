"""The meter's settling and time limits, with a fake agent, engine and clock."""

from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import PurePosixPath
from types import SimpleNamespace

import pytest

from workbench.agent.load_generator.stats import LoadStats
from workbench.model.errors import Failure
from workbench.steps.support.meter import IDLE_SECONDS, SAMPLE_SECONDS, SETTLE_LIMIT_SECONDS, Meter

FOREVER = 10**9


class FakeServer:
    """Plays the clock, the agent, the instance and the storage of a server that is busy until set times."""

    compacts_in_background = False

    def __init__(self, pending_until=0, writes_until=0, busy_until=0, reports_pending=False):
        self.now, self.syncs, self.deadline = 0.0, 0, None
        self.pending_until, self.writes_until, self.busy_until = pending_until, writes_until, busy_until
        self.reports_pending_writes = reports_pending
        self.agent = self.service = self.volume = self
        self.layout = SimpleNamespace(data=PurePosixPath("/data"))
        mounting = SimpleNamespace(counted_at="device", hides_process_writes=False)
        self.meter = Meter(self, self, {}, mounting, 0, lambda sample, fraction: None, timer=self)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def counters(self):
        return {"written_bytes": min(self.now, self.writes_until) * 10**7, "cpu_seconds": self.now}

    def device_counters(self):
        return None

    def sizes(self, folder):
        return {}

    def sync(self):
        self.syncs += 1

    def flush_pending_writes(self, instance):
        return nullcontext()

    def is_flushed(self, instance):
        return self.now >= self.pending_until

    @contextmanager
    def within(self, seconds, message):
        self.deadline = self.now + seconds, message
        yield
        self.deadline = None

    def await_load(self, seconds, stop, is_slice):
        self.now = min(self.now + seconds, self.busy_until)
        if self.deadline and self.now > self.deadline[0]:
            raise Failure(self.deadline[1])
        return asdict(LoadStats(finished=self.now >= self.busy_until))


@pytest.mark.parametrize(("reports_pending", "seconds"), [(False, IDLE_SECONDS), (True, 0.1)])
def test_an_idle_server_settles_after_one_quiet_interval(reports_pending, seconds):
    server = FakeServer(reports_pending=reports_pending)

    assert server.meter.settle()
    assert (server.now, server.syncs) == (pytest.approx(seconds), 1)


@pytest.mark.parametrize("busy", ["writes_until", "pending_until"])
def test_settling_waits_and_samples_while_the_server_is_busy(busy):
    server, readings = FakeServer(**{busy: 5}), []

    assert server.meter.settle(readings.append)
    assert 5 + IDLE_SECONDS <= server.now + 0.01 < 6
    assert len(readings) >= 5 / (SAMPLE_SECONDS + 0.1)


@pytest.mark.parametrize("busy", ["writes_until", "pending_until"])
def test_settling_gives_up_at_its_limit(busy):
    server = FakeServer(**{busy: FOREVER})

    assert not server.meter.settle()
    assert SETTLE_LIMIT_SECONDS <= server.now < SETTLE_LIMIT_SECONDS + 1


def test_an_engine_that_compacts_is_not_settled_while_it_uses_the_processor():
    server = FakeServer()
    server.compacts_in_background = True

    assert not server.meter.settle()


def test_brief_settling_believes_only_an_engine_that_reports_all_pending_writes():
    reporting = FakeServer(pending_until=1, writes_until=5, reports_pending=True)
    silent = FakeServer(pending_until=1, writes_until=5)

    assert reporting.meter.settle(briefly=True)
    assert silent.meter.settle(briefly=True)
    assert (reporting.now, reporting.syncs) == (pytest.approx(1, abs=0.05), 1)
    assert silent.now > 5


def test_work_within_its_time_limit_is_sampled_until_it_ends():
    server, sampled = FakeServer(busy_until=2), []

    assert server.meter.run("mine", 3, lambda stats: sampled.append(server.now)).finished
    assert (sampled, server.deadline) == ([0, 0.5, 1, 1.5, 2], None)


def test_work_past_its_time_limit_fails_and_names_the_key_to_raise():
    server = FakeServer(busy_until=FOREVER)

    with pytest.raises(
        Failure, match=r"mine passed its time limit .* time_limit_seconds under \[step.mine\]"
    ):
        server.meter.run("mine", 30)
    assert server.now == 30 + SAMPLE_SECONDS
