"""Progress, results and errors on the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from headscarp.cli.arguments import with_options
from headscarp.core.errors import HeadscarpError
from headscarp.core.notes import Note

if TYPE_CHECKING:
    from headscarp.result import Result


_MOST_NOTES = 40


@contextmanager
def attended() -> Iterator[None]:
    """Show progress, and turn a user's mistake into a message and exit status 2."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    try:
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("Starting", total=None)
            from headscarp.core.tasks import watched_by

            def show(label: str, done: int, total: int) -> None:
                progress.update(bar, description=label, completed=done, total=total + 1e-9)  # never quite finished

            with watched_by(show):
                yield
    except (HeadscarpError, OSError) as error:
        typer.echo(f"Error: {with_options(str(error))}", err=True)
        raise typer.Exit(2) from None


def show_notes(notes: Iterable[Note | dict[str, Any]], everything: bool = False, err: bool = True) -> None:
    """All but the routine ones, and only so many: the rest are in the results."""
    shown = [note if isinstance(note, Note) else Note(**note) for note in notes]
    shown = [note for note in shown if everything or note.kind != "read"]
    shown = sorted(shown, key=lambda note: note.kind == "read") if len(shown) > _MOST_NOTES else shown
    for note in shown[:_MOST_NOTES]:
        typer.echo(with_options(str(note)), err=err)
    if len(shown) > _MOST_NOTES:
        typer.echo(f"... and {len(shown) - _MOST_NOTES:,} more notes", err=True)


def show_run(result: Result) -> None:
    show_notes(result.metrics["notes"])
    area, samples = result.metrics["area"], result.metrics["samples"]
    counted = "failed units" if result.metrics["units"] else "landslides"
    typer.echo(f"Mapped {area['land_km2']:,.1f} km2 from {samples['landslides']:,} {counted}.")
    for finding in result.metrics["audit"]:
        if finding["is_fault"]:
            typer.echo(f"  Audit: {finding['text']} {finding['advice']}")
    show_scores(result)


def show_scores(result: Result) -> None:
    ways = {"storm": "by storm", "random": "at random (optimistic)"}
    for name, row in result.scores.iterrows():
        auc = f"AUC {row.auc:.3f} ({row.low:.3f} to {row.high:.3f})"
        wet = result.metrics["verification"][name]["slope_times_rain"]
        others = f"slope alone {row.slope_alone:.3f}" + (f", times rain {wet['auc']['value']:.3f}" if wet else "")
        typer.echo(f"  Verified {ways.get(name, f'in {name}')}: {auc}; {others}")
    typer.echo(f"Open {result.folder / 'report.html'}")


def show_forecast(result: Result) -> None:
    figures = result.metrics
    show_notes(figures["notes"])
    spread = "likely {:,} to {:,}".format(*figures["expected_range"]) if figures["expected_range"] else "no range"
    typer.echo(
        f"Expected {figures['counted']}: {figures['expected_landslides']:,.1f} ({spread}). Land flagged: "
        f"{figures['flagged_share']:.1%}."
    )
    for key, text in (
        ("unknown_share", "has no rain data, and so no forecast"),
        ("far_from_gauges_share", f"is over {figures['far_km']} km from a working gauge"),
        ("wetter_than_seen_share", "gets more rain than the model has seen"),
    ):
        if figures[key]:
            typer.echo(f"  {figures[key]:.1%} of the land {text}.")
    if figures["assets"]:
        typer.echo(
            "  Most exposed: "
            + ", ".join(f"{row['name']} ({row['class'].lower()})" for row in figures["assets"]["first"][:5])
        )
    if incidents := figures["incidents"]:
        missed_by = (
            f" (a median {incidents['median_miss_m']:,.0f} m from flagged land)" if incidents["median_miss_m"] else ""
        )
        unknown = f", {incidents['unknown']:,} on land without a score" if incidents["unknown"] else ""
        typer.echo(f"  Incidents: {incidents['hits']:,} hit, {incidents['misses']:,} missed{missed_by}{unknown}.")
    page = result.folder / "report.html"
    typer.echo(f"Open {page}" if page.exists() else f"Wrote {result.folder}")


def show_replay(result: Result) -> None:
    figures = result.metrics
    show_notes(figures["notes"])
    typer.echo("Days: " + ", ".join(f"{outcome} {count:,}" for outcome, count in figures["outcomes"].items()) + ".")
    typer.echo(f"Incidents: {figures['hits']:,} on flagged land, {figures['misses']:,} elsewhere.")
    typer.echo(f"Open {result.folder / 'report.html'}")


def show_comparison(result: Result) -> None:
    from headscarp.pipeline.verification.digest import Digest

    show_notes(result.metrics["notes"])
    means = Digest.of(result.table("comparison")).without_cost
    plain = means[means["ratio"] == means["ratio"].min()]
    aucs = plain.pivot_table("auc", "model", "verification", sort=False).rename_axis(index=None, columns="AUC, no cost")
    typer.echo(aucs.round(3).to_string())
    typer.echo("Every landslide cell counts once, so large slides weigh more than in `run`.")
    typer.echo(f"The random split is optimistic. Open {result.folder / 'report.html'}")
