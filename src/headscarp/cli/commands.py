"""The subcommands and their options."""

from pathlib import Path
from typing import Annotated

import typer

import headscarp
from headscarp.cli import images, rain, storms
from headscarp.cli.options import Out, Threads, group
from headscarp.cli.terminal import attended, show_run

app = group()


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"headscarp {headscarp.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Verified landslide susceptibility maps. Start with `headscarp demo`."""


@app.command()
def demo(out: Out = Path("headscarp-demo"), threads: Threads = None) -> None:
    """Generate a synthetic watershed as ordinary files, and run it."""
    with attended():
        study = headscarp.make_demo(out)
        result = headscarp.run(study, out / "results", threads=threads)
    show_run(result)
    typer.echo(
        f"Try a storm: headscarp forecast {result.folder} --total 400 --assets {out / 'villages.csv'} --out "
        f"{out / 'storm'}"
    )
    typer.echo(f"The data and these scores are synthetic. To start a study of your own, copy {study}")


@app.command()
def run(study: Annotated[Path, typer.Argument(help="The study file.")], out: Out, threads: Threads = None) -> None:
    """Fit, verify and map a study."""
    with attended():
        result = headscarp.run(study, out, threads=threads)
    show_run(result)


app.command()(storms.forecast)
app.command()(storms.replay)
app.command()(images.ndvi)
app.command()(images.detect)
app.add_typer(rain.app, name="rain")
