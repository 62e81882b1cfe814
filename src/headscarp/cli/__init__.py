"""The `headscarp` command. Each subcommand is a few lines over a public function, imported only when it runs."""

import gc
import io
import sys

from headscarp.cli.commands import app


def main() -> None:
    """Run the command with the process's own arguments, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name in another script must not stop a finished job
        sys.stdout.reconfigure(errors="replace")
    # The libraries' objects all last, and looking through them for cycles is much of a short command's time.
    gc.set_threshold(100_000)
    try:
        app(prog_name="headscarp")
    finally:
        gc.freeze()
