"""Every public name has a NumPy docstring that lists what goes in and what comes out."""

import ast
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src" / "headscarp"
# The docstring of a command is its help, and Typer documents its options.
NO_COMMANDS = {"__init__.py", "arguments.py", "options.py", "terminal.py"}
MODULES = [file for file in sorted(SOURCE.rglob("*.py")) if file.parent.name != "cli" or file.name in NO_COMMANDS]


def documented(node, *sections):
    """The names that a docstring lists under some headings."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", ast.get_docstring(node) or "", flags=re.MULTILINE)
    text = "\n".join(body for heading, body in zip(parts[1::2], parts[2::2], strict=True) if heading in sections)
    entries = re.findall(r"^(\S[^:\n]*)", text, re.MULTILINE)
    return {name.strip("* ") for entry in entries for name in entry.split(",")}


def parameters(function):
    given = function.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return {argument.arg for argument in every if argument} - {"self", "cls"}


def function_gaps(function):
    decorators = {ast.unparse(decorator) for decorator in function.decorator_list}
    if "override" in decorators:  # the base class has the docstring
        return []
    if not ast.get_docstring(function):
        return ["a docstring"]
    gaps = sorted(parameters(function) ^ documented(function, "Parameters"))
    gives_nothing = ast.unparse(function.returns) in {"None", "Iterator[None]"}
    if not (gives_nothing or decorators & {"property", "cached_property"} or documented(function, "Returns", "Yields")):
        gaps.append("Returns")
    return gaps


def class_gaps(kind):
    if not ast.get_docstring(kind):
        return ["a docstring"]
    names = {part.target.id for part in kind.body if isinstance(part, ast.AnnAssign)}
    for part in kind.body:
        if isinstance(part, ast.FunctionDef) and part.name == "__init__":
            names |= parameters(part)
    return sorted({name for name in names if name[0] != "_"} - documented(kind, "Parameters", "Attributes"))


def gaps_in(body, prefix=""):
    found = {}
    for node in body:
        if isinstance(node, ast.FunctionDef) and node.name[0] != "_":
            found[prefix + node.name] = function_gaps(node)
        elif isinstance(node, ast.ClassDef) and node.name[0] != "_":
            found |= {node.name: class_gaps(node)} | gaps_in(node.body, f"{node.name}.")
    return {name: gaps for name, gaps in found.items() if gaps}


@pytest.mark.parametrize("module", MODULES, ids=lambda file: file.relative_to(SOURCE).as_posix())
def test_public_names_are_documented(module):
    assert gaps_in(ast.parse(module.read_text(encoding="utf-8")).body) == {}


def test_the_check_notices_what_is_missing():
    source = (
        'def slope(dem, cell_m) -> float:\n    """Slope.\n\n    Parameters\n    ----------\n    dem : array\n    """'
    )
    assert gaps_in(ast.parse(source).body) == {"slope": ["cell_m", "Returns"]}
