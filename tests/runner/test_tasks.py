import errno
import os

import pytest

from cellgraph import InputError
from cellgraph.runner import run_tasks, tasks
from cellgraph.settings.execution import ExecutionSettings

NUMBERS = {str(number): number for number in range(8)}


def test_a_failure_is_listed_and_the_rest_finish():
    def invert(number):
        if number == 3:
            raise InputError("three is bad")
        return 1 / number

    outcomes = run_tasks(invert, NUMBERS, ExecutionSettings(jobs=1), description="")
    assert outcomes.failures == {"0": "ZeroDivisionError: division by zero", "3": "three is bad"}
    assert outcomes.results == {str(number): 1 / number for number in (1, 2, 4, 5, 6, 7)}


def test_a_full_disk_stops_the_run():
    def write(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        run_tasks(write, NUMBERS, ExecutionSettings(jobs=1), description="")


def test_only_the_item_that_kills_its_worker_fails(monkeypatch):
    monkeypatch.setattr(tasks, "WORKER_START_SECONDS", -1)

    def square(number):
        if number == 6:
            os._exit(1)
        return number**2, os.getpid()

    outcomes = run_tasks(square, NUMBERS, ExecutionSettings(jobs=2), description="")
    assert list(outcomes.failures) == ["6"]
    assert [square for square, _ in outcomes.results.values()] == [0, 1, 4, 9, 16, 25, 49]
    assert os.getpid() not in {process for _, process in outcomes.results.values()}


def test_tasks_too_large_to_share_memory_run_one_at_a_time(monkeypatch):
    monkeypatch.setattr(tasks, "WORKER_START_SECONDS", -1)
    outcomes = run_tasks(
        lambda _: os.getpid(), NUMBERS, ExecutionSettings(jobs=2), description="", bytes_each=1e15
    )
    assert set(outcomes.results.values()) == {os.getpid()}
