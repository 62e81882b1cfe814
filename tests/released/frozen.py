"""What is asked of each run folder that a release saved, and how the archive of those folders is unpacked.

`data/format-1-runs.zip` holds a synthetic site of 48 x 60 cells, a neighbouring one, and the runs that release 0.1.0
made of it, without their pages and caches. `answers.json` in it has what that release gave for the questions below.
Never make the archive again: it stands for the folders on users' disks.
"""

import json
import zipfile
from pathlib import Path

import numpy as np

import headscarp

ARCHIVE = Path(__file__).parent / "data" / "format-1-runs.zip"
SAVED_IN = "/tmp/site"  # a model records the absolute paths of its study's files
PAST_STORM = {"start": "2016-08-10", "end": "2016-08-12"}


def unpack(folder):
    """Unpack the archive as if its runs had been made in this folder."""
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(folder)
    for model in folder.glob("runs/*/model.headscarp"):
        with zipfile.ZipFile(model) as saved:
            members = {name: saved.read(name) for name in saved.namelist()}
        here = json.dumps(folder.as_posix())[1:-1]
        members["model.json"] = members["model.json"].replace(SAVED_IN.encode(), here.encode())
        with zipfile.ZipFile(model, "w") as saved:
            for name, content in members.items():
                saved.writestr(name, content)
    return json.loads((folder / "answers.json").read_text(encoding="utf-8"))


def _numbers(values):
    return [None if np.isnan(value) else float(f"{value:.6g}") for value in np.ravel(values).astype(float)]


def _maps(result):
    rasters = ("susceptibility", "probability", "classes", "applicability")
    found = {name: _numbers(result.read(name)[1::4, 1::4]) for name in rasters}
    found["land_shares"] = _numbers([row["land_share"] for row in result.metrics["classes"]])
    return found | {name: _numbers(result.metrics[name]) for name in ("expected_landslides", "unlike_training_share")}


def _forecast(site, run, out, **options):
    result = headscarp.forecast(run, out, assets=site / "villages.csv", report=False, **options)
    assets = result.table("assets").sort_values("name")
    return _maps(result) | {
        "flagged_share": _numbers(result.metrics["flagged_share"]),
        "expected_range": _numbers(result.metrics["expected_range"] or []),
        "assets": _numbers(assets[["highest_score", "expected_landslides"]]),
    }


def what_if(site, run, out):
    return _forecast(site, run, out, total_mm=350)


def past_storm(site, run, out):
    return _forecast(site, run, out, **PAST_STORM)


def radar(site, run, out):
    return _forecast(site, run, out, rain=site / "radar.tif", start="2021-07-01", end="2021-07-02")


def replay(site, run, out):
    result = headscarp.replay(run, out, start="2016-08-08", end="2016-08-15", incidents=site / "slides.gpkg")
    return {"days": _numbers(result.table("replay")[["flagged_share", "incidents", "hits", "misses", "gauges"]])}


def explain(site, run, out):
    table = headscarp.explain(run, 500_610, 4_999_510)
    effects = {row.factor: _numbers(row.effect) for row in table.itertuples()}
    return effects | {"score": _numbers(table.attrs["score"])}


def apply(site, run, out):
    maps = {"geology": site / "next" / "geology.gpkg", "soil": site / "next" / "soil.tif"}
    return _maps(headscarp.apply(run, site / "next" / "dem.tif", out, factors=maps))


QUESTIONS = {question.__name__: question for question in (what_if, past_storm, radar, replay, explain, apply)}
