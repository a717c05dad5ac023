"""The planner of backup schedules, on invented measurements."""

import json
import subprocess
from dataclasses import replace

import pytest

import workbench
from planned_backups import FULL, INCREMENTAL, MB, ROWS, backed_up, run_of
from support import report_of, stored
from support import workbench as command
from workbench.model.errors import BadInput
from workbench.model.link import Link
from workbench.model.records import Status
from workbench.model.units import DAY, GIB, HOUR
from workbench.results.schedule import wording
from workbench.results.schedule.adoption import files_of
from workbench.results.schedule.schedule import Activity, Schedule

TENFOLD = {"rows": str(10 * ROWS)}


def planner(*trials, **facts):
    return workbench.plan_schedule(run_of(*trials, **facts))


def model(trial, **facts):
    return planner(trial, **facts).models[0]


def played_storage(schedule, days):
    """Keep a list of backups, and remove a cycle only if every point of the retention stays recoverable."""
    kept, sizes = [], []
    for day in range(days):
        position = day % (schedule.increments + 1)
        kept.append((day, not position, [schedule.model.full_bytes, *schedule.increment_bytes][position]))
        start = max((at for at, is_full, _ in kept if is_full and at <= day - 30), default=0)
        kept = [backup for backup in kept if backup[0] >= start]
        sizes.append(sum(size for *_, size in kept) + (day - start) * schedule.daily.archived_bytes)
    return sizes


@pytest.mark.parametrize("increments", [0, 6, 13, 27])
@pytest.mark.parametrize("kind", ["incremental", "differential"])
def test_the_storage_is_that_of_playing_the_schedule_day_by_day(kind, increments):
    own = model(backed_up("A", [100, 2, 3.9], **{kind: True}))
    schedule = Schedule(own, Activity(0.01, 50 * MB, 5 * MB), 30 * DAY, DAY, increments, 300)
    played = played_storage(schedule, 168)

    assert list(map(schedule.stored_bytes, range(168))) == pytest.approx(played)
    assert schedule.mean_bytes == pytest.approx(sum(played[84:]) / 84 + 2.5 * MB)
    assert max(played) < schedule.peak_bytes <= max(played) + 105 * MB + 1


def test_only_what_an_empty_server_does_not_need_is_multiplied():
    empty = ([20, 1, 1], 2.0, 0.5, 0, 1.0)
    own = model(backed_up("A", [100, 3, 3], each=0.6, incremental=True, empty=empty), **TENFOLD)

    assert own.full_bytes == pytest.approx((20 + 800) * MB)
    assert (increment := own.further_bytes(0.01)) == pytest.approx((1 + 20) * MB)
    assert own.restore_seconds([increment] * 13) == pytest.approx(2 + 80 + 13 * (0.5 + 1) + 1)
    assert own.replay_seconds(100 * MB) == pytest.approx(1 + 40)


def test_further_changes_touch_ever_fewer_new_pages():
    spread = model(backed_up("A", [100, 50, 50], incremental=True))
    saturated = model(backed_up("A", [100, 10, 10], differential=True))

    assert [spread.further_bytes(change) / MB for change in (0.01, 0.02, 1)] == pytest.approx([50, 75, 100])
    assert saturated.further_bytes(0.13) == pytest.approx(10 * MB)


def test_a_repository_keeps_repeated_full_backups_once():
    own = model(backed_up("A", [100, 5, 5], fetch=1, backup="chunked", repository="restic"))
    assert Schedule(own, Activity(0.01), 30 * DAY, DAY).stored_bytes(13) == pytest.approx(165 * MB)


def test_the_cheapest_schedule_within_the_objectives_wins_and_a_tighter_time_costs_more():
    facts = TENFOLD | {"rpo": "5 min", "backup_price": "2 EUR"}
    relaxed, tight = (planner(FULL, INCREMENTAL, rto=rto, **facts) for rto in ("1 h", "200 s"))

    assert (relaxed.winner.model.label, relaxed.winner.log_interval_seconds) == ("Incremental", 240)
    assert relaxed.winner.increments > tight.winner.increments
    for one in (relaxed, tight):
        qualified = [
            s for s in one.schedules if s.loss_seconds <= 300 and s.recovery.total <= one.rto_seconds
        ]
        assert one.winner.mean_bytes == min(schedule.mean_bytes for schedule in qualified)
    assert tight.monthly_cost(tight.winner) == pytest.approx(2 * tight.winner.mean_bytes / GIB)
    assert tight.winner.mean_bytes > relaxed.winner.mean_bytes


def test_the_worst_recovery_replays_a_whole_interval_and_the_next_full_backup():
    own = model(INCREMENTAL)
    schedule = Schedule(own, Activity(0.01, 864 * MB, MB), 30 * DAY, DAY, 6, 60)
    assert schedule.recovery == pytest.approx((0, 10 + 6 + 1, (DAY + 4) / 100 / 2))


def test_a_slow_link_binds_and_the_named_link_and_time_would_do():
    on_s3 = backed_up("A", [100, 100], fetch=1.0, s3_link="1 Gbit/s")
    facts = {
        "rows": str(1000 * ROWS),
        "rpo": "1 h",
        "rto": "5 h",
        "link": "20 Mbit/s",
        "transactions": "1000",
    }
    slow = planner(on_s3, FULL, **facts)

    assert slow.winner is None
    assert "The recovery time is the obstacle" in wording.verdict(
        slow
    ) and "of which the fetch" in wording.verdict(slow)
    assert "not measured with s3_link" in slow.left_out["Full"]
    time, link = list(wording.remedies(slow))[:2]
    assert planner(on_s3, **facts | {"rto": time.split(" of ")[1].split(" would")[0]}).winner
    assert planner(on_s3, **facts | {"link": link.split(" of ")[1].split(" would")[0]}).winner


def test_without_a_measured_replay_the_recovery_point_binds():
    unlogged = backed_up("A", [100, 100], replay=0)
    short = planner(unlogged, rpo="5 min")

    assert "The recovery point is the obstacle: the least loss is about 1.0 h" in wording.verdict(short)
    assert 'Add "point-in-time"' in next(wording.remedies(short))
    assert planner(unlogged, rpo="7 h").winner.interval_seconds == 6 * HOUR


def test_a_recovery_that_only_just_meets_its_time_is_called_unsafe():
    seconds = planner(FULL, INCREMENTAL, rpo="5 min", **TENFOLD).winner.recovery.total
    narrow = planner(FULL, INCREMENTAL, rpo="5 min", rto=f"{seconds * 1.05:.0f} s", **TENFOLD)

    assert "may be off by 20%" in next(wording.remedies(narrow))
    assert narrow.safe_winner.recovery.total * 1.2 <= narrow.rto_seconds


def test_holes_that_a_restore_fills_are_named_and_slow_the_restore_on_a_slow_disk():
    filled = planner(backed_up("A", [100, 100], restored=600), rto="1 h", disk_speed="10 MB/s")

    assert "loses the holes" in " ".join(wording.assumptions(filled, filled.winner))
    assert filled.winner.recovery.restore == pytest.approx(1 + 600 * MB / (10 << 20))


def test_a_backup_that_is_unproven_or_stops_the_server_gets_no_schedule():
    failed = replace(FULL, label="Failed", status=Status.FAILED, reason="The restore is not the source.")
    unproven = replace(INCREMENTAL, steps=INCREMENTAL.steps[:2])
    none = planner(backed_up("Cold", [1, 1], backup="cold-copy"), failed, unproven, rto="1 h")

    assert none.winner is None
    assert [reason.split(".")[0] for reason in none.left_out.values()] == [
        "It stops the server for every backup",
        "It failed",
        "Its backup was never restored",
    ]


@pytest.mark.parametrize(
    ("typed", "canonical"),
    {
        "1 Gbit/s, 10 ms": "1 Gbit/s, 10 ms",
        " 100mbps  20ms": "100 Mbit/s, 20 ms",
        "125 MB/s": "1 Gbit/s",
        "1,000 Mbit": "1 Gbit/s",
        "10 MiB/s": "83.89 Mbit/s",
    }.items(),
)
def test_a_link_is_read_as_people_type_it(typed, canonical):
    assert str(Link.parse(typed)) == canonical == str(Link.parse(canonical))


@pytest.mark.parametrize(
    ("key", "text", "words"),
    [
        ("link", "100 Mb/s", "bits or bytes"),
        ("link", "100", "is not a link"),
        ("rpo", "5", "is not a time"),
        ("rto", "0 s", "cannot be 0"),
        ("retention", "2 h", "from a day to ten years"),
        ("change", "2", "is not a share"),
    ],
)
def test_a_bad_fact_is_named(key, text, words):
    with pytest.raises(BadInput, match=words):
        planner(FULL, **{key: text})


@pytest.mark.parametrize("suffix", [".html", ".md", ".json"])
def test_a_report_leads_with_the_schedule_only_if_one_was_asked_for(suffix):
    asked = report_of(run_of(FULL, INCREMENTAL, rpo="5 min", rto="2 h"), suffix)
    assert "recover within 2 h and keep 30 days, use Incremental" in asked
    assert "keep 30 days" not in report_of(run_of(FULL, INCREMENTAL), suffix)
    if suffix == ".json":
        winner = json.loads(asked)["schedule"]["winner"]
        assert list(winner["recovery_seconds"]) == ["total", "fetch", "restore", "replay"]


@pytest.mark.parametrize(
    "axes", [{}, {"repository": "restic"}, {"backup": "pgbackrest", "server": "postgres-17"}]
)
def test_the_files_are_valid_shell_and_hold_the_schedule(axes):
    chosen = planner(backed_up("A", [100, 2, 2], fetch=1, incremental=True, **axes), rpo="5 min").winner
    files = files_of(chosen).files()

    subprocess.run(["bash", "-n"], input=files["schedule.sh"], text=True, check=True)
    assert f"increments={chosen.increments} " in files["schedule.sh"]
    assert "OnCalendar=*-*-* *:00/4:00 UTC" in files["database-backup@archive-log.timer"]
    assert "#DATADIR=''" in files["backup.env"]


def test_the_command_keeps_the_stored_facts_and_overwrites_no_file(workspace, tmp_path):
    stored(workspace, run_of(FULL, INCREMENTAL, rpo="1 h", **TENFOLD))

    first, again = (command("schedule", "latest", "--rpo", "5 min", "-o", tmp_path / "out") for _ in range(2))
    impossible = command("schedule", "latest", "--rto", "3 s")

    assert "lose at most 5 min" in first.stdout and "10 times the measured data" in first.stdout
    assert (tmp_path / "out" / "schedule.sh").exists()
    assert (first.returncode, again.returncode, impossible.returncode) == (0, 2, 1)
    assert "No measured schedule can" in impossible.stdout


def test_the_verdict_names_a_strategy_that_the_labels_leave_out_and_why_it_takes_no_increments():
    trial = backed_up("InnoDB", [100, 99, 99], incremental=True, backup_codec="zstd")
    chosen = planner(
        replace(trial, variant={k: v for k, v in trial.variant.items() if k != "label"}), rpo="5 min"
    )

    assert "use mariabackup · incremental · zstd, with a full backup every week" in wording.verdict(chosen)
    assert "save no storage" in next(wording.unused_increments(chosen, chosen.winner))


def test_chains_are_ranked_by_their_whole_size_and_never_by_their_last_backup():
    shared = {"replay": 0, "fetch": 1, "repository": "restic"}
    run = run_of(backed_up("Large first", [900, 1, 1], **shared), backed_up("Small", [100, 5, 5], **shared))

    assert workbench.advise(run).winner.label == "Small"
    assert workbench.advise(workbench.compare(run, priority="backup_size")).winner is None
