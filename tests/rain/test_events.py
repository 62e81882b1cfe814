from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from helpers.rain import network, storm_after_a_wet_week
from hypothesis import given
from hypothesis import strategies as st

from headscarp.rain import find_events, find_storms, yearly_peaks
from headscarp.rain.events import event_hours


def plain_events(mm, rule):
    """The rules as they are worded."""
    events, hour = [], 0
    while hour < len(mm):
        stop = hour + 1
        if mm[hour] > 4:
            while (ahead := mm[stop : stop + 6]) and not (
                max(ahead) <= 4 if rule == "agency" else sum(ahead) <= 24 and max(ahead) < 10
            ):
                stop += 1
            events.append([hour, stop])
        hour = stop
    return events


@given(
    st.lists(st.sampled_from([0, 0, 0, 0, 2, 4, 4.5, 6, 9.5, 10, 30]), min_size=1, max_size=120),
    st.sampled_from(["paper", "agency"]),
)
def test_events_follow_the_rules_as_worded(mm, rule):
    assert event_hours(np.array(mm, float), np.ones(len(mm)), rule).tolist() == plain_events(mm, rule)


def test_total_imax_and_both_forms_of_rte():
    paper, agency = (find_events(network(storm_after_a_wet_week()), rte=form).iloc[0] for form in ("paper", "agency"))
    assert (paper.start, paper.end, paper.total_mm, paper.imax_mm) == (
        datetime(2020, 1, 9, 22),
        datetime(2020, 1, 10, 3),
        107,
        50,
    )
    decay = 0.7 ** np.arange(1, 8)
    assert paper.rte_mm == pytest.approx(77 + decay @ [30, 4, 2, 1, 1, 1, 1], abs=0.01)
    assert agency.rte_mm == pytest.approx(95 + decay @ [4, 2, 1, 1, 1, 1, 1], abs=0.01)
    assert paper.complete


def test_gaps_are_not_dry():
    mm = storm_after_a_wet_week()
    mm[24 * 7 : 24 * 8] = mm[24 * 9 + 3 :] = np.nan
    event = find_events(network(mm)).iloc[0]
    assert np.isnan(event.rte_mm)
    assert not event.complete


def test_an_accumulated_total_is_no_peak():
    gauges = network(np.array([0, 5, 20, 20, 20, 0, 0, 0, 0, 0, 0, 0.0]))
    gauges.gauges[0].span_h[2:5] = 3
    assert np.isnan(find_events(gauges)["imax_mm"].item())


def test_a_year_takes_the_event_with_its_wettest_hour():
    mm = np.zeros(24 * 731)
    mm[1000:1010], mm[3000], mm[12_000] = 30, 45, 8
    peaks = yearly_peaks(network(mm))
    assert peaks[["year", "imax_mm", "rte_mm", "coverage"]].to_numpy().tolist() == [[2020, 45, 45, 1], [2021, 8, 8, 1]]


def test_a_storm_needs_more_than_one_gauge_of_many():
    mm = np.zeros((10, 1000))
    for gauge in range(10):
        mm[gauge, 100 + gauge : 110 + gauge] = mm[gauge, 130:135] = 12
    mm[0, 500:510], mm[:, 800] = 30, 6
    storms = find_storms(network(*mm))
    assert storms.to_numpy().tolist() == [[datetime(2020, 1, 5, 4), datetime(2020, 1, 6, 15), 10, 180, True]]


def test_an_outage_does_not_end_a_storm():
    mm = np.zeros((3, 400))
    mm[:, 100:104], mm[:, 104:150] = 8, np.nan
    storm = find_storms(network(*mm)).iloc[0]
    assert (storm.end - storm.start, storm.complete) == (pd.Timedelta(hours=50), False)
