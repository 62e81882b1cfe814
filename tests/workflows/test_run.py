import numpy as np
import pytest
from helpers import example, hills, needs_data, steep_points, write_raster, write_study, write_vector
from threadpoolctl import threadpool_limits

import headscarp


@pytest.mark.usefixtures("without_report")
def test_tiles_and_threads_change_nothing(demo, tmp_path):
    study, first = demo
    with threadpool_limits(2):  # BLAS rounds differently on several threads, so a run must set its own limit
        second = headscarp.run(study, tmp_path, threads=3, tile_size=37)
    for name in ("susceptibility.tif", "classes.tif", "model.headscarp"):
        assert (first.folder / name).read_bytes() == (tmp_path / name).read_bytes(), name
    assert first.metrics["verification"] == second.metrics["verification"]


@pytest.mark.parametrize("case", ["three landslides", "one corner"])
def test_degenerate_studies_run(folder, case):
    corner = np.zeros((80, 100))
    corner[:12, :12] = 1
    points = steep_points(hills(), *((3,) if case == "three landslides" else (30, 0, corner)))
    write_vector(folder / "slides.gpkg", points)
    result = headscarp.run(folder, folder / "out")
    assert result.metrics["verification"] == {}, "too few or too bunched for a figure"
    assert np.isfinite(result.read()).all()
    faults = [finding["check"] for finding in result.metrics["audit"] if finding["is_fault"]]
    assert ("few landslides" if case == "three landslides" else "covers part of the area") in faults


@pytest.mark.parametrize("model", ["", 'recipe = "cost-sensitive"', 'algorithm = "logistic"', 'algorithm = "bayes"'])
def test_one_period_a_constant_factor_and_a_class_without_landslides(folder, model):
    rock = np.tile(np.repeat([1, 2], [80, 20]), (80, 1)).astype("uint8")
    write_vector(folder / "slides.gpkg", steep_points(hills(), where=rock == 1), year=[2009] * 120)
    maps = ""
    for name, kind, values in (
        ("rock", "category", rock),
        ("soil", "category", rock * 0),
        ("depth", "number", rock * 0),
    ):
        write_raster(folder / f"{name}.tif", values)
        maps += f'{name} = {{ path = "{name}.tif", kind = "{kind}" }}\n'
    study = write_study(folder, inventory='date = "year"', rest=f"[factors]\n{maps}[model]\n{model}")
    result = headscarp.run(study, folder / "out")
    warnings = result.notes.query("kind == 'warning'").set_index("source")["text"]
    assert "only one value" in warnings["soil.tif"]
    assert "only one value" in warnings["depth.tif"]
    assert "no test forward in time" in warnings["verification"]
    assert 0 < result.read()[rock == 2].mean() < result.read()[rock == 1].mean()


@needs_data
@pytest.mark.parametrize(("name", "landslides"), [("czech", 149), ("ecuador", 175), ("balakot", 3813)])
def test_the_examples_have_skill_and_do_not_lose_to_slope_alone(tmp_path, name, landslides):
    result = headscarp.run(example(name, tmp_path), tmp_path / "out")
    assert result.metrics["samples"]["landslides"] == landslides
    assert result.metrics["verification"]["space"]["verdict"] == ("no better" if name == "czech" else "better")
