"""The trials of a round take turns."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from workbench.steps.support.turns import Round


def play(*trials):
    """Run each function with its turns, in a thread of its own."""

    def run(trial, turns):
        try:
            return trial(turns)
        finally:
            turns.leave()

    with ThreadPoolExecutor(len(trials)) as pool:
        return list(pool.map(run, trials, Round(len(trials)).members))


def test_one_trial_works_at_a_time_in_random_order():
    order, working = [], []

    def trial(name):
        def work(turns):
            turns.begin_phase()
            for _ in range(30):
                turns.next_turn()
                working.append(name)
                time.sleep(0.0002)
                order.append(working.pop() if len(working) == 1 else "overlap")

        return work

    play(*map(trial, "abc"))
    cycles = ["".join(order[first : first + 3]) for first in range(0, 90, 3)]
    assert {"".join(sorted(cycle)) for cycle in cycles} == {"abc"} and len(set(cycles)) > 3


def test_untimed_work_overlaps_and_ends_before_any_turn():
    def trial(turns):
        turns.begin_phase()
        with turns.untimed():
            began = time.monotonic()
            time.sleep(0.1)
            ended = time.monotonic()
        return began, ended, time.monotonic()

    began, ended, turn = zip(*play(trial, trial, trial), strict=True)
    assert max(began) < min(ended) and max(ended) <= min(turn)


def test_a_step_begins_only_when_all_have_finished_the_previous_one():
    events = []

    def trial(turns_in_first_step):
        def work(turns):
            turns.begin_phase()
            for _ in range(turns_in_first_step):
                turns.next_turn()
                events.append(1)
            turns.begin_phase()
            events.append(2)

        return work

    play(trial(0), trial(5))
    assert events == sorted(events)


def test_a_trial_s_clock_stands_still_while_it_waits():
    def trial(turns):
        began = turns.monotonic()
        turns.begin_phase()
        time.sleep(0.2)
        turns.begin_phase()
        return turns.monotonic() - began

    assert all(0.2 <= seconds < 0.39 for seconds in play(trial, trial, trial))


def test_a_trial_that_fails_holds_up_no_other():
    finished = []

    def failing(turns):
        with turns.untimed():
            raise ValueError

    def healthy(turns):
        with turns.untimed():
            pass
        turns.begin_phase()
        finished.append(True)

    with pytest.raises(ValueError):
        play(failing, healthy)
    assert finished
