"""Map a neighbouring area with a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from headscarp.core.errors import OverlapError, StudyError
from headscarp.io.source import parse_source
from headscarp.pipeline.factors.matching import match_factors
from headscarp.pipeline.mapping.backdrop import Backdrop
from headscarp.pipeline.mapping.rasters import MAPS, write_maps
from headscarp.pipeline.mapping.scorer import scorer_for
from headscarp.pipeline.preparation.plan import plan
from headscarp.pipeline.preparation.static import static_factors_for_mapping
from headscarp.pipeline.runs.job import open_job
from headscarp.pipeline.runs.metrics.common import AreaSummary, summarise_classes
from headscarp.pipeline.runs.metrics.others import AppliedMetrics
from headscarp.pipeline.runs.saved import SavedRun
from headscarp.pipeline.study.elsewhere import study_elsewhere
from headscarp.report.run import write_applied_report
from headscarp.result import Result


def apply(
    run: str | Path,
    dem: str | Path,
    out: str | Path,
    *,
    factors: Mapping[str, str | Path] | None = None,
    threads: int | None = None,
) -> Result:
    """Map another area with a saved model, at its cell size and with its classes.

    Nothing there is verified, so look at applicability.tif, which marks the land that is unlike the training data. A
    model with rain maps its reference storm. docs/results.md has an example.

    Parameters
    ----------
    run : str or Path
        The folder of a `run`.
    dem : str or Path
        The other area's DEM.
    out : str or Path
        The folder to write in. Earlier results there are replaced only once the new ones are complete.
    factors : mapping of str to str or Path, optional
        That area's file for each of the study's maps, by its name under [factors]. Any other is read from the study's
        own file. Classes are matched between the areas by name.
    threads : int, optional
        How many threads to use. The default is all cores. It changes no result.

    Returns
    -------
    Result
        Its `metrics` include the `unlike_training_share` of the land. The folder has susceptibility.tif, classes.tif,
        probability.tif and applicability.tif, as for `run`, with report.html and metrics.json.

    Raises
    ------
    HeadscarpError
        If the model uses landslide history, images or the study's own polygons; or if a map does not cover the area.
    """
    saved, dem_source, given_maps = SavedRun.open(run), parse_source(dem), factors or {}
    model = saved.model
    study = study_elsewhere(saved.site.study, dem_source, given_maps, model.cell_size_m, model.unit_area_m2)
    planned = plan(study, model.recipe, model.factors)
    if planned.local_data:
        raise StudyError(
            f"This model needs the area's own {' and '.join(planned.local_data)}.\n"
            "Run a study that covers both areas instead."
        )

    with open_job("apply", out, MAPS, [saved.model_source, *study.map_sources()], threads) as job:
        # Files -> factors
        try:
            here = static_factors_for_mapping(planned, job.workspace, job.notes)
        except OverlapError as error:
            wanted = ", ".join(f'"{name}": FILE' for name in study.factors if name not in given_maps)
            advice = f"\nOr give this area's own maps: `factors={{{wanted}}}`." if wanted else ""
            raise OverlapError(f"{error}{advice}") from None
        here = replace(here, stack=match_factors(here.stack, model.static_factors, job.notes))

        # Maps
        scores = scorer_for(model.estimator, model.envelope, here, job.workspace).map(model.reference_storm)
        totals = write_maps(job.folder, scores, model, here.units)

        # Report
        metrics = AppliedMetrics(
            name=dem_source.name,
            trained_on=study.name,
            area=AreaSummary.of(here.area.grid, here.area.land_cells),
            classes=summarise_classes(model.breaks, scores.distribution().shares_of_scored(model.breaks)),
            expected_landslides=totals.expected_landslides,
            unlike_training_share=totals.unlike_training_share,
        )
        record = job.record(metrics)
        write_applied_report(job.folder, record, Backdrop.of(here.area.dem), scores)
    return Result(Path(out), record.json)
