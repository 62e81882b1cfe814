"""Progress, results and errors on the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from headscarp.errors import HeadscarpError

if TYPE_CHECKING:
    from headscarp.workflows.record import Result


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
            from headscarp.tasks import watched_by

            def show(label: str, done: int, total: int) -> None:
                progress.update(bar, description=label, completed=done, total=total + 1e-9)  # never quite finished

            with watched_by(show):
                yield
    except (HeadscarpError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None


def show_notes(notes: list[dict[str, Any]]) -> None:
    for note in notes:
        if note["kind"] != "read":
            typer.echo("{source}: {kind}: {text}".format(**note), err=True)


def show_run(result: Result) -> None:
    show_notes(result.metrics["notes"])
    area, samples = result.metrics["area"], result.metrics["samples"]
    typer.echo(f"Mapped {area['land_km2']:,.1f} km2 from {samples['landslides']:,} landslides.")
    for name, row in result.scores.iterrows():
        auc = f"AUC {row.auc:.3f} ({row.low:.3f} to {row.high:.3f})"
        typer.echo(f"  Verified in {name}: {auc}; slope alone {row.slope_alone:.3f}")
    typer.echo(f"Open {result.folder / 'report.html'}")
