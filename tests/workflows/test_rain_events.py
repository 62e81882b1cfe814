import numpy as np
import pandas as pd
import pytest
from helpers import DATA, command, needs_data
from helpers.rain import long_table

import headscarp
from headscarp.core.errors import HeadscarpError


def test_daily_records_work_from_the_wettest_day(tmp_path):
    days = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=12), "rain": [0] * 7 + [5, 40, 200, 30, 0]})
    days.to_csv(tmp_path / "A.csv", index=False)
    done = command("rain", "events", tmp_path / "A.csv", "--out", tmp_path / "events.csv")
    event = pd.read_csv(tmp_path / "events.csv").iloc[0]
    assert "the wettest day is used" in done.stderr
    assert (event.total_mm, event.wettest_day_mm, event.rte_mm) == (270, 200, pytest.approx(200 + 28 + 2.45))
    assert np.isnan(event.imax_mm)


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


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    (tmp_path / "rain.csv").write_text("station,time,rain\n=1+1,2020-01-01 01:00,9\n")
    assert command("rain", "events", tmp_path / "rain.csv", "--out", tmp_path / "events.csv").exit_code == 0
    assert (tmp_path / "events.csv").read_text().splitlines()[1].startswith("'=1+1,")
    assert command("rain", "events", tmp_path / "rain.csv", "--out", tmp_path / "rain.csv").exit_code == 2


def test_another_file_is_not_overwritten_but_an_earlier_table_is(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(long_table(["2020-01-01 01:00"], [9]))
    codes = [
        command("rain", "events", tmp_path / "a.csv", "--out", tmp_path / f"{name}.csv").exit_code for name in "bcc"
    ]
    assert codes == [2, 0, 0]
    with pytest.raises(HeadscarpError, match="`by=` cannot be"):
        headscarp.rain_events(tmp_path / "a.csv", by="storms")
