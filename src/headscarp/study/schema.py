"""The keys of a study file, their types and their limits."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from headscarp.errors import StudyError, listed, suggestion
from headscarp.factors.terrain import LOCAL_FACTORS
from headscarp.io.projections import parse_crs
from headscarp.io.source import Source
from headscarp.study.recipes import RECIPES, Recipe

_Item = TypeVar("_Item")


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), Path(str(path).replace("\\", "/")).expanduser())


def _known_crs(text: str) -> str:
    try:
        parse_crs(text)
    except StudyError as error:
        raise ValueError(str(error)) from None
    return text


def _one_of(known: Any) -> AfterValidator:
    def check(word: str) -> str:
        if word not in known:
            raise ValueError(f'"{word}" is not one of {listed(known)}.{suggestion(word, known)}')
        return word

    return AfterValidator(check)


File = Annotated[Path, AfterValidator(_beside_study)]
Crs = Annotated[
    str, BeforeValidator(lambda code: f"EPSG:{code}" if isinstance(code, int) else code), AfterValidator(_known_crs)
]
OneOrMore = Annotated[
    list[_Item],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    Field(min_length=1),
]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, keys: Any) -> Any:
        for key in keys if isinstance(keys, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(key, cls.model_fields) or f" The keys here are {listed(cls.model_fields, 30)}."
                raise ValueError(f'unknown key "{key}".{hint}')
        return keys


class Readable(Section):
    """What can be said of any file."""

    assume_crs: Crs | None = None
    layer: str | None = None
    band: Annotated[int, Field(ge=1)] | None = None
    encoding: str | None = None
    x: str | None = None
    y: str | None = None
    day_first: bool | None = None

    def source(self, path: Path, section: str) -> Source:
        return Source(path, section, **{key: getattr(self, key) for key in Readable.model_fields})


class OneFile(Readable):
    path: File


FileOrPath = Annotated[
    OneFile, BeforeValidator(lambda value: {"path": value} if isinstance(value, str | Path) else value)
]


class AreaSection(Readable):
    dem: File
    surveyed: FileOrPath | None = None
    cell_size: Annotated[float, Field(gt=0)] | None = None
    crs: Crs | None = None
    height_unit: Literal["m", "ft", "cm"] | None = None


class InventorySection(Readable):
    path: OneOrMore[File]
    date: str | None = None
    keep: dict[str, OneOrMore[bool | int | float | str]] = Field(default_factory=dict)


class FactorSection(OneFile):
    kind: Literal["category", "number", "distance"]
    field: str | None = None


class UnitsSection(Section):
    kind: Literal["cell"] = "cell"


class ModelSection(Section):
    """A recipe, and any of its settings to change."""

    recipe: Annotated[str, _one_of(RECIPES)] = "default"
    terrain: tuple[Annotated[str, _one_of(LOCAL_FACTORS)], ...] | None = None
    scales_m: Annotated[tuple[Annotated[float, Field(gt=0, le=10_000)], ...], Field(max_length=12)] | None = None
    background: Annotated[int, Field(ge=100, le=2_000_000)] | None = None
    cells_per_landslide: Annotated[int, Field(ge=1)] | None = None
    trees: Annotated[int, Field(ge=1, le=10_000)] | None = None
    min_leaf: Annotated[int, Field(ge=1)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None


class Study(Section):
    """A whole study. Build one with `load_study`, or in Python with `Study(area={"dem": ...}, inventory=...)`."""

    name: str | None = None
    area: AreaSection
    inventory: InventorySection
    factors: Annotated[dict[str, FactorSection], Field(max_length=200)] = Field(default_factory=dict)
    units: UnitsSection = UnitsSection()
    model: ModelSection = ModelSection()
    _file_name: str = "the study"

    @property
    def recipe(self) -> Recipe:
        return replace(RECIPES[self.model.recipe], **self.model.model_dump(exclude={"recipe"}, exclude_none=True))

    def dem_source(self) -> Source:
        return self.area.source(self.area.dem, self._section("area"))

    def surveyed_source(self) -> Source | None:
        outline = self.area.surveyed
        return outline.source(outline.path, self._section("area.surveyed")) if outline else None

    def inventory_sources(self) -> list[Source]:
        return [self.inventory.source(path, self._section("inventory")) for path in self.inventory.path]

    def factor_source(self, name: str) -> Source:
        return self.factors[name].source(self.factors[name].path, self._section(f"factors.{name}"))

    def sources(self) -> list[Source]:
        """Every file that the study names."""
        named = [
            self.dem_source(),
            self.surveyed_source(),
            *self.inventory_sources(),
            *map(self.factor_source, self.factors),
        ]
        return [source for source in named if source]

    def _section(self, name: str) -> str:
        return f"[{name}] in {self._file_name}"
