"""Model and verify a ready table of units with factors and labels, without any raster."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError, listed
from headscarp.core.notes import Notes
from headscarp.factors import Factor
from headscarp.factors.maps import MAX_CLASSES, class_codes
from headscarp.folds import BlockFolds, spatial_blocks
from headscarp.inventory import Period
from headscarp.io.labels import keys_of
from headscarp.io.numbers import parse_numbers
from headscarp.io.projections import plane_for
from headscarp.io.source import Source, parse_source
from headscarp.io.tables import find_column, plain, write_csv
from headscarp.io.vectors import X_NAMES, Y_NAMES, points_of, read_rows
from headscarp.models.file import SavedModel
from headscarp.models.roc import auc
from headscarp.report.run import write_table_report
from headscarp.sampling.samples import BACKGROUND, FEWEST_LANDSLIDES, Samples
from headscarp.study import Recipe
from headscarp.verification.holdout import Plan, hold_out
from headscarp.workflows.job import Result, job
from headscarp.workflows.learners import build_learner
from headscarp.workflows.saved import MODEL

_NOTHING = {"", "na", "nan", "n/a", "null", "none", "-", "-9999"}


def model_table(
    table: str | Path,
    out: str | Path,
    *,
    label: str,
    ignore: Sequence[str] = (),
    categories: Sequence[str] = (),
    group: str | None = None,
    coordinates: str | Path | None = None,
    threads: int | None = None,
) -> Result:
    """Fit the default model to a row for each unit. A unit has slid if its `label` is true or above 0.

    Every other column is a factor, but for ids, coordinates and those to `ignore`; text and `categories` are classes.
    Whole `group`s are held out, or else blocks, if the table or a file of `coordinates` has places.
    """
    source, places = replace(parse_source(table), inline=False), parse_source(coordinates) if coordinates else None
    with job("table", out, ("scores.csv", MODEL), [source, places] if places else [source], threads) as work:
        rows, notes = read_rows(source, [label], work.notes), work.notes
        outcome = parse_numbers(
            keys_of(rows[label := source.field(label, rows, "label")]).replace({"yes": "1", "no": "0"}), source
        )
        notes.tally("read", source.name, len(rows), "row")
        notes.tally("left out", source.name, (~(outcome >= 0)).sum(), "row", "without a label")
        rows, is_landslide = rows[outcome >= 0], outcome[outcome >= 0] > 0
        if min(is_landslide.sum(), (~is_landslide).sum()) < FEWEST_LANDSLIDES:
            raise DataError(
                f'"{label}" is above 0 in {is_landslide.sum():,} of {is_landslide.size:,} rows, which leaves too few to learn from.\n'
                "Check `label=`."
            )
        ignore, categories = (
            [source.field(name, rows, key) for name in names]
            for key, names in (("ignore", ignore), ("category", categories))
        )
        ids = [
            name
            for name in rows
            if re.search(r"^ID|(?i:(^|[^a-z])f?id$|uniqueid|objectid)", name) and rows[name].is_unique
        ]
        idle = [label, "geometry", *ids, *ignore, find_column(rows, X_NAMES), find_column(rows, Y_NAMES)]
        factors, values = _factors(rows.drop(columns=idle, errors="ignore"), is_landslide, categories, source, notes)
        x, y = _places(rows, source, places)
        number = np.arange(is_landslide.size)
        samples = Samples(
            factors,
            (Period("undated"),),
            values,
            number,
            number * 0,
            np.where(is_landslide, number, BACKGROUND),
            np.ones(is_landslide.size),
            x,
            y,
        )

        learner, plans = build_learner(Recipe(), factors), {}
        block = pd.factorize(keys_of(rows[source.field(group, rows, "group")]))[0] if group else number
        if not group and np.isfinite(x).all():
            block = spatial_blocks(x, y, samples.landslide, number)[0]
        if block is not number and (splits := list(BlockFolds().split(None, is_landslide, block))):
            held = f"values of {group}" if group else "blocks"
            method = f"{len(splits)} folds of whole {held}, each tested on a model of the others"
            plans["space"] = Plan(method, splits)
        else:
            notes.add(
                "warning",
                "verification",
                "there are no places or groups to hold out, so the only score is an optimistic one",
            )
        folds = StratifiedKFold(int(min(10, is_landslide.sum(), (~is_landslide).sum())), shuffle=True, random_state=0)
        plans["random"] = Plan(
            "random folds, in which neighbours help each other", list(folds.split(values, is_landslide))
        )
        tests = hold_out(learner, samples, plans, block)
        model, unseen = learner.fit(samples), next(iter(tests.values()))
        SavedModel(model, {"factors": list(map(asdict, factors))}).save(work.folder / MODEL)
        scores = {
            "slid": is_landslide.astype(int),
            "score": model.predict_proba(values)[:, 1],
            "held_out_score": pd.Series(unseen.scores, rows.index[unseen.rows]),
        }
        write_csv(pd.DataFrame(rows[ids]).assign(row=rows.index, **scores).round(5), work.folder / "scores.csv")
        figures = {
            "name": source.name,
            "units": is_landslide.size,
            "failed": int(is_landslide.sum()),
            "factors": factors,
        }
        metrics = work.record(figures | {"verification": {name: test.summary for name, test in tests.items()}})
        write_table_report(work.folder, metrics)
    return Result(Path(out), metrics)


def _factors(
    rows: pd.DataFrame, is_landslide: Array, categories: Sequence[str], source: Source, notes: Notes
) -> tuple[tuple[Factor, ...], Array]:
    found: dict[Factor, Array] = {}
    for name in rows:
        values, empty = parse_numbers(rows[name], source).copy(), keys_of(rows[name]).isin(_NOTHING).to_numpy()
        values[empty] = np.nan
        if name in categories or (np.isnan(values) & ~empty).sum() > 0.05 * len(rows):
            values, classes = class_codes(rows[name].astype(object).where(~empty))
            if len(classes) > min(MAX_CLASSES, len(rows) / 2):
                notes.add("left out", source.name, f'the column "{name}", whose text differs in most rows')
            else:
                found[Factor(name, "category", classes)] = values
        elif abs(auc(np.nan_to_num(values, nan=-np.inf), is_landslide) - 0.5) > 0.47:
            notes.add("left out", source.name, f'the column "{name}", which gives the label away')
        else:
            notes.tally(
                "repaired",
                source.name,
                (np.isnan(values) & ~empty).sum(),
                "value",
                f'of "{name}" that is no number, now unknown',
            )
            found[Factor(name)] = values
    if not found:
        raise DataError(f"{source.name} has no column to learn from.\nCheck `ignore=`.")
    slope = next(
        (factor for factor in found if re.fullmatch(r"(mean|avg)?slope(mean|avg|deg)?", plain(factor.name))), None
    )
    if slope is None:
        notes.add(
            "warning",
            source.name,
            f"none of {listed(factor.name for factor in found)} is slope, so slope alone is only chance",
        )
        found[slope := Factor("slope")] = np.zeros(len(rows))
    return tuple(Factor("slope") if factor == slope else factor for factor in found), np.column_stack(
        list(found.values())
    ).astype(np.float32)


def _places(rows: pd.DataFrame, source: Source, coordinates: Source | None) -> tuple[Array, Array]:
    """Each unit's place in metres; NaN if there is none."""
    if coordinates:
        others = read_rows(coordinates, [])
        shared = next((name for name in others if name in rows and others[name].is_unique), None)
        if shared is None:
            raise DataError(f"{coordinates.name} shares no column of ids with {source.name}.\nGive both the same one.")
        rows, source = others.set_axis(keys_of(others[shared])).reindex(keys_of(rows[shared])), coordinates
    if "geometry" not in rows and not (find_column(rows, X_NAMES) and find_column(rows, Y_NAMES)):
        return np.full(len(rows), np.nan), np.full(len(rows), np.nan)
    shapes = (rows if "geometry" in rows else points_of(rows, source)).geometry
    if shapes.isna().any():
        raise DataError(f"{shapes.isna().sum():,} units have no place in {source.name}.\nAdd them, or use `group=`.")
    centres = (shapes.to_crs(plane_for([shapes]).crs) if shapes.crs else shapes).centroid
    return centres.x.to_numpy(), centres.y.to_numpy()
