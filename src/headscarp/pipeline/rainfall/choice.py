"""Choose the source of rain, from a study or from a forecast's arguments. Nothing else asks which kind it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from headscarp.core.errors import DataError, StudyError
from headscarp.core.grid import Grid
from headscarp.core.notes import Notes
from headscarp.core.store import Workspace
from headscarp.io.inputs import Paths, sources_of
from headscarp.io.rasters import is_raster
from headscarp.io.source import Source, expand
from headscarp.io.tables import is_table
from headscarp.pipeline.rainfall.gauges import GaugeSource, KnownGauges
from headscarp.pipeline.rainfall.raster import RasterSource
from headscarp.pipeline.rainfall.source import ByEvent, RainSeries, RainSource, WithoutRain
from headscarp.pipeline.rainfall.what_if import WhatIf
from headscarp.pipeline.study.loading import validated
from headscarp.pipeline.study.schema import Study
from headscarp.pipeline.study.sections.rain import RainSection


def series_of_study(study: Study, grid: Grid, notes: Notes) -> RainSeries | None:
    """Read a study's rain through time.

    Parameters
    ----------
    study : Study
        Its [rain] names gauge records.
    grid : Grid
        The area's grid.
    notes : Notes
        Told what was read, assumed and left out.

    Returns
    -------
    RainSeries or None
        None if the study has no [rain].
    """
    return GaugeSource.of_study(study, grid, notes)


def rain_of_study(study: Study, series: RainSeries | None, grid: Grid, workspace: Workspace) -> RainSource:
    """Choose the rain to train on: each event's own raster where it has one, and else the gauges.

    Parameters
    ----------
    study : Study
        Its [[events]] may name rasters.
    series : RainSeries or None
        Its rain through time, if it has any.
    grid : Grid
        The area's grid.
    workspace : Workspace
        Where rasters of rain are kept once they are on that grid.

    Returns
    -------
    RainSource
        `WithoutRain` if the study has neither gauges nor rasters.
    """
    if not study.has_rain:
        return WithoutRain()
    files = {event.name: study.event_source(event) for event in study.events}
    rasters = {name: RasterSource(file, grid, workspace) for name, file in files.items() if file}
    return ByEvent(rasters, otherwise=series)


@dataclass(frozen=True)
class RainInput:
    """A source of rain that is chosen but not yet read, so that a job can first check its files.

    Attributes
    ----------
    files : list of Source
        What will be read.
    open : callable
        Takes the area's Grid, a Workspace and Notes, and gives the RainSource.
    zone_settings : RainSection or None
        The settings that hold the local time zone, if any is named.
    is_series : bool
        Whether it can tell one day from the next, as gauge records can and a single total cannot.
    """

    files: list[Source]
    open: Callable[[Grid, Workspace, Notes], RainSource]
    zone_settings: RainSection | None
    is_series: bool = False

    @property
    def local_zone(self) -> str | None:
        """The time zone that the forecast works in."""
        return self.zone_settings.local_zone if self.zone_settings else None

    @property
    def local_offset_s(self) -> float | None:
        """That zone's standard offset from UTC, in seconds."""
        return self.zone_settings.local_offset_s if self.zone_settings else None


def choose_rain(
    study: Study,
    known: KnownGauges,
    rain: Paths | None,
    stations: str | Path | None,
    records: Mapping[str, Any],
    what_if: WhatIf | None = None,
) -> RainInput:
    """Choose the rain to forecast with: a what-if; a raster or records in `rain`; or else the run's own records.

    Parameters
    ----------
    study : Study
        The run's study. New records are read as its were, unless `records` says otherwise.
    known : KnownGauges
        The places of the run's gauges.
    rain : path, sequence of paths or None
        Gauge records, or one raster of the storm's total in mm.
    stations : str, Path or None
        A file of the gauges' coordinates.
    records : mapping
        Keys of [rain] that say how to read the records, such as `unit` and `timezone`.
    what_if : WhatIf, optional
        A supposed storm.

    Returns
    -------
    RainInput

    Raises
    ------
    StudyError
        If the arguments give no rain or two kinds of it, or an option does not suit the kind that they give.
    DataError
        If a file of records is missing.
    """
    own, files = study.rain, sources_of(rain)
    if what_if and files:
        raise StudyError("Give either `rain=` or `total_mm=`, not both.")
    raster = _only_raster(files)
    if (what_if or raster) and (records or stations):
        unused = next(iter(records), "stations")
        raise StudyError(f"`{unused}=` is not an option for a rain raster or a what-if, which are in mm.")
    if what_if:
        return RainInput([], lambda *_: what_if, own)
    if raster:
        return RainInput(files, lambda grid, workspace, _: RasterSource(raster, grid, workspace), own)
    settings = _gauge_settings(own, files, stations, records)

    def open_gauges(grid: Grid, _: Workspace, notes: Notes) -> RainSource:
        return GaugeSource.for_forecast(settings, known, grid, notes)

    try:
        return RainInput(gauge_files(settings), open_gauges, settings, is_series=True)
    except DataError as error:
        raise DataError(f"{error}\nName the gauge records with `rain=`.") from None


def gauge_files(settings: RainSection) -> list[Source]:
    """List the files that some gauge settings name.

    Parameters
    ----------
    settings : RainSection
        Made from arguments.

    Returns
    -------
    list of Source
        The records, with wildcards expanded, and then any file of stations.

    Raises
    ------
    DataError
        If a file of records is missing.
    """
    files = [source for entry in settings.all_records(None) for source in expand(entry.source)]
    for source in files:
        source.require()
    stations = settings.stations_source(None)
    return [*files, stations] if stations else files


def _only_raster(files: Sequence[Source]) -> Source | None:
    rasters = [source for source in files if not is_table(source) and is_raster(source)]
    if rasters and len(files) > 1:
        raise StudyError("`rain=` takes gauge records, or one raster of the storm's total.\nSum several rasters first.")
    return rasters[0] if rasters else None


def _gauge_settings(
    own: RainSection | None, files: Sequence[Source], stations: str | Path | None, options: Mapping[str, Any]
) -> RainSection:
    """New files are read as the run's were, unless options say otherwise."""
    if not files and own is None:
        raise StudyError(
            "The run had no gauges.\nGive gauge records with `rain=`. A forecast also takes a raster or a what-if."
        )
    own_zone = own.local_zone if own else None
    if options.get("timezone") and not (options.get("local_timezone") or own_zone):
        raise StudyError(
            "The study named no time zone, so there is none to convert the records to.\nGive it with `local_timezone=`."
        )
    keys = own.model_dump(exclude_defaults=True) if own else {}
    if files:
        keys |= _common_to_all_records(own) if own else {}
        keys |= {"records": [source.path for source in files], "local_timezone": own_zone}
    if own and own.stations and not own.stations.path.exists():
        del keys["stations"]  # the run remembers its gauges' places
    keys |= options
    if stations:
        keys["stations"] = stations
    return validated(RainSection, keys)


def _common_to_all_records(own: RainSection) -> dict[str, Any]:
    first, *others = (entry.model_dump(exclude={"path"}, exclude_defaults=True) for entry in own.records)
    return {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
