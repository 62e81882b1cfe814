import warnings
from threading import Barrier, Event

import pytest

import headscarp
from headscarp.core.tasks import run_tasks, using_threads, watched_by


@pytest.mark.usefixtures("without_report")
def test_long_work_reports_progress(folder):
    seen = []
    with watched_by(lambda *step: seen.append(step)):
        headscarp.run(folder, folder / "out", tile_size=50)
    assert [step[1:] for step in seen if step[0] == "Mapping"] == [(done, 4) for done in range(5)]


def test_tasks_leave_the_users_warning_filters_as_they_were():
    entered, left = Event(), Event()
    both_silenced = Barrier(2)

    def overlap(is_first):
        """The second task saves the first one's silence, and puts it back after the first has finished."""
        if not is_first:
            entered.wait()
        with warnings.catch_warnings(action="ignore"):
            entered.set()
            both_silenced.wait()
            if not is_first:
                left.wait()
        left.set()

    before = list(warnings.filters)
    with using_threads(2):
        run_tasks(overlap, [True, False], "")
    assert warnings.filters == before
