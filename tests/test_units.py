import geopandas as gpd
import numpy as np
import pytest
import shapely
from helpers import (
    DATA,
    NORTH,
    WEST,
    command,
    hills,
    make_grid,
    needs_data,
    read_raster,
    write_raster,
    write_study,
    write_vector,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import headscarp
from headscarp import terrain
from headscarp.core.notes import Notes
from headscarp.core.shapes import outlines_of
from headscarp.core.store import Workspace
from headscarp.hydrology.drainage import OUTLET, offsets_of
from headscarp.units import Drainage, delineate
from headscarp.units.half_basins import half_basins
from headscarp.workflows.prepare import prepare

ROWS, COLUMNS = np.indices((80, 100))


def awkward(seed):
    """Whole metres, with pits, a lake, a coast and a hole."""
    dem = hills(seed=seed).round()
    dem[ndimage.binary_dilation(dem < np.quantile(dem, 0.15))] = np.quantile(dem, 0.15)
    dem[8 + 6 * np.sin(ROWS / 7) > COLUMNS] = dem[30:36, 50:58] = np.nan
    return dem


@given(st.integers(0, 1000))
def test_every_land_cell_drains_to_the_edge_or_the_sea(seed):
    dem = awkward(seed)
    drainage = Drainage.of(dem, (20, 20))
    place = np.full(drainage.direction.size, -1)
    place[drainage.order] = np.arange(drainage.order.size)
    inner = drainage.order[drainage.direction[drainage.order] < OUTLET]
    assert (place[inner + offsets_of(102)[drainage.direction[inner]]] < place[inner]).all()
    outlets = drainage.inner(drainage.direction) == OUTLET
    assert drainage.inner(drainage.flow_accumulation)[outlets].sum() == np.isfinite(dem).sum() + 48
    assert not outlets[1:-1, 16:-1].any()


def test_water_takes_the_steepest_way_and_leaves_a_pit_by_its_sill():
    valley = np.abs(COLUMNS - 50) * 8.0 - ROWS * 2.0
    valley[40, 50] -= 30
    flow_accumulation = (drainage := Drainage.of(valley, (20, 20))).inner(drainage.flow_accumulation)
    assert flow_accumulation[-1, 50] == 8000
    np.testing.assert_array_equal(flow_accumulation[10, :50], np.arange(1, 51))


def test_a_valley_has_two_sides():
    labels = delineate(np.abs(COLUMNS - 50) * 8.0 - ROWS * 2.0, make_grid(), 200_000).labels
    assert len(np.unique(labels[1:, :49])) == len(np.unique(labels[1:, 52:])) == 1
    assert labels.max() == 2


@given(st.integers(0, 1000), st.sampled_from([8000, 40_000]))
def test_units_tile_the_land_with_valid_polygons(seed, area):
    dem = awkward(seed)
    found = delineate(dem, make_grid(), area)
    shapes, numbers = outlines_of(found.labels, make_grid(), -1)
    polygons = gpd.GeoDataFrame({"unit": numbers}, geometry=shapes)
    sloping = polygons[polygons["unit"] > 0]
    assert ((found.labels == -1) == np.isnan(dem)).all()
    assert sorted(sloping["unit"]) == list(range(1, found.count + 1))
    assert polygons.is_valid.all()
    assert polygons.area.sum() == polygons.union_all().area == np.isfinite(dem).sum() * 400
    assert (sloping.area >= area).mean() > 0.9
    assert (2 * sloping.area / sloping.length > np.sqrt(area) / 10).mean() > 0.95


def test_plains_are_marked_and_a_hill_on_one_is_not():
    dem = np.maximum(0, 100 - 8 * np.hypot(ROWS - 40, COLUMNS - 50))
    labels = delineate(dem, make_grid(), 20_000).labels
    assert (labels[dem > 0] > 0).all()
    assert not labels[:20].any()
    assert not delineate(dem * 0, make_grid()).labels.any()


@needs_data
@pytest.mark.parametrize(("name", "dem", "area"), [("ecuador", "dem.tif", 60_000), ("balakot", "AW3D30.tif", 130_000)])
def test_real_units_follow_streams_and_divides_and_beat_grass(name, dem, area):
    found = headscarp.slope_units(DATA / "areas" / name / dem, min_area_m2=area)
    heights, labels = read_raster(DATA / "areas" / name / dem), found.labels()
    angle = np.radians(terrain.aspect(np.where(heights > 0, heights, np.nan), found.grid.cell_size))

    def variance(units):
        known = (units > 0) & np.isfinite(angle)
        return (
            1
            - np.hypot(*(np.bincount(units[known], part(angle[known])) for part in (np.sin, np.cos))).sum()
            / known.sum()
        )

    theirs = read_raster(DATA / f"slope-units/{name}.tif").astype(int)
    assert found.units.count <= len(np.unique(theirs[theirs > 0]))
    assert variance(labels) <= variance(theirs)

    def edges(values):
        return ndimage.maximum_filter(values, 3) != ndimage.minimum_filter(values, 3)

    main = 20 * area / found.grid.cell_area
    drainage = Drainage.of(found.units.dem.band(found.grid), found.grid.cell_size)
    streams = drainage.inner(drainage.flow_accumulation) >= main
    divides = edges(half_basins(drainage, main) // 2) & ~streams
    assert edges(labels)[streams].mean() > 0.95
    assert edges(labels)[divides].mean() > 0.9


def test_the_command_writes_polygons_labels_and_streams(folder):
    for out in ("units.gpkg", "units.gpkg", "units.tif"):
        assert (
            command("units", folder / "dem.tif", "--out", folder / out, "--streams", folder / "streams.gpkg").exit_code
            == 0
        )
    polygons, labels = gpd.read_file(folder / "units.gpkg"), read_raster(folder / "units.tif")
    np.testing.assert_allclose(polygons["area_m2"], np.bincount(labels.ravel())[1:] * 400)
    assert command("units", folder / "dem.tif", "--out", folder / "slides.gpkg").exit_code == 2


def test_factors_are_summarised_by_kind_and_labels_follow_the_share(folder):
    boxes = [
        shapely.box(WEST + x, NORTH - y - 400, WEST + x + 400, NORTH - y)
        for y in range(0, 1600, 400)
        for x in range(0, 2000, 400)
    ]
    write_vector(folder / "units.gpkg", boxes)
    write_raster(folder / "rock.tif", np.where(COLUMNS % 20 < 15, 7, 3).astype("uint8"))
    slides = [
        shapely.box(WEST + 400 * unit, NORTH - 100, WEST + 400 * unit + width, NORTH)
        for unit, width in enumerate((80, 60, 100, 100))
    ]
    write_vector(folder / "slides.gpkg", [*slides, slides[1].buffer(-1), shapely.Point(WEST + 1700, NORTH - 10)])
    rest = '[units]\npath = "units.gpkg"\n[factors]\nrock = { path = "rock.tif", kind = "category" }\n'
    rest += '[model]\nterrain = ["elevation", "aspect"]'
    samples = prepare(headscarp.load_study(write_study(folder, rest=rest)), Workspace(folder, 33), Notes()).samples
    assert samples.is_landslide.tolist() == [True, False, True, True, True] + [False] * 15

    def by_unit(values):
        return values.reshape(4, 20, 5, 20).swapaxes(1, 2).reshape(20, 400).astype(float)

    mean_facing = np.exp(1j * np.radians(by_unit(terrain.aspect(hills(), 20)))).mean(axis=1)
    np.testing.assert_allclose(samples.column("elevation"), by_unit(hills()).mean(axis=1), rtol=1e-6)
    np.testing.assert_allclose(samples.column("elevation_spread"), by_unit(hills()).std(axis=1), rtol=1e-4)
    np.testing.assert_allclose(samples.column("aspect"), np.degrees(np.angle(mean_facing)) % 360, atol=0.01)
    assert (set(samples.column("rock")), set(samples.column("rock_share_3"))) == ({7}, {0.25})


def test_slope_units_run_compare_and_forecast(demo, tmp_path):
    study = demo[0].with_name("units.toml")
    study.write_text(demo[0].read_text() + '[units]\nkind = "slope"\nmin_area = 20000\n[model]\ntrees = 20\n')
    run = headscarp.run(study, tmp_path / "run")
    units, labels = (
        gpd.read_file(run.folder / "units.gpkg").dropna(subset="score"),
        np.nan_to_num(run.read("units")).astype(int),
    )
    np.testing.assert_allclose(ndimage.mean(run.read(), labels, units["unit"]), units["score"], rtol=1e-5)
    assert np.nansum(run.read("probability")) == pytest.approx(units["probability"].sum(), rel=1e-3)
    assert set(units["geology"]) <= {"Sandstone", "Shale", "Slate", "Mudstone", "Quartzite"}
    storm = {key: run.metrics["samples"]["periods"][-1][key] for key in ("start", "end")}
    forecast = headscarp.forecast(run.folder, tmp_path / "storm", **storm)
    assert ndimage.standard_deviation(forecast.read(), labels, units["unit"]).max() < 1e-6
    assert forecast.table("units")["probability"].sum() == pytest.approx(
        forecast.metrics["expected_landslides"], rel=1e-2
    )
    table = headscarp.compare(study, tmp_path / "compare", models=["forest"], ratios=[1], costs=[]).table("comparison")
    aucs = table[table["verification"] == "space"].groupby("model")["auc"].mean()
    assert aucs["default"] > aucs["slope alone"] + 0.05


@needs_data
def test_real_tables_of_units(tmp_path):
    italy = headscarp.model_table(
        DATA / "unit-tables/su-italy-ebm/SUs.dbf", tmp_path, label="Landslide", group="Catchment"
    )
    assert "LND_area" in italy.notes["text"].str.cat()
    assert 0.85 < italy.scores["auc"]["random"] < 0.93
    folder = DATA / "unit-tables/su-dominica"
    done = command(
        "table",
        folder / "ULHAlandslides.csv",
        "--label",
        "LS_Maria2017",
        "--coordinates",
        folder / "ULHAcoords.csv",
        "--out",
        tmp_path,
    )
    assert "Verified in space" in done.stdout
    assert headscarp.Result(tmp_path, {}).table("scores")["slid"].sum() == 1757


def test_a_table_without_places_is_called_optimistic(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        (number, slope, "AB"[number % 2], "yes" if slope + rng.normal(0, 5) > 30 else "no")
        for number, slope in enumerate(rng.uniform(5, 45, 300))
    ]
    (tmp_path / "units.csv").write_text(
        "SU_ID;Slope;rock;slid\n" + "".join("{};{:.1f};{};{}\n".format(*row).replace(".", ",") for row in rows)
    )
    result = headscarp.model_table(tmp_path / "units.csv", tmp_path / "out", label="slid")
    assert [(factor["name"], factor["kind"]) for factor in result.metrics["factors"]] == [
        ("slope", "number"),
        ("rock", "category"),
    ]
    assert list(result.scores.index) == ["random"]
    assert result.scores["auc"]["random"] > 0.9
