import tomllib

import pytest
import shapely
from helpers import DATA, NORTH, WEST, command, hills, needs_data, steep_points, write_raster, write_vector

import headscarp
from headscarp.pipeline.study.loading import load_study


@pytest.mark.usefixtures("without_charts")
def test_a_draft_runs_and_never_replaces_a_study(folder):
    before = (folder / "study.toml").read_text()
    assert command("init", folder).exit_code != 0
    assert (folder / "study.toml").read_text() == before
    (folder / "study.toml").unlink()
    assert command("init", folder).exit_code == 0
    assert 'date = "year"  # GUESS' in (folder / "study.toml").read_text()
    assert list(headscarp.run(folder / "study.toml", folder / "out").metrics["verification"]) == ["space", "time"]


@needs_data
@pytest.mark.parametrize(
    ("area", "landslides"),
    [("balakot", 3813), ("czech", 149), ("ecuador", 175), ("taiwan-2025", 2137), ("wenchuan", 812)],
)
def test_drafts_of_real_areas_find_their_landslides(tmp_path, area, landslides):
    assert command("init", DATA / "areas" / area, "--out", tmp_path / "study.toml").exit_code == 0
    assert sum(headscarp.check(load_study(tmp_path / "study.toml")).landslides.values()) == landslides


@pytest.mark.parametrize("name", ["rainfall_induced_landslides", "landslides_train", "mapped_landslides"])
def test_the_inventory_is_found_whatever_else_its_name_says(folder, name):
    write_vector(folder / f"{name}.gpkg", shapely.buffer(steep_points(hills(), 200), 15))
    assert load_study(headscarp.init(folder, folder / "draft.toml")).inventory.path == [folder / f"{name}.gpkg"]


def test_only_maps_that_are_identified_are_switched_on(folder):
    for name in ("Soil_Depth", "dist_to_roads", "layer7", "broadleaf", "soil_slip_hazard", "distance"):
        write_raster(folder / f"{name}.tif", hills(seed=1))
    halves = [shapely.box(WEST + x, NORTH - 1600, WEST + x + 1000, NORTH) for x in (0, 1000)]
    write_vector(folder / "sheet12.gpkg", halves, unit=["Granite", "Black shale"])
    write_vector(folder / "zones.gpkg", halves, level=["high", "low"])
    write_vector(folder / "seen.gpkg", shapely.buffer(steep_points(hills(), 20), 15), geology=["granite", "shale"] * 10)
    text = headscarp.init(folder, folder / "draft.toml").read_text()
    factors = tomllib.loads(text)["factors"]
    assert set(factors) == {"soildepth", "disttoroads", "sheet12"}
    for name in ("layer7", "broadleaf", "soilsliphazard", "distance", "zones", "seen"):
        assert any(line.startswith(f'# "{name}"') and "use it only if" in line for line in text.splitlines())


def test_a_folder_without_landslides_is_drafted_as_unverified(folder):
    (folder / "slides.gpkg").unlink()
    text = headscarp.init(folder, folder / "draft.toml").read_text()
    assert "inventory" not in tomllib.loads(text)
    assert "UNVERIFIED" in text
