"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer


def option(text: str, *names: str, metavar: str | None = None, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, **more)


def group(text: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=text, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )


class Convention(StrEnum):
    PAPER = "paper"
    AGENCY = "agency"


Out = Annotated[Path, option("The folder to write in.", metavar="DIR")]
Threads = Annotated[int | None, option("Threads to use. Default: all cores.", metavar="N", min=1, max=1024)]
Scheduler = Annotated[str | None, option("A Dask cluster whose workers share these files.", metavar="ADDRESS")]
Stations = Annotated[Path | None, option("A list of stations with their coordinates.", metavar="FILE")]
Station = Annotated[str | None, option("The column that names the gauge.", metavar="COLUMN")]
Time = Annotated[str | None, option("The column with the time.", metavar="COLUMN")]
Value = Annotated[str | None, option("The column with the rain.", metavar="COLUMN")]
Unit = Annotated[
    str | None, option("The rain's unit. Default: from the column's name, else mm.", metavar="mm|in|cm|0.1mm")
]
Stamps = Annotated[str | None, option("Which end of its interval a time marks. Default: the end.", metavar="end|start")]
Timezone = Annotated[
    str | None, option("The zone that times are written in, such as UTC or Asia/Taipei.", metavar="ZONE")
]
LocalTimezone = Annotated[
    str | None, option("The zone to work in. Default: the one they are written in.", metavar="ZONE")
]
OmitsDry = Annotated[bool | None, option("The records list only the intervals with rain.", "--omits-dry")]
DayFirst = Annotated[bool | None, option("How to read 01/02/2024.", "--day-first/--month-first")]
Layer = Annotated[str | None, option("The sheet of a workbook.", metavar="NAME")]
Encoding = Annotated[str | None, option("The text encoding, such as cp950.", metavar="NAME")]
AssumeCrs = Annotated[str | None, option("The CRS of a file that states none.", metavar="CRS")]
_RECORD_KEYS = [
    "stations",
    "station",
    "time",
    "value",
    "unit",
    "stamps",
    "timezone",
    "local_timezone",
    "omits_dry",
    "day_first",
    "layer",
    "encoding",
    "assume_crs",
]


def record_options(given: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that say how to read gauge records."""
    return {key: given[key] for key in _RECORD_KEYS if given.get(key) is not None}


def kept(pairs: list[str] | None) -> dict[str, list[str]]:
    """--keep FIELD=A,B as a study's `keep`."""
    if any("=" not in pair for pair in pairs or ()):
        raise typer.BadParameter("write it as FIELD=VALUE or FIELD=VALUE,VALUE", param_hint="--keep")
    return {field: values.split(",") for field, _, values in (pair.partition("=") for pair in pairs or ())}
