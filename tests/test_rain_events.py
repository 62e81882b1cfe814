from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, command, needs_data
from hypothesis import given
from hypothesis import strategies as st

import headscarp
from headscarp.core.errors import StudyError
from headscarp.rain import Gauge, Network, find_events, find_storms, yearly_peaks
from headscarp.rain.events import event_hours
from headscarp.rain.gauge import hour_of
from headscarp.rain.windows import MEASURES, NoRainError, gauge_rain, parse_window


def network(*series, span=1, start="2020-01-01"):
    return Network(
        tuple(
            Gauge(
                f"G{number}",
                hour_of(start),
                np.nan_to_num(mm).astype("f4"),
                np.isfinite(mm) * np.uint16(span),
                np.zeros(len(mm), bool),
            )
            for number, mm in enumerate(series)
        )
    )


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


def storm_after_a_wet_week():
    mm = np.zeros(24 * 12)
    mm[np.arange(8) * 24] = [3, 1, 1, 1, 1, 1, 2, 4]  # 1 to 8 January
    mm[24 * 8 + 22 : 24 * 9 + 3] = [10, 20, 15, 50, 12]  # from the 9th at 22:00, with the peak on the 10th
    return mm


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


def test_daily_records_work_from_the_wettest_day(tmp_path):
    days = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=12), "rain": [0] * 7 + [5, 40, 200, 30, 0]})
    days.to_csv(tmp_path / "A.csv", index=False)
    done = command("rain", "events", tmp_path / "A.csv", "--out", tmp_path / "events.csv")
    event = pd.read_csv(tmp_path / "events.csv").iloc[0]
    assert "the wettest day is used" in done.stderr
    assert (event.total_mm, event.wettest_day_mm, event.rte_mm) == (270, 200, pytest.approx(200 + 28 + 2.45))
    assert np.isnan(event.imax_mm)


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


POINTS = np.array([[0, 0], [1000, 0], [0, 1000], [900, 900.0]])
WINDOW = parse_window("2020-01-09", "2020-01-12")


def test_measures_in_a_window():
    mm = storm_after_a_wet_week()
    found = gauge_rain(network(mm), POINTS[:1], *WINDOW, MEASURES).gauges.iloc[0]
    assert found[["total", "wettest_day", "wettest_3_days", "imax"]].tolist() == [107, 107, 107, 50]
    assert found["rte"] == pytest.approx(find_events(network(mm))["rte_mm"].item(), abs=0.01)


def test_a_silent_gauge_is_not_dry():
    mm = np.tile(storm_after_a_wet_week(), (4, 1))
    mm[1, 24 * 9 : 24 * 9 + 5], mm[2, 24 * 8 + 23 :] = np.nan, np.nan
    found = gauge_rain(network(*mm), POINTS, *WINDOW, ["total"]).gauges
    assert found["status"].tolist() == ["complete", "gaps filled", "stale", "complete"]
    np.testing.assert_array_equal(found["total"], [107, 107, np.nan, 107])
    assert found["last_report"][2] == datetime(2020, 1, 9, 23)
    with pytest.raises(NoRainError, match="records run from"):
        gauge_rain(network(*mm), POINTS, *parse_window("2020-01-09", "2020-01-13"), ["total"])


def test_a_blocked_gauge_is_not_used():
    mm = np.tile(storm_after_a_wet_week(), (4, 1)) * [[1], [0], [1], [1]]
    assert gauge_rain(network(*mm), POINTS, *WINDOW, ["total"]).gauges["used"].tolist() == [True, False, True, True]


def test_rain_after_a_window_does_not_reach_it():
    mm, window = storm_after_a_wet_week(), parse_window("2020-01-09", "2020-01-10 02:00")
    later = np.where(np.arange(mm.size) >= 24 * 9 + 2, 80, mm)
    pd.testing.assert_frame_equal(
        *(gauge_rain(network(rain), POINTS[:1], *window, MEASURES).gauges for rain in (mm, later))
    )


def test_windows():
    assert parse_window("2020-01-01", "2020-01-01") == (datetime(2020, 1, 1), datetime(2020, 1, 2))
    assert parse_window("2020-01-01T00:00Z", "2020-01-02 00:00", "Asia/Taipei") == (
        datetime(2020, 1, 1, 8),
        datetime(2020, 1, 2),
    )
    for start, end in (("2020-01-02", "2020-01-01"), ("2020", "2021"), ("soon", "later")):
        with pytest.raises(StudyError):
            parse_window(start, end)


@needs_data
@pytest.mark.parametrize("rule", ["paper", "agency"])
@pytest.mark.parametrize(
    ("station", "reading", "paper_mm"), [("C0I080", "2017-06-03 15:00", 430), ("C1I070", "2017-07-30 07:50", 150)]
)
def test_the_second_papers_gauge_readings(rule, station, reading, paper_mm):
    path = DATA / "rain/tw-table5-gauges/hourly_excerpts.csv"
    events, hours = headscarp.rain_events(path, rule=rule), pd.read_csv(path, parse_dates=["time_end"])
    start = events["start"][(events["station"] == station) & (events["start"] < reading)].max()
    fallen = hours["rain_mm"][(hours["station"] == station) & hours["time_end"].between(start, reading, "right")]
    assert fallen.sum() == pytest.approx(paper_mm, rel=0.05)


def test_an_outage_does_not_end_a_storm():
    mm = np.zeros((3, 400))
    mm[:, 100:104], mm[:, 104:150] = 8, np.nan
    storm = find_storms(network(*mm)).iloc[0]
    assert (storm.end - storm.start, storm.complete) == (pd.Timedelta(hours=50), False)
