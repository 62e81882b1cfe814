"""A study's settings, carried over to another area."""

from collections.abc import Mapping
from pathlib import Path

from headscarp.core.errors import StudyError, listed
from headscarp.io.source import Source
from headscarp.pipeline.study.loading import validated
from headscarp.pipeline.study.schema import Study
from headscarp.pipeline.study.sections.area import AreaSection


def study_elsewhere(
    study: Study, dem: Source, maps: Mapping[str, str | Path], cell_size_m: float, unit_area_m2: float | None
) -> Study:
    """Move a study to another area, so that its model can be applied there.

    Parameters
    ----------
    study : Study
        The study that the model was trained on.
    dem : Source
        The other area's DEM. Its `assume_crs` and `band` are kept, and nothing of the study's own [area] is.
    maps : mapping of str to str or Path
        The other area's file for some of the study's [factors], by name. The rest keep their files.
    cell_size_m : float
        The cell size that the model was trained at, in metres.
    unit_area_m2 : float or None
        The smallest slope unit that it was trained with, in square metres. None if it has no slope units.

    Returns
    -------
    Study
        A copy. Its inventory, rain and images are still those of the first area.

    Raises
    ------
    StudyError
        If `maps` names a factor that the study does not have.
    """
    unknown = set(maps) - set(study.factors)
    if unknown:
        raise StudyError(
            f"The model has no map called {listed(sorted(unknown))}. It has {listed(study.factors) or 'none'}."
        )
    area = {"dem": dem.path, "assume_crs": dem.assume_crs, "band": dem.band, "cell_size": cell_size_m}
    factors = {
        name: entry.model_copy(update={"path": Path(maps.get(name, entry.path))})
        for name, entry in study.factors.items()
    }
    units = study.units.model_copy(update={"min_area": unit_area_m2})
    return study.model_copy(update={"area": validated(AreaSection, area), "factors": factors, "units": units})
