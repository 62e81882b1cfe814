"""Model and verify a ready table of units with factors and labels, without any raster."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from headscarp.io.source import parse_source
from headscarp.io.tables import write_csv
from headscarp.pipeline.runs.format1 import stored_table_model
from headscarp.pipeline.runs.job import open_job
from headscarp.pipeline.runs.metrics.others import TableMetrics
from headscarp.pipeline.runs.saved import MODEL_FILE
from headscarp.pipeline.sampling.unit_table import read_unit_table
from headscarp.pipeline.study import Recipe
from headscarp.pipeline.training.learner import Learner, scores_of
from headscarp.pipeline.verification.cross_validation import cross_validate
from headscarp.pipeline.verification.splits import table_schemes
from headscarp.report.run import write_table_report
from headscarp.result import Result

_SCORES = "scores.csv"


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
    source = replace(parse_source(table), inline=False)
    places = parse_source(coordinates) if coordinates else None
    sources = [source, places] if places else [source]
    with open_job("table", out, (_SCORES, MODEL_FILE), sources, threads) as job:
        # File -> samples
        units = read_unit_table(source, label, ignore, categories, group, places, job.notes)
        samples = units.samples

        # Verification
        learner = Learner.of(Recipe())
        schemes, block = table_schemes(samples, units.groups, group, job.notes)
        tests = cross_validate(learner, samples, schemes, block)

        # The model of all the samples
        fitted = learner.fit(samples)
        stored_table_model(fitted, samples.factors).save(job.folder / MODEL_FILE)
        sternest = tests[schemes[0].name]
        scores = units.ids.assign(
            row=units.ids.index,
            slid=samples.is_landslide.astype(int),
            score=scores_of(fitted, samples.values),
            held_out_score=pd.Series(sternest.scores, units.ids.index[sternest.rows]),
        )
        write_csv(scores.round(5), job.folder / _SCORES)

        # Report
        metrics = TableMetrics(
            name=source.name,
            units=len(scores),
            failed=int(samples.is_landslide.sum()),
            factors=samples.factors,
            verification={name: test.summary for name, test in tests.items()},
        )
        record = job.record(metrics)
        write_table_report(job.folder, record)
    return Result(Path(out), record.json)
