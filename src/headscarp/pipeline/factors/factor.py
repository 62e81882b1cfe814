"""What is known of one conditioning factor, apart from its values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from headscarp.core.errors import StudyError, listed
from headscarp.pipeline.study.recipes import Role

_WORDS_OF_ROLES: dict[Role, tuple[str, ...]] = {
    "geology": ("geolog", "lithol", "rock"),
    "river": ("river", "stream", "drainage", "channel"),
    "road": ("road", "highway", "street", "道路"),
}


@dataclass(frozen=True)
class Factor:
    """One column of a model. `origin` says who asked for it: the study's own data, the recipe, or history."""

    name: str
    kind: Literal["number", "category", "direction", "rain"] = "number"
    classes: tuple[str, ...] = ()  # the names of the codes 0, 1, ..., for a category made from polygons
    origin: Literal["study", "recipe", "history"] = "study"
    of: str | None = None  # the factor that it is a spread or a share of
    roles: tuple[Role, ...] = field(default=(), compare=False)  # a model's scores do not depend on them

    @property
    def is_rain(self) -> bool:
        """Whether it is the period's own rain. Every other factor is static: known before the period starts."""
        return self.kind == "rain"

    @property
    def is_history(self) -> bool:
        """Whether it describes one of the years before the period."""
        return self.origin == "history"

    def label(self, value: float) -> str:
        """One of its values in words: a class's name, a number, or "unknown"."""
        if np.isnan(value):
            return "unknown"
        return self.classes[int(value)] if self.classes else f"{value:.4g}"


def rain_factors(names: Iterable[str]) -> tuple[Factor, ...]:
    """The factors for some of a recipe's names of rain."""
    return tuple(Factor(name, "rain", origin="recipe") for name in names)


def guess_roles(name: str) -> tuple[Role, ...]:
    """What a study's map shows, by the words in its name. This is the only place where a role is guessed.

    >>> guess_roles("Lithology"), guess_roles("to_rivers"), guess_roles("soil")
    (('geology',), ('river',), ())
    """
    return tuple(role for role, words in _WORDS_OF_ROLES.items() if any(word in name.lower() for word in words))


def require_distinct(names: Sequence[str]) -> None:
    """Refuse a study's map that has the name of a factor that Headscarp makes."""
    repeated = sorted({name for name in names if names.count(name) > 1})
    if repeated:
        raise StudyError(f"Headscarp makes its own factor called {listed(repeated)}.\nRename yours under [factors].")
