"""Read a study file, and put its mistakes in plain words."""

import tomllib
from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from headscarp.core.errors import StudyError
from headscarp.io.source import Source
from headscarp.io.tables import read_text
from headscarp.pipeline.study.schema import Section, Study

MAX_BYTES = 1 << 20
_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")
_Section = TypeVar("_Section", bound=Section)


def load_study(path: str | Path) -> Study:
    """Read a study.toml, or the one in a folder. Its paths are relative to the file."""
    path = Path(path, "study.toml") if Path(path).is_dir() else Path(path)
    source = Source(path)
    source.require()
    if path.stat().st_size > MAX_BYTES or path.suffix.lower() in {".tif", ".tiff", ".shp", ".gpkg"}:
        raise StudyError(f"{path.name} is not a study file.\nName the study.toml, not the data.")
    try:
        keys = tomllib.loads(read_text(source))
        study = Study.model_validate({"name": path.resolve().parent.name} | keys, context={"folder": path.parent})
    except tomllib.TOMLDecodeError as error:
        raise StudyError(
            f"{path.name} is not valid TOML: {error}.\nText needs straight quotation marks, and a Windows path "
            "needs single ones or forward slashes: 'C:\\data\\dem.tif'."
        ) from None
    except ValidationError as error:
        raise StudyError("\n".join(f"{path.name}: {_explain(problem)}" for problem in error.errors())) from None
    study._file_name = path.name
    return study


def as_study(study: Study | str | Path) -> Study:
    """A study itself, or the one at a path."""
    return study if isinstance(study, Study) else load_study(study)


def validated(section: type[_Section], options: dict[str, Any]) -> _Section:
    """A study's section made from a function's keywords or a command's options."""
    try:
        return section.model_validate(options)
    except ValidationError as error:
        raise StudyError("\n".join(_explain(problem, "`{}=`") for problem in error.errors())) from None


def checked(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
    """Hold a public function's arguments to their types, so that a mistyped choice is not taken for another."""
    hints = get_type_hints(function)
    choices = {name: TypeAdapter(hint) for name, hint in hints.items() if "Literal" in str(hint) or "Path" in str(hint)}

    @wraps(function)
    def call(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Returned:
        for name, value in signature(function).bind(*arguments, **keywords).arguments.items():
            try:
                if name in choices:
                    choices[name].validate_python(value)
            except ValidationError as error:
                wanted = " or ".join(problem["msg"].removeprefix("Input should be ") for problem in error.errors())
                raise StudyError(f"`{name}=` cannot be {str(value)[:40]!r}: {wanted}.") from None
        return function(*arguments, **keywords)

    return call


def _explain(problem: Any, outermost: str = "[{}]") -> str:
    *sections, key = [part for part in problem["loc"] if isinstance(part, str)] or [""]
    place = f"`{key}` under [{'.'.join(sections)}]" if sections else outermost.format(key)
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "missing":
        return f"{place} is missing. Add it."
    if message.startswith("unknown key"):
        return f"[{'.'.join([*sections, key])}] has an {message}" if key else message
    if problem["type"] == "value_error":
        return f"{place}: {message}" if key else message
    if problem["type"] == "model_type":
        return f"{place} needs keys of its own, as in {{ path = ..., kind = ... }}, not {problem['input']!r}."
    return f"{place} {message.removeprefix('Input ')}, not {problem['input']!r}."
