from datetime import datetime

import geopandas as gpd
import numpy as np
import pytest
import rasterio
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
    steep_points,
    texts,
    write_raster,
    write_study,
    write_vector,
)
from scipy import ndimage

import headscarp
from benchmarks.planting import plant_scars
from headscarp.core.errors import DataError, OutputError
from headscarp.core.notes import Notes
from headscarp.core.shapes import Spans
from headscarp.core.store import Workspace
from headscarp.imagery.agreement import agreement
from headscarp.imagery.scene import sun_at_overpass
from headscarp.terrain import hillshade, slope
from headscarp.workflows.prepare import prepare

SUN = {"sun_elevation": 50, "sun_azimuth": 140}
BANDS = {"red": 1, "nir": 2}
PAIR = DATA / "imagery/landsat-2002-pair"
JULY, NOVEMBER = PAIR / "etm_2002-07-20.tif", PAIR / "etm_2002-11-25.tif"
ROWS, COLUMNS = np.indices((80, 100))


def picture(green, k=(0.4, 0.7), seed=0, noise=0.01):
    """Reflectance of ground with a share under leaves, shaded by `hills`."""
    shading = hillshade(hills(), 20, *SUN.values()).clip(0.01) / np.sin(np.radians(50))
    bands = [
        (soil + (leaf - soil) * green) * shading**power
        for soil, leaf, power in zip((0.2, 0.25), (0.04, 0.4), k, strict=True)
    ]
    return (bands * np.random.default_rng(seed).normal(1, noise, (2, 80, 100))).astype("float32")


def patchy(seed=1):
    return (0.8 + (hills(seed=seed) - 1000) / 1500).clip(0, 1)


def constant(path, value, dtype="uint16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_raster(path, np.full((9, 9), value, dtype), driver="GTiff")


def test_landsat_level_2_with_its_cloud_mask(tmp_path):
    lines = ['SENSOR_ID = "OLI_TIRS"', "DATE_ACQUIRED = 2021-03-31", "SUN_ELEVATION = 41.5", "SUN_AZIMUTH = 150"]
    for stage, scale, offset in (("SR_", 2.75e-5, -0.2), ("", 2e-5, -0.1)):
        for band in (4, 5):
            lines += [
                f'FILE_NAME_BAND_{band} = "L8_{stage}B{band}.TIF"',
                f"REFLECTANCE_MULT_BAND_{band} = {scale}",
                f"REFLECTANCE_ADD_BAND_{band} = {offset}",
            ]
    (tmp_path / "L8_MTL.txt").write_text("\n    ".join(lines))
    constant(tmp_path / "L8_SR_B5.TIF", 20_000)
    constant(tmp_path / "L8_SR_B4.TIF", [0, 65535, *[10_000] * 7])
    constant(tmp_path / "L8_QA_PIXEL.TIF", [*[21824] * 8, 22280])
    for path in (tmp_path, tmp_path / "L8_MTL.txt", tmp_path / "L8_SR_B4.TIF"):
        found = headscarp.ndvi(path)
        np.testing.assert_allclose(found.values()[0], [np.nan, np.nan, *[0.275 / 0.425] * 6, np.nan], atol=2e-4)
        assert (found.corrected.scene.sun, found.corrected.scene.date) == ((41.5, 150), datetime(2021, 3, 31))


def test_sentinel_2_and_its_offset(tmp_path):
    granule, name = tmp_path / "S2.SAFE/GRANULE/L2A", "T33TWL_20230601T100559"
    red, nir = (
        constant(granule / f"IMG_DATA/R10m/{name}_{band}_10m.tif", value)
        for band, value in (("B04", 1500), ("B08", 4500))
    )
    constant(granule / f"IMG_DATA/R20m/{name}_SCL_20m.tif", [9, *[4] * 8], "uint8")
    with pytest.raises(DataError, match="1,000 added"):
        headscarp.ndvi(red, red=red, nir=nir)
    assert headscarp.ndvi(red, red=red, nir=nir, offset=-1000).values()[0, 0] == pytest.approx(0.75)
    offsets = "".join(f'<BOA_ADD_OFFSET band_id="{band}">-1000</BOA_ADD_OFFSET>' for band in range(13))
    (tmp_path / "S2.SAFE/MTD_MSIL2A.xml").write_text(
        f"<p><PRODUCT_START_TIME>2023-06-01T10:05Z</PRODUCT_START_TIME><BOA_QUANTIFICATION_VALUE>10000</BOA_QUANTIFICATION_VALUE>{offsets}</p>"
    )
    (granule / "MTD_TL.xml").write_text(
        "<t><Mean_Sun_Angle><ZENITH_ANGLE>26</ZENITH_ANGLE><AZIMUTH_ANGLE>148</AZIMUTH_ANGLE></Mean_Sun_Angle></t>"
    )
    for found in (headscarp.ndvi(tmp_path / "S2.SAFE"), headscarp.ndvi(red, red=red, nir=nir)):
        np.testing.assert_allclose(found.values()[0, :2], [np.nan, 0.75], atol=2e-4)
        assert found.corrected.scene.sun == (64, 148)


def test_spot_whose_first_band_is_the_infrared(tmp_path):
    write_raster(tmp_path / "IMAGERY.TIF", np.full((2, 9, 9), [[[120]], [[40]]], "uint8"))
    bands = "".join(
        f"<Spectral_Band_Info><BAND_INDEX>{index}</BAND_INDEX><BAND_DESCRIPTION>{name}</BAND_DESCRIPTION>"
        f"<PHYSICAL_GAIN>{gain}</PHYSICAL_GAIN><PHYSICAL_BIAS>0</PHYSICAL_BIAS></Spectral_Band_Info>"
        for index, name, gain in ((1, "XS3", 1.5), (2, "XS2", 2))
    )
    (tmp_path / "METADATA.DIM").write_text(
        "<d><DATA_FILE_PATH "
        f'href="IMAGERY.TIF"/><IMAGING_DATE>2004-06-10</IMAGING_DATE>{bands}<SUN_ELEVATION>70</SUN_ELEVATION><SUN_AZIMUTH>90</SUN_AZIMUTH></d>'
    )
    assert headscarp.ndvi(tmp_path).values()[0, 0] == pytest.approx(0.6, abs=2e-4)


def test_the_sun_is_estimated_from_the_date():
    np.testing.assert_allclose(sun_at_overpass(datetime(2002, 11, 25), 40.5), (26.2, 159.5), atol=3)


def test_minnaert_recovers_k_through_clouds_and_leaves_shadow_unknown(folder):
    bands = picture(0.8)
    bands[:, :12, :30] = 0.7
    found = headscarp.ndvi(write_raster(folder / "a.tif", bands), folder / "dem.tif", **BANDS, **SUN)
    np.testing.assert_allclose(found.corrected.k, (0.4, 0.7), atol=0.01)
    lit = hillshade(hills(), 20, *SUN.values()) >= 0.05
    assert (np.isfinite(found.values()) == lit).all()
    assert not lit.all()
    np.testing.assert_allclose(found.values("nir")[lit & (ROWS > 12)], 0.37, rtol=0.06)


def test_a_nonsense_k_is_not_applied(folder):
    bands = picture(0.8, k=(-0.5, 0.5))
    found = headscarp.ndvi(write_raster(folder / "a.tif", bands), folder / "dem.tif", **BANDS, **SUN)
    known = np.isfinite(found.values("red"))
    np.testing.assert_array_equal(found.values("red")[known], bands[0][known])
    assert "which shading cannot cause" in texts(found.notes)


def test_normalisation_undoes_a_gain_and_ignores_what_changed(folder):
    hazy = picture(np.where(COLUMNS < 25, 0.1, patchy()), seed=1) * [[[1.4]], [[0.8]]] + 0.03
    reference = write_raster(folder / "a.tif", picture(patchy()))
    found = headscarp.ndvi(write_raster(folder / "b.tif", hazy), reference={"path": reference}, **BANDS)
    np.testing.assert_allclose(found.corrected.normalisation.gain, (1 / 1.4, 1 / 0.8), rtol=0.02)
    difference = found.values() - headscarp.ndvi(reference, **BANDS).values()
    assert np.abs(difference[:, 25:]).mean() < 0.01
    assert difference[:, :25].mean() < -0.3


@pytest.fixture
def scarred(folder):
    """Scars on steep ground between two images; also a cloud, its shadow, a flood on a plain and an old quarry."""
    dem = hills()
    dem[60:] = dem[60].mean()
    write_raster(folder / "dem.tif", dem)
    steep = ndimage.binary_erosion(slope(dem, 20) > 12, iterations=3) & (ROWS < 55) & (COLUMNS > 50)
    steep &= ndimage.binary_erosion(hillshade(dem, 20, *SUN.values()) > 0.2, iterations=3)
    scars = shapely.get_parts(shapely.union_all(shapely.buffer(steep_points(dem, 6, where=steep), 35)))
    light = (
        hillshade(dem, 20, *SUN.values()).clip(0.01) / hillshade(hills(), 20, *SUN.values()).clip(0.01)
    ) ** np.array([0.4, 0.7])[:, None, None]
    quarry, flood = (ROWS > 45) & (ROWS < 52) & (COLUMNS < 8), (ROWS > 68) & (ROWS < 74)
    before = picture(np.where(quarry, 0, patchy())) * light
    after = (
        picture(np.where(quarry | flood | Spans.of(scars, make_grid()).covers(make_grid()), 0, 0.8 * patchy()), seed=2)
        * light
    )
    cloud, shadow = (np.exp(-((ROWS - row) ** 2 + (COLUMNS - 22) ** 2) / 30) for row in (30, 12))
    after = after * (1 - cloud) * (1 - 0.8 * shadow) + 0.6 * cloud
    paths = [
        write_raster(folder / f"{day}.tif", bands) for day, bands in (("2020-05-01", before), ("2020-10-01", after))
    ]
    return paths, write_vector(folder / "truth.gpkg", scars)


def test_only_scars_are_detected(folder, scarred, monkeypatch):
    paths, truth = scarred
    found = headscarp.detect(paths[::-1], folder / "dem.tif", reference=truth, **BANDS, **SUN)
    assert found.agreement["count"] == {"precision": 1, "recall": 1, "f1": 1}
    assert found.agreement["area"]["f1"] > 0.8
    monkeypatch.setattr("headscarp.workflows.imagery._BLOCK", (13, 17))
    assert headscarp.detect(paths, folder / "dem.tif", **BANDS, **SUN).landslides.equals(found.landslides)
    assert headscarp.detect(paths, folder / "dem.tif", min_area_m2=50_000, **BANDS, **SUN).landslides.empty


def test_detections_make_a_study_that_never_sees_their_image(folder, scarred):
    words = ["detect", *scarred[0], "--dem", folder / "dem.tif", "--red", 1, "--nir", 2, "--out", folder / "found.gpkg"]
    assert command(*words, *["--sun-elevation", 50, "--sun-azimuth", 140] * 2).exit_code == 0
    assert (folder / "found.html").read_text(encoding="utf-8").count("<figure>") == len(
        gpd.read_file(folder / "found.gpkg")
    )
    study = write_study(
        folder, inventory='date = "date"', path="found.gpkg", rest='[[images]]\npath = "2020-*.tif"\nred = 1\nnir = 2'
    )
    samples = prepare(headscarp.load_study(study), Workspace(folder), Notes()).samples
    assert [period.name for period in samples.periods] == ["2020-05-02 to 2020-10-01"]
    assert np.nanmin(samples.column("ndvi")[samples.is_landslide]) > 0.4
    gpd.read_file(folder / "found.gpkg")[1:].to_file(folder / "found.gpkg")
    with pytest.raises(OutputError, match="not as Headscarp wrote it"):
        headscarp.detect(scarred[0], folder / "dem.tif", folder / "found.gpkg", **BANDS)


def test_each_period_gets_the_latest_clear_image_from_before_it(folder):
    def ndvi_by_period(last_seed):
        for day, seed in (("2009-06-01", 1), ("2011-12-31", 2), ("2012-01-01", last_seed)):
            write_raster(
                folder / f"image_{day}.tif", np.where((seed == 2) & (COLUMNS < 50), np.nan, picture(patchy(seed)))
            )
        rest = '[[images]]\npath = "image_*.tif"\nred = 1\nnir = 2'
        data = prepare(
            headscarp.load_study(write_study(folder, inventory='date = "year"', rest=rest)), Workspace(folder), Notes()
        )
        plane = data.stack.names.index("ndvi")
        maps = [data.stack.read(data.area.grid, period.start)[plane] for period in data.samples.periods]
        np.testing.assert_array_equal(
            data.samples.column("ndvi"), np.reshape(maps, (3, -1))[data.samples.period, data.samples.unit]
        )
        return maps

    (in_2010, in_2012, in_2015), changed = ndvi_by_period(3), ndvi_by_period(4)
    np.testing.assert_array_equal([in_2010, in_2012], changed[:2])
    np.testing.assert_array_equal(in_2012[:, :50], in_2010[:, :50])
    assert np.nanmean(np.abs(in_2012 - in_2010)[:, 50:]) > 0.02
    assert np.nanmean(np.abs(in_2015 - changed[2])) > 0.02


def test_images_need_dated_landslides(folder):
    write_raster(folder / "2020-01-01.tif", picture(patchy()))
    done = command(
        "run",
        write_study(folder, rest='[[images]]\npath = "2020-01-01.tif"\nred = 1\nnir = 2'),
        "--out",
        folder / "out",
    )
    assert (done.exit_code, "would show their scars" in done.stderr) == (2, True)


def test_a_forecast_of_a_past_storm_does_not_see_later_images(tmp_path):
    study = headscarp.make_demo(tmp_path, shape=(120, 140))
    study.write_text(study.read_text() + "[model]\ntrees = 10\n")
    run = headscarp.run(study, tmp_path / "run")
    storm = {key: run.metrics["samples"]["periods"][2][key] for key in ("start", "end")}
    maps = [headscarp.forecast(run.folder, tmp_path / "out", report=False, **storm).read()]
    for year in range(int(storm["start"][:4]) + 1, 2026):
        (tmp_path / f"image_{year}-04-10.tif").unlink()
    maps.append(headscarp.forecast(run.folder, tmp_path / "out", report=False, **storm).read())
    np.testing.assert_array_equal(*maps)
    assert "scored again" in (tmp_path / "out/metrics.json").read_text(encoding="utf-8")


def test_agreement_by_area_and_count():
    boxes = shapely.box(
        WEST + np.array([0, 100, 5, 300, 400]), NORTH, WEST + np.array([10, 110, 15, 310, 410]), NORTH + 10
    )
    found = agreement(boxes[:2], boxes[2:])
    assert list(found["area"].values()) == pytest.approx([1 / 4, 1 / 6, 0.2])
    assert list(found["count"].values()) == pytest.approx([1 / 2, 1 / 3, 0.4])


def light_correlation(values, *sun):
    known = np.isfinite(values)
    return abs(np.corrcoef(values[known], hillshade(read_raster(PAIR / "dem.tif"), 30, *sun)[known])[0, 1])


@needs_data
def test_the_real_november_scene_loses_its_shading(tmp_path):
    words = ["--red", 3, "--nir", 4, "--dem", PAIR / "dem.tif", "--sun-elevation", 26.2, "--sun-azimuth", 159.5]
    assert command("ndvi", NOVEMBER, *words, "--reference", JULY, "--bands", "--out", tmp_path / "a.tif").exit_code == 0
    for name in ("a", "a_red", "a_nir"):
        assert light_correlation(read_raster(tmp_path / f"{name}.tif"), 26.2, 159.5) < 0.05


@needs_data
def test_the_real_july_scenes_negative_k_does_no_harm():
    plain, corrected = (headscarp.ndvi(JULY, dem).values() for dem in (None, PAIR / "dem.tif"))
    with rasterio.open(JULY) as dataset:
        assert np.isnan(plain[dataset.read(3) == 255]).all()
    assert light_correlation(corrected, 61.4, 125.8) < light_correlation(plain, 61.4, 125.8)
    assert np.nanmax(np.abs(corrected - plain)) < 0.05


@needs_data
@pytest.mark.parametrize(("before", "after"), [(JULY, NOVEMBER), (NOVEMBER, JULY)])
def test_false_alarms_and_planted_scars_on_the_real_pair(tmp_path, before, after):
    def detect(later, **options):
        return headscarp.detect(
            [{"path": before, "date": "2002-01-01"}, {"path": later, "date": "2003-01-01"}], PAIR / "dem.tif", **options
        )

    assert detect(after).landslides.area.sum() < 0.005 * 9000**2
    plant_scars(before, after, PAIR / "dem.tif", tmp_path / "planted.tif", seed=11).to_file(tmp_path / "truth.gpkg")
    found = detect(tmp_path / "planted.tif", reference=tmp_path / "truth.gpkg").agreement
    assert min(found["area"]["f1"], found["count"]["f1"]) >= 0.85
