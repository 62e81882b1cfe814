"""The `headscarp` command. Each subcommand is a few lines over a public function, imported only when it runs."""

from headscarp.cli.commands import app


def main() -> None:
    app(prog_name="headscarp")
