"""The `headscarp` command. Each subcommand is a few lines over a public function, imported only when it runs."""

import io
import sys

from headscarp.cli.commands import app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name in another script must not stop a finished job
        sys.stdout.reconfigure(errors="replace")
    app(prog_name="headscarp")
