"""A storm that somebody supposes: the same rain everywhere."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from headscarp.core.errors import StudyError
from headscarp.core.notes import Notes
from headscarp.inventory import Period
from headscarp.pipeline.rainfall.fields import UniformRain
from headscarp.pipeline.rainfall.source import RainSource, Storm, hours_in, note_peaks_assumed
from headscarp.rain.factors import measure_of
from headscarp.rain.gauge import record_mm
from headscarp.rain.windows import DURATION_H, from_total

_DAY_H = 24


@dataclass(frozen=True)
class WhatIf(RainSource):
    """A total that falls everywhere over the period asked for, or in one day if that is undated.

    Asking for its rain raises a StudyError if the total is beyond the world record for that time, or the wettest day
    does not fit the total.

    Attributes
    ----------
    total_mm : float
        The storm's total, in mm.
    wettest_day_mm : float, optional
        Its wettest 24 hours, in mm. By default a peak grows as the square root of its duration.

    Examples
    --------
    >>> from datetime import datetime
    >>> four_days = Period("typhoon", datetime(2025, 7, 1), datetime(2025, 7, 5))
    >>> WhatIf(400).during(four_days, ["total_idw", "wettest_day_idw"], Notes()).field
    UniformRain(rain_mm={'total_idw': 400.0, 'wettest_day_idw': 200.0})
    """

    total_mm: float
    wettest_day_mm: float | None = None

    @override
    def during(self, period: Period, names: Sequence[str], notes: Notes) -> Storm:
        hours = hours_in(period) if period.start else _DAY_H
        if not 0 <= self.total_mm <= record_mm(np.array(hours)):
            raise StudyError(
                f"{self.total_mm:g} mm in {hours:g} hours is not possible.\n"
                "Change `total_mm=`, or give a longer `start=` to `end=`."
            )
        if self.wettest_day_mm is None:
            note_peaks_assumed(names, hours, "what-if storm", notes)
            rain_mm = {name: float(from_total(self.total_mm, hours, measure_of(name))) for name in names}
        else:
            rain_mm = {name: self._depth_mm(name, self.wettest_day_mm, hours) for name in names}
        return Storm(f"what if {self.total_mm:g} mm fell everywhere in {hours:g} hours", UniformRain(rain_mm))

    def _depth_mm(self, name: str, wettest_day_mm: float, hours: float) -> float:
        """By a depth-duration curve: a power law through the wettest day and the total; below a day, a square root."""
        average_day_mm = self.total_mm * min(1, _DAY_H / hours)
        if not average_day_mm <= wettest_day_mm <= self.total_mm:
            raise StudyError(
                f"A storm of {self.total_mm:g} mm in {hours:g} hours cannot have a wettest day of "
                f"{wettest_day_mm:g} mm."
            )
        duration_h = min(DURATION_H.get(measure_of(name), hours), hours)
        power = 0.5
        if hours > _DAY_H and duration_h >= _DAY_H and self.total_mm:
            power = np.log(self.total_mm / wettest_day_mm) / np.log(hours / _DAY_H)
        return float(wettest_day_mm * (duration_h / min(hours, _DAY_H)) ** power)
