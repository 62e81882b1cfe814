"""Gauge records, as arrays and as agencies write them."""

import numpy as np

from headscarp.io.source import Source
from headscarp.rain import Gauge, Network, Records, read_network
from headscarp.rain.gauge import hour_of

AUTO_HR = "".join(
    f"C0G650 20170601{hour} 992.0 25.0 88 0.8 207.0 {mm} -9999\n"
    for hour, mm in zip(range(19, 25), (1.5, -9998, -9996, 6.0, -9991, 2.0), strict=True)
)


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


def storm_after_a_wet_week():
    mm = np.zeros(24 * 12)
    mm[np.arange(8) * 24] = [3, 1, 1, 1, 1, 1, 2, 4]  # 1 to 8 January
    mm[24 * 8 + 22 : 24 * 9 + 3] = [10, 20, 15, 50, 12]  # from the 9th at 22:00, with the peak on the 10th
    return mm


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


def read_text(tmp_path, text, name="rain.csv", notes=None, local_timezone=None, **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return read_network([Records(Source(tmp_path / name), **options)], notes=notes, local_timezone=local_timezone)


def hours(tmp_path, text, **options):
    return read_text(tmp_path, text, **options).gauges[0].to_frame()


def long_table(times, amounts, header="station,time,rain"):
    return header + "\n" + "".join(f"A,{time},{mm}\n" for time, mm in zip(times, amounts, strict=True))
