"""Use a saved model again: on a neighbouring area, or to explain its score at one place."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyproj import Transformer

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, OverlapError, StudyError, listed
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.factors import Factor, Layer, Stack
from headscarp.factors.rain import UniformRainfall
from headscarp.factors.units import MOST_SHARES
from headscarp.io.labels import key_of
from headscarp.io.projections import LONGITUDE_LATITUDE, bounds_in, extent_text
from headscarp.io.source import parse_source
from headscarp.report.maps import Backdrop
from headscarp.report.run import write_applied_report
from headscarp.study.loading import validated
from headscarp.study.schema import AreaSection
from headscarp.verification.importance import drivers
from headscarp.workflows import mapping
from headscarp.workflows.job import Result, borrowed_cache, describe_area, job
from headscarp.workflows.prepare import build_ground, open_area
from headscarp.workflows.saved import MODEL, SavedRun


def apply(
    run: str | Path,
    dem: str | Path,
    out: str | Path,
    *,
    factors: Mapping[str, str | Path] | None = None,
    threads: int | None = None,
) -> Result:
    """Map another area with a saved model, at its cell size and with its classes. Nothing there is verified.

    `factors` gives that area's file for each of the study's maps; any other is read from the study's own file.
    """
    saved, source = SavedRun.open(run), parse_source(dem)
    about, study, factors = saved.about, saved.about.study, factors or {}
    if unknown := set(factors) - set(study.factors):
        raise StudyError(
            f"The model has no map called {listed(sorted(unknown))}. It has {listed(study.factors) or 'none'}."
        )
    own = {"history of landslides": about.recipe.history, "polygons of units": study.units.path, "images": study.images}
    if needed := [name for name, is_used in own.items() if is_used]:
        raise StudyError(
            f"This model needs the area's own {' and '.join(needed)}.\nRun a study that covers both areas instead."
        )
    area = {
        "dem": source.path,
        "assume_crs": source.assume_crs,
        "band": source.band,
        "cell_size": abs(about.grid[0][0]),
    }
    maps = {
        name: entry.model_copy(update={"path": Path(factors.get(name, entry.path))})
        for name, entry in study.factors.items()
    }
    units = study.units.model_copy(update={"min_area": about.unit_area_m2})
    study = study.model_copy(update={"area": validated(AreaSection, area), "factors": maps, "units": units})
    sources = [saved.source(MODEL), study.dem_source(), *map(study.factor_source, maps)]
    with job("apply", out, mapping.MAPS, sources, threads) as work:
        try:
            land = open_area(study, work.workspace, work.notes)
            ground = build_ground(study, about.recipe, land, None, None, work.workspace, work.notes)
        except OverlapError as error:
            choices = listed(f"--factor {name}=FILE" for name in maps if name not in factors)
            raise OverlapError(f"{error}\nOr give this area's own maps: {choices}." if choices else error) from None
        stack = _matched(ground.stack, [factor for factor in about.factors if factor.kind != "rain"], work.notes)
        storm = UniformRainfall(about.reference_mm) if about.reference_mm else None
        mapper = mapping.Mapper(ground.area, stack, work.workspace, rain=storm)
        scores, _ = mapper.storm_scores(saved.estimator, about.envelope)
        figures = mapping.write_maps(
            work.folder, scores, about.breaks, mapping.chance_of(about.calibration, ground.units)
        )
        classes = mapping.describe_classes(
            about.breaks, mapping.class_shares(mapping.cumulative_cells(scores), about.breaks)
        )
        area = describe_area(scores.grid, ground.area.land_cells)
        metrics = work.record(
            {"name": source.name, "trained_on": study.name, "area": area, "classes": classes} | figures
        )
        write_applied_report(work.folder, metrics, Backdrop.of(ground.area.dem), scores)
    return Result(Path(out), metrics)


def _matched(stack: Stack, wanted: Sequence[Factor], notes: Notes) -> Stack:
    """The model's factors in its order, with classes given its codes by name. One that it never saw is unknown."""
    if absent := [factor.name for factor in wanted if factor.name not in stack.names and not factor.of]:
        raise DataError(f"This area gives no {listed(absent)}.\nUse a DEM and maps like those of the model's study.")

    places = {key_of(name): index for index, name in enumerate(stack.names)} | {
        name: index for index, name in enumerate(stack.names)
    }
    found = [places.get(factor.name, places.get(key_of(factor.name))) for factor in wanted]
    pairs = list(zip(wanted, found, strict=True))
    for factor, index in pairs:
        if index is not None and bool(factor.classes) != bool(stack.factors[index].classes):
            kind = "polygons" if factor.classes else "a raster"
            raise DataError(
                f"The model learned {factor.name} from {kind}, so its classes cannot be matched.\nGive {kind} here too."
            )

    def absent_share(factor: Factor) -> float:
        """0 for a class that this area lacks; unknown if it may only be too rare here to have a share."""
        return 0 if sum(other.of == factor.of for other in stack.factors) < MOST_SHARES else np.nan

    def recoding(factor: Factor, own: Factor) -> Array:
        codes = {key_of(name): code for code, name in enumerate(factor.classes)}
        return np.array([*(codes.get(key_of(name), np.nan) for name in own.classes), np.nan])

    recodings = {
        index: recoding(factor, stack.factors[index]) for factor, index in pairs if index is not None and factor.classes
    }

    if strange := [stack.names[index] for index, codes in recodings.items() if np.isnan(codes).all()]:
        notes.add("warning", listed(strange), "none of its classes is one that the model knows, so it tells nothing")

    def read(tile: Grid, out: Array) -> None:
        layers = stack.read(tile)
        for plane, (factor, index) in zip(out, pairs, strict=True):
            plane[:] = absent_share(factor) if index is None else layers[index]
            if index in recodings:
                plane[:] = recodings[index][np.nan_to_num(plane, nan=-1).astype(int)]

    return Stack([Layer(tuple(wanted), read)])


def explain(run: str | Path, x: float, y: float, *, lonlat: bool = False) -> pd.DataFrame:
    """What drives the score at a place, given in the map's CRS or as longitude and latitude.

    Each row is a group of related factors, with the `effect` on the score of its being as it is there and not as on
    ordinary ground. The score itself is in `attrs`. The study's files must be where they were.
    """
    saved = SavedRun.open(run)
    about, grid = saved.about, saved.grid
    place = Transformer.from_crs(LONGITUDE_LATITUDE, grid.crs, always_xy=True).transform(x, y) if lonlat else (x, y)
    row, column = np.floor(np.nan_to_num(grid.locate(*np.array(place)), posinf=-1)).astype(int).tolist()
    cell = grid.window(row, column, row + 1, column + 1).overlap(grid)
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch), cache=borrowed_cache(saved.folder, Path(scratch)))
        area, stack = saved.factors(workspace) if cell.size else (None, None)
        if not (area and stack and area.land(cell).all()):
            covered = extent_text(bounds_in(grid, LONGITUDE_LATITUDE) if lonlat else grid.bounds)
            advice = "Choose a place on its land" + (
                "." if lonlat else ", or give longitude and latitude with `lonlat=True`."
            )
            raise StudyError(f"The map has no score at {x:.8g}, {y:.8g}. It covers {covered}.\n{advice}")
        values = np.append(stack.read(cell), list(about.reference_mm.values())).astype(np.float32)
    groups = [group for group in about.groups if about.factors[group[0]].kind != "rain"]
    table = pd.DataFrame(drivers(saved.estimator, about.factors, groups, values, np.array(about.ordinary, float)))
    table.attrs["score"] = float(saved.estimator.predict_proba(values[None])[0, 1])
    return table
