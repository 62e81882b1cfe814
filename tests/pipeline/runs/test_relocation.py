import hashlib
import json
import shutil

import pytest
from helpers import NORTH, WEST, command

import headscarp
from headscarp.core.errors import DataError
from headscarp.core.notes import Notes
from headscarp.pipeline.runs.relocation import relocated

FILES = ("A/data/dem.tif", "A/slides.csv", "A/rain/2020.csv", "shared/soil.tif")


@pytest.fixture(params=["recorded", "first release"])
def read_by(request, tmp_path):
    """Makes a project A with a map outside it. Gives the top folders of the DEM, rain and map that a run would read."""
    for name in (*FILES, "A/out/run/model.headscarp"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    study = headscarp.Study(
        area={"dem": tmp_path / "A/out/../data/dem.tif"},
        inventory={"path": tmp_path / FILES[1]},
        rain={"records": tmp_path / "A/rain/*.csv"},
        factors={"soil": {"path": tmp_path / FILES[3], "kind": "number"}},
    )
    origin = tmp_path / "A/out/run" if request.param == "recorded" else None
    hashes = [hashlib.sha256(name.encode()).hexdigest() for name in FILES]

    def folders(run):
        notes = Notes()
        found = relocated(study, origin, tmp_path / run / "model.headscarp", hashes, notes)
        assert notes or found == study
        paths = found.area.dem, found.rain.records[0].path, found.factors["soil"].path
        return [path.relative_to(tmp_path).parts[0] for path in paths]

    return folders


def test_a_copy_reads_its_own_files_even_those_it_lacks(tmp_path, read_by):
    shutil.copytree(tmp_path / "A", tmp_path / "B")
    (tmp_path / "B/rain/2020.csv").write_text("corrected")
    assert read_by("A/out/run") == ["A", "A", "shared"]
    assert read_by("B/out/run") == ["B", "B", "shared"]
    shutil.rmtree(tmp_path / "B/rain")
    assert read_by("B/out/run") == ["B", "B", "shared"]


def test_a_moved_project_is_found_though_the_run_moved_within_it(tmp_path, read_by):
    (tmp_path / "far").mkdir()
    project = (tmp_path / "A").rename(tmp_path / "far/B")
    (project / "out/run").rename(project / "kept")
    assert read_by("far/B/kept") == ["far", "far", "shared"]


def test_a_run_moved_alone_keeps_its_data_even_in_another_project(tmp_path, read_by):
    shutil.copytree(tmp_path / "A/out", tmp_path / "B/out")
    assert read_by("B/out/run") == ["A", "A", "shared"]
    shutil.copytree(tmp_path / "A", tmp_path / "C")
    for name in FILES[:3]:
        (tmp_path / name.replace("A/", "C/")).write_text("of another area")
    assert read_by("C/out/run") == ["A", "A", "shared"]


def test_two_readings_are_refused(tmp_path, read_by):
    shutil.copytree(tmp_path / "A", tmp_path / "B")
    (tmp_path / "B/data/dem.tif").write_text("of another area")
    with pytest.raises(DataError, match="nothing tells which"):
        read_by("B/out/run")


def test_a_copied_run_says_where_it_reads(storm_run, tmp_path):
    project = shutil.copytree(storm_run.folder.parent, tmp_path / "copy")
    assert f"read from {project}" in command("explain", project / "results", "--at", WEST + 99, NORTH - 99).stderr
    result = headscarp.forecast(project / "results", tmp_path / "storm", total_mm=300, report=False)
    assert result.notes["text"].str.endswith(f"read from {project}").any()


@pytest.mark.parametrize(
    ("metrics", "reason"), [({"own_estimator": "SVC"}, "your own estimator, SVC"), ({"verified": False}, "screening")]
)
def test_a_run_without_a_model_says_why(tmp_path, metrics, reason):
    (tmp_path / "metrics.json").write_text(json.dumps(metrics))
    out = tmp_path / "out"
    for job in (
        lambda: headscarp.explain(tmp_path, 0, 0),
        lambda: headscarp.apply(tmp_path, "dem.tif", out),
        lambda: headscarp.forecast(tmp_path, out, total_mm=100),
        lambda: headscarp.replay(tmp_path, out, start="2020-01-01", end="2020-01-02", incidents="reports.csv"),
    ):
        with pytest.raises(DataError, match=reason):
            job()
