"""The keys of [rain] and [[events]]."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from headscarp.io.labels import label_of
from headscarp.io.source import Source, parse_source
from headscarp.pipeline.study.sections.base import (
    File,
    FileOrPath,
    OneOrMore,
    Readable,
    Section,
    TimeZone,
    When,
    as_table,
)
from headscarp.rain import Records
from headscarp.rain.formats.clock import standard_offset_s


class RecordsOptions(Readable):
    """The keys that say how rain gauge records are read, beside those of `Readable`.

    Attributes
    ----------
    station, time, value : str, optional
        The columns of the gauge's name, the time and the rain. By default they are recognised by their usual names.
    unit : {"mm", "in", "cm", "0.1mm"}, optional
        By default what the column's name says, and else millimetres.
    stamps : {"end", "start"}, optional
        Which end of its interval a time marks; by default the end. A bare date is that whole day.
    timezone : str, optional
        The zone that the times are written in, such as "UTC", "Asia/Taipei" or "+08:00".
    omits_dry : bool, default False
        Whether the file lists only intervals with rain. Otherwise an absent row is missing, and not dry.
    """

    station: str | None = None
    time: str | None = None
    value: str | None = None
    unit: Literal["mm", "in", "cm", "0.1mm"] | None = None
    stamps: Literal["end", "start"] | None = None
    timezone: TimeZone | None = None
    omits_dry: bool = False

    def records_of(self, path: Path, section: str | None) -> Records:
        """Join these keys to a file of records.

        Parameters
        ----------
        path : Path
            The file. It may have wildcards.
        section : str or None
            What messages call the place of these keys. None if they were given as arguments.

        Returns
        -------
        Records
        """
        options = {key: getattr(self, key) for key in RecordsOptions.model_fields if key not in Readable.model_fields}
        return Records(self.source(path, section), **options)


class RecordsFile(RecordsOptions):
    """An entry of `records` under [rain], with its own keys of `RecordsOptions`.

    Attributes
    ----------
    path : Path
        The file. Wildcards give several.
    """

    path: File


class RainSection(RecordsOptions):
    """[rain]: the rain gauges. The keys of `RecordsOptions` hold for all the records, unless an entry has its own.

    Attributes
    ----------
    records : list of RecordsFile or path
        The gauges' records. One entry may stand without a list.
    stations : OneFile or path, optional
        The gauges' coordinates, unless the records have them.
    local_timezone : str, optional
        The zone of the study's days, events and landslides; by default that of the records. Daylight saving is
        removed, so all times are standard time.
    rule : {"paper", "agency"}, default "paper"
        When a rainfall event ends: as in Huang and Lu (2021), or as Taiwan's soil and water agency has it.
    rte : {"paper", "agency"}, default "paper"
        Which of those two forms of effective rainfall (Rte) to use.
    """

    records: OneOrMore[Annotated[RecordsFile, BeforeValidator(as_table)]]
    stations: FileOrPath | None = None
    local_timezone: TimeZone | None = None
    rule: Literal["paper", "agency"] = "paper"
    rte: Literal["paper", "agency"] = "paper"

    @property
    def local_zone(self) -> str | None:
        """The study's time zone: `local_timezone`, or else the first that is named for the records, or None."""
        zones = [self.local_timezone, self.timezone, *(entry.timezone for entry in self.records)]
        return next((zone for zone in zones if zone), None)

    @property
    def local_offset_s(self) -> float | None:
        """How far standard time in `local_zone` is ahead of UTC, in seconds, or None."""
        return standard_offset_s(self.local_zone) if self.local_zone else None

    def all_records(self, section: str | None) -> list[Records]:
        """List the records, each with the section's keys and its own.

        Parameters
        ----------
        section : str or None
            What messages call this section. None if it was made from arguments.

        Returns
        -------
        list of Records
            One for each entry, with any wildcards still in its path.
        """
        shared = self.model_dump(include=set(RecordsOptions.model_fields), exclude_defaults=True)
        records = []
        for entry in self.records:
            own = entry.model_dump(exclude_defaults=True)
            merged = entry.model_copy(update=shared | own)
            records.append(merged.records_of(merged.path, section))
        return records

    def stations_source(self, section: str | None) -> Source | None:
        """The file of the gauges' coordinates. It takes this section's `assume_crs` unless it has its own.

        Parameters
        ----------
        section : str or None
            What messages call the place of its keys. None if it was an argument, whose path may have settings
            after `::`.

        Returns
        -------
        Source or None
        """
        if self.stations is None:
            return None
        if section:
            source = self.stations.source(self.stations.path, section)
        else:  # an argument may have settings after its path
            stated = self.stations.model_dump(exclude={"path"}, exclude_none=True)
            source = replace(parse_source(self.stations.path), **stated)
        return replace(source, assume_crs=source.assume_crs or self.assume_crs)


class EventSection(Section):
    """An entry of [[events]]: a storm. One without landslides teaches the model that its rain brought none.

    Attributes
    ----------
    name : str
        What the report calls it, and what the inventory's `date` field may call it.
    start, end : str, date or datetime
        A day or a time in local standard time. A bare date as `end` includes that day. Events may not overlap.
    rain : OneFile or path, optional
        A raster of the event's total in millimetres, in place of the gauges.
    """

    name: Annotated[str, BeforeValidator(label_of), Field(min_length=1)]
    start: When
    end: When
    rain: FileOrPath | None = None
