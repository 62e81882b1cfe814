"""`headscarp rain events`, `gauges` and `grid`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

import headscarp
from headscarp.cli.options import AssumeCrs, Convention, group, option, reading_records
from headscarp.cli.terminal import attended, show_notes
from headscarp.core.errors import StudyError
from headscarp.core.notes import Notes

app = group("Gauge records, rain events and rain fields.")

Records = Annotated[list[Path], typer.Argument(help="Files of gauge records.", metavar="RECORDS...")]
By = StrEnum("By", ["event", "storm", "year"])
Method = StrEnum("Method", ["kriging", "idw"])
Model = StrEnum("Model", ["spherical", "exponential", "gaussian"])
Drift = StrEnum("Drift", ["elevation", "linear"])


@app.command()
@reading_records
def events(
    records: Records,
    out: Annotated[Path, option("The table to write.", metavar="CSV")],
    by: Annotated[By, option("Each gauge's events, the network's storms, or each gauge's yearly peak.")] = By.event,
    rule: Annotated[Convention, option("When an event ends.")] = Convention.PAPER,
    rte: Annotated[Convention, option("Which days count as effective rain.")] = Convention.PAPER,
    **reading: Any,
) -> None:
    """Find rain events, with their total, wettest hour (Imax) and effective rain (Rte)."""
    choices: dict[str, Any] = reading | {"by": by.value, "rule": rule.value, "rte": rte.value}
    notes = Notes()
    with attended():
        table = headscarp.rain_events(records, out, notes=notes, **choices)
    show_notes(notes, everything=True)
    typer.echo(f"Wrote {len(table):,} rows to {out}")


@app.command()
@reading_records
def gauges(
    records: Records,
    out: Annotated[Path | None, option("A table to write too.", metavar="CSV")] = None,
    **reading: Any,
) -> None:
    """Show each gauge's coverage, and those that their neighbours contradict."""
    notes = Notes()
    with attended():
        table = headscarp.rain_gauges(records, out, notes=notes, **reading)
    show_notes(notes, everything=True)
    typer.echo(table.drop(columns="doubt").to_string(index=False))


@app.command()
def grid(
    points: Annotated[Path, typer.Argument(help="A table or vector file of points.")],
    value: Annotated[str, option("The column to interpolate; its number if there is no header.", metavar="COLUMN")],
    like: Annotated[Path, option("A raster with the wanted grid.", metavar="RASTER")],
    out: Annotated[Path, option("The raster to write.", metavar="TIF")],
    method: Method = Method.kriging,
    variogram: Annotated[Model | None, option("Default: the likelier of spherical and exponential.")] = None,
    sill: Annotated[float | None, option("With --variogram and --range, nothing is fitted.", min=1e-12)] = None,
    range_: Annotated[float | None, option("The variogram's practical range.", "--range", min=1e-12)] = None,
    nugget: Annotated[float, option("Goes with --sill.", min=0)] = 0,
    drift: Annotated[Drift | None, option("For elevation, --like must be a DEM.")] = None,
    variance: Annotated[Path | None, option("Write the kriging variance too.", metavar="TIF")] = None,
    power: Annotated[float, option("IDW's power.")] = 2,
    assume_crs: AssumeCrs = None,
    x: Annotated[str | None, option("The column with x or longitude.", metavar="COLUMN")] = None,
    y: Annotated[str | None, option("The column with y or latitude.", metavar="COLUMN")] = None,
) -> None:
    """Interpolate values at gauges to a raster."""
    with attended():
        from headscarp.rain import Kriging, Variogram

        choices: dict[str, Any] = {
            "method": method.value,
            "variogram": variogram.value if variogram else None,
            "drift": drift.value if drift else None,
        }
        if variogram and sill and range_:
            choices["variogram"] = Variogram(choices["variogram"], sill, range_, nugget)
        elif sill or range_ or nugget:
            raise StudyError("A fixed variogram needs all of --variogram, --sill and --range.")
        fitted = headscarp.rain_grid(points, value, like, power=power, assume_crs=assume_crs, x=x, y=y, **choices)
        fitted.write(out, variance)
    show_notes(fitted.notes)
    if isinstance(fitted.field, Kriging):
        used = fitted.field.variogram
        typer.echo(f"Variogram: {used.model}, sill {used.sill:.4g}, range {used.range:,.0f}, nugget {used.nugget:.3g}")
    gauge_count = len(fitted.field.values)
    if gauge_count > 1:
        typer.echo(f"Leave-one-out RMSE over {gauge_count:,} gauges: {fitted.leave_one_out_rmse:.4g}")
    typer.echo(f"Wrote {out}")
