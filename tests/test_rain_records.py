import json

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, command, make_grid, needs_data, texts
from hypothesis import given, settings
from hypothesis import strategies as st

import headscarp
from headscarp.core.errors import DataError, HeadscarpError
from headscarp.core.notes import Notes
from headscarp.io.source import Source
from headscarp.rain import Records, read_network
from headscarp.rain.checks import locate

NAN = np.nan
AUTO_HR = "".join(
    f"C0G650 20170601{hour} 992.0 25.0 88 0.8 207.0 {mm} -9999\n"
    for hour, mm in zip(range(19, 25), (1.5, -9998, -9996, 6.0, -9991, 2.0), strict=True)
)
NOAA = """STATION,DATE,HPCP,Measurement Flag,Quality Flag
A,20100101 01:00,0.00,g,
A,20100101 03:00,0.10, ,
A,20100101 04:00,0.00,T,
A,20100101 05:00,999.99,a,
A,20100101 07:00,0.30,A,
A,20100101 08:00,999.99,[,
A,20100101 10:00,999.99,],
A,20100101 12:00,0.20, ,
A,20100301 01:00,0.00,g,
"""
CODIS = (
    "日/時,"
    + ",".join(map(str, range(1, 25)))
    + ",總和\n"
    + "".join(f"{day},T,&,4,X,{'0,' * 19}{day},9\n" for day in (29, 30, 31, "總和"))
)


def read(tmp_path, text, name="rain.csv", notes=None, local_timezone=None, **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_network([Records(Source(tmp_path / name), **options)], notes=notes, local_timezone=local_timezone)


def hours(tmp_path, text, **options):
    return read(tmp_path, text, **options).gauges[0].to_frame()


def long_table(times, amounts, header="station,time,rain"):
    return header + "\n" + "".join(f"A,{time},{mm}\n" for time, mm in zip(times, amounts, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "station,time,rain_mm\nA,2020-01-01 23:00,1.5\nA,2020-01-02 00:00,0\nA,2020-01-02 01:00,3\n",
        "Site;Date;Hour;Precip (mm)\nA;31.12.2019;;\nA;01.01.2020;23;1,5\nA;01.01.2020;24;0\nA;02.01.2020;1;3\n",
        "year,month,day,hour,A\n2020,1,1,23,1.5\n2020,1,1,24,0\n2020,1,2,1,3\n",
        "timestamp,A,Total\n2020-01-02 01:00,3,3\n2020-01-02 00:00,0,0\n2020-01-01 23:00,1.5,1.5\nTotal,4.5,4.5\n",
        "station,time_start,rain\nA,2020-01-01 22:00,1.5\nA,2020-01-01 23:00,0\nA,2020-01-02 00:00,3\n",
        "station,2020-01-01 23:00,2020-01-02 00:00,2020-01-02 01:00\nA,1.5,0,3\n",
        "station,time,Rain (0.1 mm)\nA,202001012300,15\nA,202001020000,0\nA,202001020100,30\n",
        long_table(pd.date_range("2020-01-01 22:30", periods=6, freq="30min"), [1, 0.5, 0, 0, 2, 1]),
    ],
)
def test_every_layout_gives_the_same_hours(tmp_path, text):
    found = hours(tmp_path, text)
    assert found["mm"].tolist() == [1.5, 0, 3]
    assert found.index[0] == pd.Timestamp("2020-01-01 23:00")


def test_a_column_for_each_hour(tmp_path):
    found = hours(
        tmp_path,
        "station,date,"
        + ",".join(f"H{hour}" for hour in range(1, 25))
        + "\nA,2020-01-01,"
        + ",".join(["0"] * 23 + ["7"]),
    )
    assert found["mm"]["2020-01-02 00:00"] == found["mm"].sum() == 7


def test_inches_named_columns_and_workbooks(tmp_path):
    assert hours(tmp_path, long_table(["2020-01-01 01:00"], [2], "station,time,Rain (in)"))[
        "mm"
    ].item() == pytest.approx(50.8)
    text = long_table(["2020-01-01 01:00"], [2], "wer,wann,wieviel")
    assert hours(tmp_path, text, station="wer", time="wann", value="wieviel", unit="cm")["mm"].item() == 20
    with pytest.raises(DataError, match="--value"):
        hours(tmp_path, long_table(["2020-01-01 01:00"], [2], "station,time,wieviel"))
    pd.DataFrame({"date": pd.date_range("2020-01-01", periods=2), "A": [24, 0], "B": [0, 48]}).to_excel(
        tmp_path / "rain.xlsx", index=False
    )
    assert read_network([tmp_path / "rain.xlsx"]).daily().to_dict("list") == {"A": [24, 0], "B": [0, 48]}


def test_gaps_codes_traces_and_accumulations_stay_apart(tmp_path):
    times = pd.date_range("2020-01-01 01:00", periods=11, freq="h").delete(1)
    found = hours(tmp_path, long_table(times, [1, "T", "&", "&", 30, 999.99, -9999, "", 800, 2]))
    np.testing.assert_array_equal(found["mm"], [1, NAN, 0, 10, 10, 10, NAN, NAN, NAN, NAN, 2])
    assert found["state"].tolist()[:4] == ["measured", "missing", "trace", "accumulated"]


def test_an_accumulation_without_its_total_is_missing(tmp_path):
    found = hours(tmp_path, long_table(pd.date_range("2020-01-01 01:00", periods=4, freq="h"), ["&", "X", 5, "&"]))
    np.testing.assert_array_equal(found["mm"], [NAN, NAN, 5, NAN])


def test_a_lost_ten_minutes_leave_their_hour_unknown(tmp_path):
    times = pd.date_range("2020-01-01 00:10", periods=36, freq="10min").delete(8)
    np.testing.assert_array_equal(hours(tmp_path, long_table(times, [1] * 35))["mm"], [6, NAN, 6, 6, 6, 6])


def test_a_logger_that_speeds_up_in_rain(tmp_path):
    minutes = [20, 80, 140, 190, 200, 210, 260, 320, 380, 560, 620, 680]
    found = hours(
        tmp_path,
        long_table(pd.Timestamp("2020-01-01") + pd.to_timedelta(minutes, "min"), [0, 0, 0, 2, 3, 4, 0, 0, 0, 0, 0, 0]),
    )
    np.testing.assert_array_equal(found["mm"]["2020-01-01 02:00":"2020-01-01 09:00"], [0, 0, 9, 0, 0, NAN, NAN, NAN])


def test_records_that_omit_dry_hours(tmp_path):
    text = long_table(["2020-01-01 01:00", "2020-01-01 02:00", "2020-01-01 06:00"], [1, 2, 3])
    assert hours(tmp_path, text, omits_dry=True)["mm"].tolist() == [1, 2, 0, 0, 0, 3]
    assert hours(tmp_path, text)["mm"].isna().sum() == 3


def test_repeated_times_count_once_or_not_at_all(tmp_path):
    notes = Notes()
    found = hours(
        tmp_path,
        long_table([f"2020-01-01 0{hour}:00" for hour in (1, 1, 2, 2, 3, 3)], [1, 1, 2, 5, "", 3]),
        notes=notes,
    )
    np.testing.assert_array_equal(found["mm"], [1, NAN, 3])
    assert "1 reading given twice with different amounts" in texts(notes)


def test_running_totals_are_refused(tmp_path):
    with pytest.raises(DataError, match="running total"):
        hours(tmp_path, long_table(pd.date_range("2020-01-01", periods=60, freq="h"), np.arange(60) // 2 * 3))


def test_time_zones_and_daylight_saving(tmp_path):
    text = long_table(["2020-01-01 01:00"], [1])
    assert hours(tmp_path, text, timezone="UTC", local_timezone="Asia/Taipei").index[0].hour == 9
    assert hours(tmp_path, text.replace(":00", ":00Z"), timezone="+08:00").index[0].hour == 9
    autumn = hours(
        tmp_path, long_table([f"2020-10-25 0{hour}:00" for hour in (1, 2, 2, 3)], [1, 2, 3, 4]), timezone="Europe/Rome"
    )
    assert (autumn["mm"].tolist(), autumn.index.hour.tolist()) == ([1, 2, 3, 4], [0, 1, 2, 3])
    spring = hours(
        tmp_path, long_table([f"2020-03-29 0{hour}:00" for hour in (0, 1, 3, 4)], [1, 2, 3, 4]), timezone="Europe/Rome"
    )
    assert spring["mm"].tolist() == [1, 2, 3, 4]


def new_layout(text):
    codes = {"-9998": "-9.8", "-9996": "-999.6", "-9991": "None"}
    rows = [line.split() for line in text.splitlines()]
    return "".join(
        " ".join([*row[:7], "9.0", "290.0", codes.get(row[7], row[7]), *["None"] * 10]) + "\n" for row in rows
    )


@pytest.mark.parametrize(
    "content",
    [
        AUTO_HR.encode(),
        new_layout(AUTO_HR).encode(),
        f"* 自動站逐時資料\n* PP01 降水量(mm)\n# stno yyyymmddhh PS01 TX01 RH01 WD01 WD02 PP01 SS01\n{AUTO_HR}".replace(
            "\n", "\r\n"
        ).encode("cp950"),
    ],
)
def test_auto_hr(tmp_path, content):
    (tmp_path / "a.auto_hr.txt").write_bytes(content)
    found = read_network([tmp_path / "a.auto_hr.txt"])["C0G650"].to_frame()
    np.testing.assert_array_equal(found["mm"], [1.5, 0, 3, 3, NAN, 2])
    assert (found.index[-1], found["state"].iloc[1]) == (pd.Timestamp("2017-06-02"), "trace")


def test_codis(tmp_path):
    found = hours(tmp_path, CODIS, name="C1D410-2024-09-Precipitation-hour.csv")
    np.testing.assert_array_equal(found["mm"][:5], [0, 2, 2, NAN, 0])
    assert (len(found), found["mm"]["2024-10-01 00:00"]) == (48, 30)
    with pytest.raises(DataError, match="file's name"):
        hours(tmp_path, CODIS)


def test_noaa(tmp_path):
    found = hours(tmp_path, NOAA)
    np.testing.assert_allclose(
        found["mm"][:13], np.array([0, 0, 0.1, 0, 0.1, 0.1, 0.1, NAN, NAN, NAN, 0, 0.2, 0]) * 25.4, rtol=1e-6
    )
    assert found["mm"]["2010-02-01 01:00":"2010-03-01 00:00"].isna().all()  # a month without a row was not observed


def test_finer_files_win_and_daily_ones_fill_in(tmp_path):
    (tmp_path / "a.csv").write_text("station,date,rain\n007,2020-01-01,99\n007,2020-01-02,48\n")
    (tmp_path / "b.csv").write_text(
        long_table(pd.date_range("2020-01-01 01:00", periods=24, freq="h"), [1] * 24).replace("A,", "7,")
    )
    assert read_network([tmp_path / "*.csv"]).daily()["007"].tolist() == [24, 48]


def test_places_come_inline_or_from_a_list(tmp_path):
    wide = "date,A,B\nx,500100,500300\ny,4999900,4999700\n2020-01-01,1,2\n"
    assert locate(read(tmp_path, wide), make_grid(), Notes())[1].tolist() == [[500100, 4999900], [500300, 4999700]]
    (tmp_path / "stations.json").write_text(json.dumps([{"id": "b", "lon": 15.01, "lat": 45.15}]))
    (tmp_path / "rain.csv").write_text("date,A,B\n2020-01-01,1,2\n")
    notes = Notes()
    assert locate(read_network([tmp_path / "rain.csv"], tmp_path / "stations.json"), make_grid(), notes)[0].names == [
        "B"
    ]
    assert "1 gauge without coordinates: A" in texts(notes)


def test_neighbours_expose_a_blocked_gauge_and_a_wrong_unit(tmp_path):
    mm = np.tile([0, 60, 5, 90.0], 5)[:, None] * [1, 1.1, 0.9, 1, 1.2, 1 / 25.4]
    mm[3, 0] = 0
    pd.DataFrame(mm, pd.Index(pd.date_range("2020-01-01", periods=20), name="date"), list("ABCDEF")).to_csv(
        tmp_path / "rain.csv"
    )
    pd.DataFrame({"station": list("ABCDEF"), "lon": 15 + np.arange(6) ** 1.2 / 50, "lat": 45}).to_csv(
        tmp_path / "stations.csv"
    )
    doubts = headscarp.rain_gauges(tmp_path / "rain.csv", stations=tmp_path / "stations.csv").set_index("station")[
        "doubt"
    ]
    assert doubts[doubts != ""].index.tolist() == ["A", "F"]
    assert "2020-01-04" in doubts["A"]


@settings(max_examples=150)
@given(
    st.sampled_from([AUTO_HR, NOAA, CODIS, long_table(["2020-01-01 01:00", "2020-01-01 02:00"], [1, 2])]),
    st.randoms(use_true_random=False),
)
def test_damaged_records_are_read_or_refused_in_words(tmp_path_factory, text, random):
    for _ in range(random.randint(1, 4)):
        place = random.randrange(len(text))
        text = (
            text[:place]
            + random.choice(["", ",", "\n", '"', "-", "9", " ", "x", ":"])
            + text[place + random.randint(0, 6) :]
            or "x"
        )
    try:
        network = read(tmp_path_factory.mktemp("fuzz"), text, "C1D410-2024-09-Precipitation-hour.csv")
    except HeadscarpError:
        return
    assert all(0 <= gauge.mm.min() <= gauge.mm.max() < 900 for gauge in network.gauges)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    (tmp_path / "rain.csv").write_text("station,time,rain\n=1+1,2020-01-01 01:00,9\n")
    assert command("rain", "events", tmp_path / "rain.csv", "--out", tmp_path / "events.csv").exit_code == 0
    assert (tmp_path / "events.csv").read_text().splitlines()[1].startswith("'=1+1,")
    assert command("rain", "events", tmp_path / "rain.csv", "--out", tmp_path / "rain.csv").exit_code == 2


@needs_data
def test_taiwans_hours_add_up_to_the_separate_daily_archive():
    daily = read_network([DATA / "rain/tw-hourly-changhua/2017*.txt"]).daily().stack()
    rows = pd.DataFrame(
        [
            row
            for month in "567"
            for row in json.loads((DATA / f"rain/tw-daily-all/20170{month}99.daily.json").read_text())
        ]
    )
    archive = rows.set_index([pd.to_datetime(rows["date"]), "stno"])["PP01"].reindex(daily.index)
    assert len(daily) == 15 * 92
    np.testing.assert_allclose(daily, archive)


@needs_data
def test_codis_hours_add_up_to_its_days():
    hourly, daily = (
        read_network([DATA / f"rain/tw-codis-bailan/*-{step}.csv"]).daily()["C1D410"] for step in ("hour", "day")
    )
    assert hourly["2024-07-25"] == 142
    assert np.isnan(hourly["2024-07-26"])
    assert (hourly - daily).count() > 550
    assert ((hourly - daily).abs() > 0.3).sum() <= 2


@needs_data
@pytest.mark.parametrize(
    ("path", "station", "value", "options"),
    [
        ("rain/cemaden-aracaju/ara-04-2022.csv", "codEstacao", "valorMedida", {"sep": ";", "decimal": ","}),
        ("rain/noaa-hpd/precipitation_data.csv", "STATION", "HPCP", {"na_values": [999.99]}),
        ("rain/tw-table5-gauges/hourly_excerpts.csv", "station", "rain_mm", {}),
        ("areas/taiwan-2025/rain_daily_38.csv", "station_id", "precip_mm", {}),
        ("areas/taiwan-2025/rain_daily_mountain_5.csv", "station_id", "precip_mm", {}),
    ],
)
def test_no_real_rain_is_lost_or_invented(path, station, value, options):
    expected = pd.read_csv(DATA / path, dtype={station: str}, **options).groupby(station)[value].sum() * (
        25.4 if value == "HPCP" else 1
    )
    found = read_network([DATA / path]).coverage().set_index("station")["total_mm"]
    np.testing.assert_allclose(found[expected.index], expected, atol=0.02)


@pytest.mark.parametrize(
    ("header", "mm"),
    [("A (in)", 50.8), ("PrecipitationIn", 50.8), ("RainCM", 20), ("rain_01mm", 0.2), ("Rain", 2), ("Rain (mm/h)", 1)],
)
def test_units_in_names(tmp_path, header, mm):
    assert hours(tmp_path, f"time,{header}\n2020-01-01 00:30,1\n2020-01-01 01:00,1\n")["mm"].item() == pytest.approx(mm)


@pytest.mark.parametrize(
    ("clock", "options", "first"),
    [(" 09:00", {"omits_dry": True}, "2019-12-31 10:00"), (" 24:00", {}, "2020-01-01 01:00")],
)
def test_daily_totals_with_a_time_stay_daily(tmp_path, clock, options, first):
    found = hours(tmp_path, long_table([f"2020-01-0{day}{clock}" for day in (1, 2, 4, 5)], [48, 24, 24, 24]), **options)
    assert (found.index[0], found["mm"].max()) == (pd.Timestamp(first), 2)


def test_bare_dates_are_days_unless_they_are_an_hourly_records_midnight(tmp_path):
    found = hours(
        tmp_path, long_table(["2020-01-01", "2020-01-03 23:00", "2020-01-04", "2020-01-04 01:00"], [48, 1, 7, 1])
    )
    assert (found["mm"]["2020-01-01 05:00"], found["mm"]["2020-01-04 00:00"]) == (2, 7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "wo,time,rain\n"
            + "".join(f"{name},2020-01-01 0{hour}:00,{ord(name) % 9}\n" for name in "AB" for hour in (1, 2, 3)),
            "told apart",
        ),
        ("time,temp_c,humidity,bucket\n2020-01-01 01:00,20,80,1\n", "which of its columns"),
        (
            long_table(pd.date_range("2020-01-01", periods=30, freq="h"), [0, 10, 40, 60] + [70] * 20 + [0] * 6),
            "running total",
        ),
    ],
)
def test_tables_that_would_be_misread_are_refused(tmp_path, text, cause):
    with pytest.raises(DataError, match=cause):
        hours(tmp_path, text)


def test_a_zone_without_a_colon_and_a_separate_clock(tmp_path):
    text = "date,time (UTC),rain\n2020-01-01,01:00,1\n"
    assert hours(tmp_path, text, local_timezone="+0800").index[0] == pd.Timestamp("2020-01-01 09:00")


def test_another_file_is_not_overwritten_but_an_earlier_table_is(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(long_table(["2020-01-01 01:00"], [9]))
    codes = [
        command("rain", "events", tmp_path / "a.csv", "--out", tmp_path / f"{name}.csv").exit_code for name in "bcc"
    ]
    assert codes == [2, 0, 0]
    with pytest.raises(HeadscarpError, match="`by` cannot be"):
        headscarp.rain_events(tmp_path / "a.csv", by="storms")
