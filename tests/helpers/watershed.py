"""The demo watershed's last five years. Every storm costs a run one more fit."""

import geopandas as gpd

import headscarp

FIRST_YEAR = 2020
WIDE = (240, 280)


def write_short_demo(folder):
    return _last_years(headscarp.make_demo(folder, shape=(120, 140)))


def write_wide_demo(folder):
    return _last_years(headscarp.make_demo(folder, shape=WIDE))


def _last_years(study):
    folder = study.parent
    header, *hours = (folder / "rain.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    recent_hours = [line for line in hours if int(line[:4]) >= FIRST_YEAR]
    (folder / "rain.csv").write_text(header + "".join(recent_hours), encoding="utf-8")
    for name, field in (("landslides.gpkg", "date"), ("outlines.gpkg", "year")):
        shapes = gpd.read_file(folder / name)
        years = shapes[field].astype(str).str[:4].astype(int)
        shapes[years >= FIRST_YEAR].to_file(folder / name)
    for image in folder.glob("image_*.tif"):
        if image.name < f"image_{FIRST_YEAR}":
            image.unlink()
    return study


def with_paper_recipe(study):
    """A demo study with the recipe of Lai and Tsai (2019), written beside it."""
    text = study.read_text().replace("soil_depth = ", "# ")
    paper = study.with_name("paper.toml")
    paper.write_text(text + '[model]\nrecipe = "cost-sensitive"\nratio = "1:4"\ncost = 20\ntrees = 20\n')
    return paper
