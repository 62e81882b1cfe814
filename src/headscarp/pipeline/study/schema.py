"""The keys of a study file, their types and their limits."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from headscarp.core.errors import StudyError, listed, suggestion
from headscarp.imagery import Image
from headscarp.inventory import Period
from headscarp.io.labels import key_of, label_of
from headscarp.io.projections import parse_crs
from headscarp.io.source import Source, expand, parse_source
from headscarp.pipeline.study.recipes import (
    DEFAULT_ALGORITHM,
    RECIPES,
    VERIFICATIONS,
    Algorithm,
    ClassicAlgorithm,
    Recipe,
)
from headscarp.rain import Records
from headscarp.rain.factors import RAIN_FACTORS
from headscarp.rain.formats.clock import standard_offset_s
from headscarp.rain.windows import parse_window
from headscarp.terrain.local import LOCAL_FACTORS

_Item = TypeVar("_Item")
_CLASSICS = get_args(ClassicAlgorithm)
# TOML has already read the \r of "data\rivers.shp" as an escape.
_BACKSLASHES = str.maketrans({"\\": "/", "\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t"})


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), Path(str(path).translate(_BACKSLASHES)).expanduser()).absolute()


def _as_table(value: Any) -> Any:
    return {"path": value} if isinstance(value, str | Path) else value


def _accepted_by(parse: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        try:
            parse(text)
        except StudyError as error:
            raise ValueError(str(error)) from None
        return text

    return AfterValidator(check)


def _one_of(known: Any) -> AfterValidator:
    def check(word: str) -> str:
        if word not in known:
            raise ValueError(f'"{word}" is not one of {listed(known)}.{suggestion(word, known)}')
        return word

    return AfterValidator(check)


File = Annotated[Path, AfterValidator(_beside_study)]
Crs = Annotated[
    str, BeforeValidator(lambda code: f"EPSG:{code}" if isinstance(code, int) else code), _accepted_by(parse_crs)
]
Zone = Annotated[str, _accepted_by(standard_offset_s)]
When = Annotated[str, BeforeValidator(lambda when: when.isoformat() if isinstance(when, date) else when)]
Band = Annotated[int, Field(ge=1)] | File
Ratio = Annotated[
    float,
    BeforeValidator(lambda ratio: ratio.removeprefix("1:") if isinstance(ratio, str) else ratio),
    Field(ge=0.1, le=100),
]
Cost = Annotated[float, Field(ge=0.001, le=1e6)]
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

    def source(self, path: Path, section: str | None) -> Source:
        return Source(path, section, **{key: getattr(self, key) for key in Readable.model_fields})


class OneFile(Readable):
    path: File


FileOrPath = Annotated[OneFile, BeforeValidator(_as_table)]


class AreaSection(Readable):
    dem: File
    surveyed: FileOrPath | None = None
    cell_size: Annotated[float, Field(gt=0)] | None = None
    crs: Crs | None = None
    height_unit: Literal["m", "ft", "cm"] | None = None


class InventorySection(Readable):
    path: OneOrMore[File]
    date: str | None = None
    outlines: bool = False
    years: list[Annotated[int, Field(ge=1700, le=2200)]] = Field(default_factory=list)
    keep: dict[str, OneOrMore[bool | int | float | str]] = Field(default_factory=dict)


class FactorSection(OneFile):
    kind: Literal["category", "number", "distance"]
    field: str | None = None


class RecordsOptions(Readable):
    station: str | None = None
    time: str | None = None
    value: str | None = None
    unit: Literal["mm", "in", "cm", "0.1mm"] | None = None
    stamps: Literal["end", "start"] | None = None
    timezone: Zone | None = None
    omits_dry: bool = False

    def records_of(self, path: Path, section: str | None) -> Records:
        options = {key: getattr(self, key) for key in RecordsOptions.model_fields if key not in Readable.model_fields}
        return Records(self.source(path, section), **options)


class RecordsFile(RecordsOptions):
    path: File


class RainSection(RecordsOptions):
    """Its options hold for all the records, unless one entry has its own."""

    records: OneOrMore[Annotated[RecordsFile, BeforeValidator(_as_table)]]
    stations: FileOrPath | None = None
    local_timezone: Zone | None = None
    rule: Literal["paper", "agency"] = "paper"
    rte: Literal["paper", "agency"] = "paper"

    @property
    def local_zone(self) -> str | None:
        return (
            self.local_timezone
            or self.timezone
            or next((entry.timezone for entry in self.records if entry.timezone), None)
        )

    @property
    def local_offset_s(self) -> float | None:
        return standard_offset_s(self.local_zone) if self.local_zone else None

    def all_records(self, section: str | None) -> list[Records]:
        shared = self.model_dump(include=set(RecordsOptions.model_fields), exclude_defaults=True)
        entries = (entry.model_copy(update=shared | entry.model_dump(exclude_defaults=True)) for entry in self.records)
        return [entry.records_of(entry.path, section) for entry in entries]

    def stations_source(self, section: str | None) -> Source | None:
        if self.stations is None:
            return None
        stated = self.stations.model_dump(exclude={"path"}, exclude_none=True)
        source = (
            self.stations.source(self.stations.path, section)
            if section
            else replace(parse_source(self.stations.path), **stated)
        )
        return replace(source, assume_crs=source.assume_crs or self.assume_crs)


class EventSection(Section):
    name: Annotated[str, BeforeValidator(label_of), Field(min_length=1)]
    start: When
    end: When
    rain: FileOrPath | None = None


class ImageSection(Readable):
    path: File | None = None
    red: Band | None = None
    nir: Band | None = None
    date: When | None = None
    sun_elevation: Annotated[float, Field(gt=0, le=90)] | None = None
    sun_azimuth: Annotated[float, Field(ge=-180, le=360)] | None = None
    scale: Annotated[OneOrMore[Annotated[float, Field(gt=0)]], Field(max_length=2)] | None = None
    offset: Annotated[OneOrMore[float], Field(max_length=2)] | None = None
    saturated: float | None = None
    mask: File | None = None

    def images(self, section: str | None) -> list[Image]:
        """One, or several if the path has wildcards."""
        path = self.path or self.red
        if not isinstance(path, Path):
            raise StudyError("An image needs a `path`, or files for `red` and `nir`.")
        sources = expand(self.source(path, section))
        if len(sources) > 1 and (self.date or self.mask or self.sun_elevation):
            raise StudyError(
                f"{path} matches several images, which cannot share a date, a sun or a mask.\nList them one by one."
            )
        keys = self.model_dump(exclude={"path", *Readable.model_fields}, exclude_none=True)
        keys |= {key: tuple(keys[key]) for key in ("scale", "offset") if key in keys}
        return [Image(source, **keys) for source in sources]


class UnitsSection(Readable):
    kind: Literal["cell", "slope"] | None = None
    path: File | None = None
    min_area: Annotated[float, Field(gt=0)] | None = None
    variance: Annotated[float, Field(ge=0, lt=1)] = 0.1
    min_share: Annotated[float, Field(ge=0, le=1)] = 0.05


class ModelSection(Section):
    """A recipe, and any of its settings to change."""

    recipe: Annotated[str, _one_of(RECIPES)] = "default"
    terrain: tuple[Annotated[str, _one_of(LOCAL_FACTORS)], ...] | None = None
    scales_m: Annotated[tuple[Annotated[float, Field(gt=0, le=10_000)], ...], Field(max_length=12)] | None = None
    rain: Annotated[tuple[Annotated[str, _one_of(RAIN_FACTORS)], ...], Field(min_length=1)] | None = None
    background: Annotated[int, Field(ge=100, le=2_000_000)] | None = None
    cells_per_landslide: Annotated[int, Field(ge=1)] | None = None
    streams: bool | None = None
    history: bool | Literal["auto"] | None = None
    algorithm: Algorithm | None = None
    trees: Annotated[int, Field(ge=1, le=10_000)] | None = None
    min_leaf: Annotated[int, Field(ge=1)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    classes: Literal["land", "fixed"] | None = None
    ratio: Ratio | None = None
    min_slope_deg: Annotated[float, Field(ge=0, le=60)] | None = None
    cost: Cost | Literal["auto"] | None = None
    cost_form: Literal["reweight", "threshold"] | None = None
    cost_aim: Literal["balanced"] | Annotated[float, Field(gt=0, lt=1)] | None = None

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> "ModelSection":
        stated = self.model_dump(include={"ratio", "min_slope_deg", "cost", "cost_form", "cost_aim"}, exclude_none=True)
        idle = [key for key, value in stated.items() if value != getattr(RECIPES["default"], key)]
        if idle and (self.algorithm or RECIPES[self.recipe].algorithm) == DEFAULT_ALGORITHM:
            raise ValueError(
                f'`{idle[0]}` has no effect on the default model. Set recipe = "cost-sensitive", or `algorithm`.'
            )
        if self.algorithm == DEFAULT_ALGORITHM and RECIPES[self.recipe].algorithm != DEFAULT_ALGORITHM:
            raise ValueError('algorithm = "ground" belongs to recipe = "default".')
        return self


class CompareSection(Section):
    models: Annotated[list[ClassicAlgorithm], Field(max_length=len(_CLASSICS))] = list(_CLASSICS)
    ratios: Annotated[list[Ratio], Field(min_length=1, max_length=10)] = [1, 4, 7, 10]
    costs: Annotated[list[Cost], Field(max_length=30)] = [1, 5, 10, 50, 100, 500, 1000, 3000, 5000, 70_000]
    verifications: Annotated[list[Annotated[str, _one_of(VERIFICATIONS)]], Field(min_length=1)] = list(VERIFICATIONS)
    test_from: When | None = None


class Study(Section):
    """A whole study. Build one with `load_study`, or in Python with `Study(area={"dem": ...}, inventory=...)`."""

    name: str | None = None
    area: AreaSection
    inventory: InventorySection
    factors: Annotated[dict[str, FactorSection], Field(max_length=200)] = Field(default_factory=dict)
    rain: RainSection | None = None
    events: Annotated[list[EventSection], Field(max_length=2000)] = Field(default_factory=list)
    images: Annotated[list[ImageSection], Field(max_length=1000)] = Field(default_factory=list)
    units: UnitsSection = UnitsSection()
    model: ModelSection = ModelSection()
    compare: CompareSection = CompareSection()
    _file_name: str = "the study"

    @property
    def recipe(self) -> Recipe:
        return self.recipe_named(self.model.recipe)

    @property
    def has_rain(self) -> bool:
        """Whether it has gauges, or an event with a raster of rain."""
        return self.rain is not None or any(event.rain for event in self.events)

    def recipe_named(self, name: str) -> Recipe:
        """A preset, with the study's own settings."""
        return replace(RECIPES[name], **self.model.model_dump(exclude={"recipe"}, exclude_none=True))

    @model_validator(mode="after")
    def _refuse_the_answer_as_a_factor(self) -> "Study":
        for name, factor in self.factors.items():
            if factor.path in self.inventory.path and factor.layer == self.inventory.layer:
                raise ValueError(
                    f"[factors.{name}] is the inventory itself, which would give the answers away. Remove it."
                )
        return self

    def dem_source(self) -> Source:
        return self._source(self.area, self.area.dem, "area")

    def surveyed_source(self) -> Source | None:
        outline = self.area.surveyed
        return outline.source(outline.path, self.section("area.surveyed")) if outline else None

    def units_source(self) -> Source | None:
        return self.units.source(self.units.path, self.section("units")) if self.units.path else None

    def inventory_sources(self) -> list[Source]:
        return [self._source(self.inventory, path, "inventory") for path in self.inventory.path]

    def factor_source(self, name: str) -> Source:
        return self._source(self.factors[name], self.factors[name].path, f"factors.{name}")

    def _source(self, keys: Readable, path: Path, section: str) -> Source:
        return keys.source(path, self.section(section))

    def map_sources(self) -> list[Source]:
        """The files behind its static factors: the DEM, its own units and its maps."""
        return [*filter(None, [self.dem_source(), self.units_source(), *map(self.factor_source, self.factors)])]

    def sources(self) -> list[Source]:
        """Every file that the study names."""
        found = [*self.map_sources(), self.surveyed_source(), *self.inventory_sources()]
        found += [self.event_source(event) for event in self.events]
        found += [source for image in self.all_images() for source in image.sources()]
        if self.rain:
            found += [
                source for entry in self.rain.all_records(self.section("rain")) for source in expand(entry.source)
            ]
            found.append(self.rain.stations_source(self.section("rain.stations")))
        return [source for source in found if source]

    def all_images(self) -> list[Image]:
        return [image for entry in self.images for image in entry.images(self.section("[images]"))]

    def event_source(self, event: EventSection) -> Source | None:
        return event.rain.source(event.rain.path, self.section("events.rain")) if event.rain else None

    def periods(self) -> list[Period]:
        """The listed events, in order of time."""
        zone = self.rain.local_zone if self.rain else None
        spans = sorted((parse_window(event.start, event.end, zone), event.name) for event in self.events)
        for ((_, end), earlier), ((start, _), later) in pairwise(spans):
            if start < end:
                raise StudyError(
                    f'The events "{earlier}" and "{later}" overlap.\nJoin them, or change their dates under [[events]].'
                )
        if len({key_of(name) for _, name in spans}) < len(spans):
            raise StudyError("Two events have the same name.\nRename one under [[events]].")
        return [Period(name, *span) for span, name in spans]

    def section(self, name: str) -> str:
        return f"[{name}] in {self._file_name}"
