import json
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest

from headscarp.core.errors import OutputError
from headscarp.core.store import results_folder

NAMES = ("map.tif", "metrics.json", "report.html")


def write(out, text, names=NAMES, inputs=(), job="run"):
    with results_folder(out, job, names, inputs) as (folder, _):
        for name in names:
            (folder / name).write_text(text)


def contents(out):
    return {file.name: file.read_text() for file in out.iterdir() if file.is_file()}


def test_new_results_replace_all_old_ones_and_nothing_else(tmp_path):
    write(tmp_path, "old", (*NAMES, "extra.tif"))
    (tmp_path / "map.tif.aux.xml").write_text("statistics of the old map")
    (tmp_path / "project.qgz").write_text("mine")
    write(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "new") | {"project.qgz": "mine"}


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError(28, "No space"), OutputError)]
)
def test_a_failed_run_leaves_earlier_results(tmp_path, fault, raised):
    def fail():
        with results_folder(tmp_path, "run", NAMES) as (folder, _):
            (folder / "map.tif").write_text("half")
            raise fault

    write(tmp_path, "old")
    with pytest.raises(raised):
        fail()
    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")
    assert not list(tmp_path.rglob("new"))


KILLED_AT_A_MOVE = """
import os, sys
from pathlib import Path
from headscarp.core.store import results_folder
moves, replace = [int(sys.argv[2])], Path.replace
def dying(source, target):
    moves[0] -= 1
    return os._exit(9) if moves[0] < 0 else replace(source, target)
Path.replace = dying
with results_folder(Path(sys.argv[1]), "run", ()) as (folder, _):
    for name in sys.argv[3:]:
        (folder / name).write_text("new")
"""


def test_a_kill_during_the_swap_never_passes_for_a_result(tmp_path):
    write(tmp_path, "old")
    for moves in count():
        if not subprocess.run([sys.executable, "-c", KILLED_AT_A_MOVE, tmp_path, str(moves), *NAMES]).returncode:
            break
        left = contents(tmp_path)
        assert "metrics.json" not in left or left in (dict.fromkeys(NAMES, "old"), dict.fromkeys(NAMES, "new"))
        with pytest.raises(ZeroDivisionError), results_folder(tmp_path, "run", NAMES):
            raise ZeroDivisionError
        assert contents(tmp_path) == dict.fromkeys(NAMES, "old")
    assert moves > 2 * len(NAMES)


def test_a_file_held_open_undoes_the_swap(tmp_path, monkeypatch):
    write(tmp_path, "old")
    replace = Path.replace

    def locked(source, target):
        if source == tmp_path / "map.tif":
            raise PermissionError("in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(OutputError, match="in use"):
        write(tmp_path, "new")
    assert contents(tmp_path) == dict.fromkeys(NAMES, "old")


def test_the_users_files_and_inputs_are_never_replaced(tmp_path):
    (tmp_path / "map.tif").write_text("mine")
    with pytest.raises(OutputError, match="did not write"):
        write(tmp_path, "new")
    assert contents(tmp_path) == {"map.tif": "mine"}
    write(tmp_path / "out", "old")
    with pytest.raises(OutputError, match="this job reads"):
        write(tmp_path / "out", "new", inputs=[tmp_path / "out/map.tif"])


def test_one_kind_of_job_does_not_replace_another(tmp_path):
    write(tmp_path, "a run")
    with pytest.raises(OutputError, match="would be lost"):
        write(tmp_path, "a forecast", job="forecast")


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    with results_folder(tmp_path, "run", NAMES) as (folder, _):
        (folder / "map.tif").write_text("first")
        with pytest.raises(OutputError, match="Another run"):
            write(tmp_path, "second")
    assert contents(tmp_path) == {"map.tif": "first"}


def test_an_edited_result_is_not_lost(tmp_path):
    write(tmp_path, "old")
    (tmp_path / "report.html").write_text("with my remarks")
    with pytest.raises(OutputError, match="edited"):
        write(tmp_path, "new")


def test_an_edit_that_keeps_the_size_and_time_is_not_lost(tmp_path):
    write(tmp_path, "old")
    before = (tmp_path / "map.tif").stat()
    (tmp_path / "map.tif").write_text("odd")
    os.utime(tmp_path / "map.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(OutputError, match="edited"):
        write(tmp_path, "new")


@pytest.mark.parametrize(("age_s", "is_refused"), [(0, True), (3600, False)])
def test_a_folder_with_only_sizes_is_judged_by_times_unless_it_was_copied(tmp_path, age_s, is_refused):
    created = datetime.now(UTC) - timedelta(seconds=age_s)
    write(tmp_path, json.dumps({"created": created.isoformat()}))
    manifest = tmp_path / ".headscarp" / "owned.json"
    manifest.write_text(json.dumps({k: v for k, v in json.loads(manifest.read_text()).items() if k != "contents"}))
    with pytest.raises(ZeroDivisionError), results_folder(tmp_path, "run", NAMES):
        raise ZeroDivisionError
    os.utime(tmp_path / "map.tif", (time.time() + 60,) * 2)
    with pytest.raises(OutputError, match="edited") if is_refused else nullcontext():
        write(tmp_path, "new")
