"""A study's settings, carried over to another area."""

from collections.abc import Mapping
from pathlib import Path

from headscarp.core.errors import StudyError, listed
from headscarp.io.source import Source
from headscarp.pipeline.study.loading import validated
from headscarp.pipeline.study.schema import AreaSection, Study


def study_elsewhere(
    study: Study, dem: Source, maps: Mapping[str, str | Path], cell_size_m: float, unit_area_m2: float | None
) -> Study:
    """The study with another DEM and other files for some of its maps, at the sizes of cell and unit that it had."""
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
