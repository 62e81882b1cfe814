"""The library's messages name Python's arguments, and the command's name its options."""

import ast
import inspect
import re
from pathlib import Path

import pytest
import typer
from helpers import command

import headscarp
from headscarp.cli.arguments import OPTIONS, with_options
from headscarp.cli.commands import app
from headscarp.pipeline.study.sections.rain import RainSection

SOURCE = Path(headscarp.__file__).parent
# The rest of the science names arguments too, but only to those who call it themselves.
BEHIND_COMMANDS = ("core", "demo", "io", "pipeline", "rain", "workflows")


def messages(packages):
    for file in (file for package in packages for file in (SOURCE / package).rglob("*.py")):
        tree = ast.parse(file.read_text(encoding="utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))
        yield from (node.value for node in texts if node not in docstrings)


def options_of(group):
    own = {name for parameter in group.params for name in parameter.opts}
    return own.union(*map(options_of, getattr(group, "commands", {}).values()))


def test_no_library_message_names_an_option():
    library = [folder.name for folder in SOURCE.iterdir() if folder.is_dir() and folder.name != "cli"]
    assert [text for text in messages(library) if re.search(r"(?<![-\w])--[a-z]", text)] == []


def test_every_argument_in_a_message_exists_and_has_an_option():
    named = {name for text in messages(BEHIND_COMMANDS) for name in re.findall(r"`([a-z]\w*)=", text)}
    functions = [function for name in headscarp.__all__ if inspect.isfunction(function := getattr(headscarp, name))]
    arguments = {name for function in functions for name in inspect.signature(function).parameters}
    assert {"out", "total_mm", "lonlat"} <= named <= arguments | set(RainSection.model_fields)
    assert {with_options(f"`{name}=`") for name in {*named, *OPTIONS}} <= options_of(typer.main.get_command(app))


def test_one_mistake_is_put_in_each_users_own_words(storm_run, tmp_path):
    with pytest.raises(headscarp.HeadscarpError, match="`wettest_day_mm=` goes with `total_mm=`"):
        headscarp.forecast(storm_run.folder, tmp_path, start="2020-02-10", end="2020-02-10", wettest_day_mm=50)
    days = ("--start", "2020-02-10", "--end", "2020-02-10")
    done = command("forecast", storm_run.folder, *days, "--wettest-day", 50, "--out", tmp_path)
    assert "--wettest-day goes with --total" in done.stderr
