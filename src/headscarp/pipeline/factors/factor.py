"""What is known of one conditioning factor, apart from its values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from headscarp.core.errors import StudyError, listed
from headscarp.pipeline.study.map_names import subjects_of, words_of
from headscarp.pipeline.study.recipes import Role


@dataclass(frozen=True)
class Factor:
    """One conditioning factor: a column of a model, without its values.

    Attributes
    ----------
    name : str
        Its name in tables and reports.
    kind : {"number", "category", "direction", "rain"}
        How its values are treated. A direction is a bearing in degrees, such as aspect. Rain is the period's own, in
        mm.
    classes : tuple of str
        The names of the codes 0, 1, ..., for a category made from polygons or text. Otherwise empty.
    origin : {"study", "recipe", "history"}
        Where it comes from: the study's own maps and images, the recipe's terrain and rain, or earlier years.
    of : str or None
        For a spread or a class's share within a mapping unit, the name of the factor that it summarises.
    roles : tuple of {"geology", "river", "road"}
        What it shows, where that is known. No score depends on them, so factors that differ only here are equal.
    """

    name: str
    kind: Literal["number", "category", "direction", "rain"] = "number"
    classes: tuple[str, ...] = ()
    origin: Literal["study", "recipe", "history"] = "study"
    of: str | None = None
    roles: tuple[Role, ...] = field(default=(), compare=False)

    @property
    def is_rain(self) -> bool:
        """Whether it is the period's own rain. Every other factor is static: known before the period starts."""
        return self.kind == "rain"

    @property
    def is_history(self) -> bool:
        """Whether it describes one of the years before the period."""
        return self.origin == "history"

    def label(self, value: float) -> str:
        """Put one of its values into words.

        Parameters
        ----------
        value : float
            A value or class code; NaN if unknown.

        Returns
        -------
        str
            The class's name, the number to four significant digits, or "unknown".

        Examples
        --------
        >>> Factor("geology", "category", ("granite", "shale")).label(1)
        'shale'
        >>> Factor("slope").label(31.4159)
        '31.42'
        """
        if np.isnan(value):
            return "unknown"
        return self.classes[int(value)] if self.classes else f"{value:.4g}"


def rain_factors(names: Iterable[str]) -> tuple[Factor, ...]:
    """Describe the rain factors that a recipe names.

    Parameters
    ----------
    names : iterable of str
        Such as "imax_kriging".

    Returns
    -------
    tuple of Factor
        One for each name, in order.
    """
    return tuple(Factor(name, "rain", origin="recipe") for name in names)


def guess_roles(name: str, kind: str) -> tuple[Role, ...]:
    """Guess what a study's map shows from its name and its kind. This is the only place where a role is guessed.

    Parameters
    ----------
    name : str
        The map's name under [factors], in any letter case. Only whole words count.
    kind : {"category", "number", "distance"}
        A map of rivers or roads is a distance, or a number whose name says that it is one. A map of geology is a
        category, or a number with a name of one word.

    Returns
    -------
    tuple of {"geology", "river", "road"}
        Every role that fits.

    Examples
    --------
    >>> guess_roles("Lithology", "category"), guess_roles("dist_to_rivers", "number")
    (('geology',), ('river',))
    >>> guess_roles("stream_power", "number"), guess_roles("broadleaf", "distance")
    ((), ())
    """
    subjects = subjects_of(name)
    possible: tuple[Role, ...] = ()
    if kind == "distance" or (kind == "number" and "distance" in subjects):
        possible = ("river", "road")
    elif kind == "category" or len(words_of(name)) == 1:
        possible = ("geology",)
    return tuple(role for role in possible if role in subjects)


def require_distinct(names: Sequence[str]) -> None:
    """Refuse a study's map that has the name of a factor that Headscarp makes.

    Parameters
    ----------
    names : sequence of str
        The names of all the factors.

    Raises
    ------
    StudyError
        If a name occurs twice.
    """
    repeated = sorted({name for name in names if names.count(name) > 1})
    if repeated:
        raise StudyError(f"Headscarp makes its own factor called {listed(repeated)}.\nRename yours under [factors].")
