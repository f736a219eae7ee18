import time

import pytest

from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime import steps
from baseline_mfcc.runtime.steps import Stepwise, in_step


def recording(log, first_step_s=lambda item: 0):
    def work(item):
        log.append(("load", item))
        time.sleep(first_step_s(item))
        yield
        log.append(("align", item))
        return -item

    return Stepwise(work)


def test_short_items_take_each_step_together(monkeypatch):
    monkeypatch.setattr(steps, "MOST_TOGETHER", 2)
    monkeypatch.setattr(steps, "FIRST_STEPS_S", 60)
    log = []
    assert list(in_step(recording(log), [1, 2, 3])) == [-1, -2, -3]
    assert log == [("load", 1), ("load", 2), ("align", 1), ("align", 2), ("load", 3), ("align", 3)]


def test_a_long_item_is_finished_before_the_next_is_loaded():
    log = []
    list(in_step(recording(log, lambda item: 2 * steps.FIRST_STEPS_S), [1, 2]))
    assert log == [("load", 1), ("align", 1), ("load", 2), ("align", 2)]


def uneven(item):
    for step in range(item % 4):
        yield
        if item == 7 and step == 1:
            raise ZeroDivisionError
    return item * item


@pytest.mark.parametrize("count", [1, 2])
def test_a_fault_in_a_later_step_costs_only_its_own_item(count):
    results = Jobs(count).map(Stepwise(uneven), range(200), "Squaring", lambda item, reason: reason.split()[1])
    assert list(results) == ["ZeroDivisionError" if item == 7 else item * item for item in range(200)]
