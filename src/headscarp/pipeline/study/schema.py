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
    """A path made absolute: from the study file's folder, or from the working folder if there is no file."""
    folder = (info.context or {}).get("folder", "")
    with_slashes = Path(str(path).translate(_BACKSLASHES))
    return Path(folder, with_slashes.expanduser()).absolute()


def _as_table(value: Any) -> Any:
    """A bare path stands for `{ path = ... }`."""
    return {"path": value} if isinstance(value, str | Path) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _epsg_as_text(code: Any) -> Any:
    return f"EPSG:{code}" if isinstance(code, int) else code


def _date_as_text(when: Any) -> Any:
    return when.isoformat() if isinstance(when, date) else when


def _ratio_as_number(ratio: Any) -> Any:
    """A ratio may be written as "1:4" or as 4."""
    return ratio.removeprefix("1:") if isinstance(ratio, str) else ratio


def _accepted_by(parse: Callable[[str], object]) -> AfterValidator:
    """A check that some text can be parsed. The text itself is what is kept."""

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
Crs = Annotated[str, BeforeValidator(_epsg_as_text), _accepted_by(parse_crs)]
TimeZone = Annotated[str, _accepted_by(standard_offset_s)]
When = Annotated[str, BeforeValidator(_date_as_text)]  # a day or a time
Band = Annotated[int, Field(ge=1)] | File  # a band's number, or its own file
Ratio = Annotated[float, BeforeValidator(_ratio_as_number), Field(ge=0.1, le=100)]
Cost = Annotated[float, Field(ge=0.001, le=1e6)]
OneOrMore = Annotated[list[_Item], BeforeValidator(_as_list), Field(min_length=1)]


class Section(BaseModel):
    """A table of a study file. It cannot be changed, and an unknown key is an error that suggests the nearest one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        for key in keys:
            if key not in cls.model_fields:
                hint = suggestion(key, cls.model_fields) or f" The keys here are {listed(cls.model_fields, 30)}."
                raise ValueError(f'unknown key "{key}".{hint}')
        return keys


class Readable(Section):
    """The keys that may go beside the path of any file, to say how it is read.

    Attributes
    ----------
    assume_crs : str or int, optional
        The CRS of a file that states none, such as "EPSG:4326" or 4326. A DEM needs it. Other files are by default
        taken to share the DEM's.
    layer : str, optional
        The layer of a vector file, or the sheet of a workbook, where there are several. "*" joins all layers.
    band : int, optional
        The band of a raster with several, counted from 1.
    encoding : str, optional
        The text encoding. By default it is detected.
    x, y : str, optional
        A table's coordinate columns, if their names are unusual.
    day_first : bool, optional
        Whether 01/02/2024 is in February. By default the other dates in its column decide.
    """

    assume_crs: Crs | None = None
    layer: str | None = None
    band: Annotated[int, Field(ge=1)] | None = None
    encoding: str | None = None
    x: str | None = None
    y: str | None = None
    day_first: bool | None = None

    def source(self, path: Path, section: str | None) -> Source:
        """Join these keys to a file.

        Parameters
        ----------
        path : Path
            The file.
        section : str or None
            What messages call the place of these keys, from `Study.section`. None if they were given as arguments.

        Returns
        -------
        Source
        """
        settings = {key: getattr(self, key) for key in Readable.model_fields}
        return Source(path, section, **settings)


class OneFile(Readable):
    """A file, with the keys of `Readable`.

    Attributes
    ----------
    path : Path
        Written relative to the study file, and held as an absolute path.
    """

    path: File


FileOrPath = Annotated[OneFile, BeforeValidator(_as_table)]


class AreaSection(Readable):
    """[area]: the DEM, and the grid to work on. The keys of `Readable` apply to the DEM.

    Attributes
    ----------
    dem : Path
        Any raster of heights that GDAL reads.
    surveyed : OneFile or path, optional
        Polygons round the area where landslides were looked for; by default the whole DEM. Samples come only from
        here, while maps cover the whole DEM.
    cell_size : float, optional
        In metres. By default the DEM's.
    crs : str or int, optional
        The CRS to work in, which must measure true metres to within 2%. By default the DEM's if it does, and else the
        UTM zone at its centre.
    height_unit : {"m", "ft", "cm"}, optional
        By default what the file or its CRS states, and else metres. Required if distances are in feet and nothing is
        stated.
    """

    dem: File
    surveyed: FileOrPath | None = None
    cell_size: Annotated[float, Field(gt=0)] | None = None
    crs: Crs | None = None
    height_unit: Literal["m", "ft", "cm"] | None = None


class InventorySection(Readable):
    """[inventory]: the mapped landslides. The keys of `Readable` apply to all of its files.

    Attributes
    ----------
    path : Path or list of Path
        Points, lines or polygons, or tables with coordinates.
    date : str, optional
        The field with a year, a day or an event's name; or "filename" to take that from each file's name. Without it
        the inventory is undated.
    outlines : bool, default False
        Whether each year lists all that is bare, and not only the new landslides.
    years : list of int, optional
        Years that were surveyed and had no landslide. Any other year without one is unknown.
    keep : dict of str to value or list, optional
        For some fields, the values that a row must have. Case and number format do not matter.
    """

    path: OneOrMore[File]
    date: str | None = None
    outlines: bool = False
    years: list[Annotated[int, Field(ge=1700, le=2200)]] = Field(default_factory=list)
    keep: dict[str, OneOrMore[bool | int | float | str]] = Field(default_factory=dict)


class FactorSection(OneFile):
    """An entry of [factors]: a map in any CRS and on any grid, with the keys of `OneFile`.

    Attributes
    ----------
    kind : {"category", "number", "distance"}
        Whether the factor is the map's class, its value, or the distance in metres to its features. The features of a
        raster are its cells that are neither 0 nor no data.
    field : str, optional
        The field with the class or value of each polygon, for a vector file.
    """

    kind: Literal["category", "number", "distance"]
    field: str | None = None


class RecordsOptions(Readable):
    """The keys that say how rain gauge records are read, beside those of `Readable`.

    Attributes
    ----------
    station, time, value : str, optional
        The columns of the gauge's name, the time and the rain. By default they are recognised by their usual names.
    unit : {"mm", "in", "cm", "0.1mm"}, optional
        By default what the column's name says, and else millimetres.
    stamps : {"end", "start"}, optional
        Which end of its interval a time marks; by default the end. A bare date is that whole day.
    timezone : str, optional
        The zone that the times are written in, such as "UTC", "Asia/Taipei" or "+08:00".
    omits_dry : bool, default False
        Whether the file lists only intervals with rain. Otherwise an absent row is missing, and not dry.
    """

    station: str | None = None
    time: str | None = None
    value: str | None = None
    unit: Literal["mm", "in", "cm", "0.1mm"] | None = None
    stamps: Literal["end", "start"] | None = None
    timezone: TimeZone | None = None
    omits_dry: bool = False

    def records_of(self, path: Path, section: str | None) -> Records:
        """Join these keys to a file of records.

        Parameters
        ----------
        path : Path
            The file. It may have wildcards.
        section : str or None
            What messages call the place of these keys. None if they were given as arguments.

        Returns
        -------
        Records
        """
        options = {key: getattr(self, key) for key in RecordsOptions.model_fields if key not in Readable.model_fields}
        return Records(self.source(path, section), **options)


class RecordsFile(RecordsOptions):
    """An entry of `records` under [rain], with its own keys of `RecordsOptions`.

    Attributes
    ----------
    path : Path
        The file. Wildcards give several.
    """

    path: File


class RainSection(RecordsOptions):
    """[rain]: the rain gauges. The keys of `RecordsOptions` hold for all the records, unless an entry has its own.

    Attributes
    ----------
    records : list of RecordsFile or path
        The gauges' records. One entry may stand without a list.
    stations : OneFile or path, optional
        The gauges' coordinates, unless the records have them.
    local_timezone : str, optional
        The zone of the study's days, events and landslides; by default that of the records. Daylight saving is
        removed, so all times are standard time.
    rule : {"paper", "agency"}, default "paper"
        When a rainfall event ends: as in Huang and Lu (2021), or as Taiwan's soil and water agency has it.
    rte : {"paper", "agency"}, default "paper"
        Which of those two forms of effective rainfall (Rte) to use.
    """

    records: OneOrMore[Annotated[RecordsFile, BeforeValidator(_as_table)]]
    stations: FileOrPath | None = None
    local_timezone: TimeZone | None = None
    rule: Literal["paper", "agency"] = "paper"
    rte: Literal["paper", "agency"] = "paper"

    @property
    def local_zone(self) -> str | None:
        """The study's time zone: `local_timezone`, or else the first that is named for the records, or None."""
        zones = [self.local_timezone, self.timezone, *(entry.timezone for entry in self.records)]
        return next((zone for zone in zones if zone), None)

    @property
    def local_offset_s(self) -> float | None:
        """How far standard time in `local_zone` is ahead of UTC, in seconds, or None."""
        return standard_offset_s(self.local_zone) if self.local_zone else None

    def all_records(self, section: str | None) -> list[Records]:
        """List the records, each with the section's keys and its own.

        Parameters
        ----------
        section : str or None
            What messages call this section. None if it was made from arguments.

        Returns
        -------
        list of Records
            One for each entry, with any wildcards still in its path.
        """
        shared = self.model_dump(include=set(RecordsOptions.model_fields), exclude_defaults=True)
        records = []
        for entry in self.records:
            own = entry.model_dump(exclude_defaults=True)
            merged = entry.model_copy(update=shared | own)
            records.append(merged.records_of(merged.path, section))
        return records

    def stations_source(self, section: str | None) -> Source | None:
        """The file of the gauges' coordinates. It takes this section's `assume_crs` unless it has its own.

        Parameters
        ----------
        section : str or None
            What messages call the place of its keys. None if it was an argument, whose path may have settings
            after `::`.

        Returns
        -------
        Source or None
        """
        if self.stations is None:
            return None
        if section:
            source = self.stations.source(self.stations.path, section)
        else:  # an argument may have settings after its path
            stated = self.stations.model_dump(exclude={"path"}, exclude_none=True)
            source = replace(parse_source(self.stations.path), **stated)
        return replace(source, assume_crs=source.assume_crs or self.assume_crs)


class EventSection(Section):
    """An entry of [[events]]: a storm. One without landslides teaches the model that its rain brought none.

    Attributes
    ----------
    name : str
        What the report calls it, and what the inventory's `date` field may call it.
    start, end : str, date or datetime
        A day or a time in local standard time. A bare date as `end` includes that day. Events may not overlap.
    rain : OneFile or path, optional
        A raster of the event's total in millimetres, in place of the gauges.
    """

    name: Annotated[str, BeforeValidator(label_of), Field(min_length=1)]
    start: When
    end: When
    rain: FileOrPath | None = None


class ImageSection(Readable):
    """An entry of [[images]]: a satellite image, with what its metadata does not say and the keys of `Readable`.

    Attributes
    ----------
    path : Path, optional
        A multi-band file, or a product's folder or metadata file. Wildcards give several. It is needed unless `red`
        and `nir` are files.
    red, nir : int or Path, optional
        The number of the red or near-infrared band, from 1, or its file. By default from the metadata or the bands'
        descriptions.
    date : str or date, optional
        The day it was taken. By default from the metadata, a DATE tag or the file's name.
    sun_elevation, sun_azimuth : float, optional
        In degrees above the horizon, and clockwise from north. By default from the metadata or tags, and else the sun
        of 10:30 on that date.
    scale, offset : float or list of float, optional
        A band's value is its stored number times `scale` plus `offset`. One for both bands, or one each for red and
        near-infrared. By default from the metadata.
    saturated : float, optional
        The stored number of a saturated pixel. By default from the metadata, or the largest that the file can hold.
    mask : Path, optional
        A raster that is not 0 under cloud. By default the product's QA_PIXEL or SCL.
    """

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
        """List the images that this entry stands for.

        Parameters
        ----------
        section : str or None
            What messages call this entry. None if it was made from arguments.

        Returns
        -------
        list of Image
            One, or several if the path has wildcards.

        Raises
        ------
        StudyError
            If it names no file, or several images would share a date, a sun or a mask.
        """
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
    """[units]: the mapping units. The keys of `Readable` apply to `path`.

    Attributes
    ----------
    kind : {"cell", "slope"}, optional
        Grid cells or slope units. By default the recipe's.
    path : Path, optional
        The study's own polygons, which are used whatever `kind` is.
    min_area : float, optional
        The smallest slope unit, in square metres. By default the size at which the circular variance of aspect inside
        units reaches 0.15.
    variance : float, default 0.1
        A larger slope stays one unit while the circular variance of its aspect is below this.
    min_share : float, default 0.05
        The share of a unit that landslide polygons must cover for it to have failed. A point inside it is enough.
    """

    kind: Literal["cell", "slope"] | None = None
    path: File | None = None
    min_area: Annotated[float, Field(gt=0)] | None = None
    variance: Annotated[float, Field(ge=0, lt=1)] = 0.1
    min_share: Annotated[float, Field(ge=0, le=1)] = 0.05


class ModelSection(Section):
    """[model]: a recipe, and any of its settings to change.

    A key that is left out is None here, and keeps the recipe's value. The defaults below are those of the recipe
    "default". The keys from `ratio` on are for the classic algorithms, and are refused with the default model.

    Attributes
    ----------
    recipe : {"default", "cost-sensitive", "antecedent"}, default "default"
        The preset. The second follows Lai and Tsai (2019), and the third Huang and Lu (2021).
    terrain : list of str, default ["elevation", "slope", "curvature", "facing_east", "facing_north"]
        The local terrain factors. "aspect" is also offered, and slope is always included.
    scales_m : list of float, default [15, 45, 135, 405]
        The Gaussian scales of the multiscale terrain factors, in metres.
    rain : list of str, default ["wettest_day_idw3", "wettest_3_days_idw3"]
        The rain factors, in mm: any of "total", "wettest_day", "wettest_3_days", "imax" and "rte", followed by "_idw"
        (power 2), "_idw3" or "_kriging".
    background : int, default 24,000
        How many non-landslide cells to sample, shared among the periods.
    cells_per_landslide : int, default 100
        The most cells to sample from one landslide.
    streams : bool, default False
        Whether to add the distance to streams drawn from the DEM, if no map is of rivers.
    history : bool or "auto", default "auto"
        Whether the landslides of the five years before are factors. "auto" uses them only if they clearly help. True
        also adds those years' Imax and Rte, if there are gauges.
    algorithm : {"ground", "forest", "tree", "bayes", "logistic"}, default "ground"
        The default susceptibility model, which only the recipe "default" takes; or a classic algorithm: a random
        forest, a decision tree, a Bayes network or logistic regression.
    trees : int, default 100
        The number of trees in a forest.
    min_leaf : int, default 5
        The fewest samples in a leaf of a forest's tree.
    seed : int, default 0
        The seed of every random draw.
    classes : {"land", "fixed"}, default "land"
        Whether the five susceptibility classes are cut at shares of the land, or at steps of 0.2 in the score.
    ratio : float or str, default 1
        Non-landslide samples for each landslide sample, as 4 or "1:4".
    min_slope_deg : float, default 0
        Landslide cells no steeper than this, in degrees, are taken as deposit and not learned from. It is 10 in
        "cost-sensitive".
    cost : float or "auto", default 1
        What a miss costs over what a false alarm costs. "auto", as in "cost-sensitive", chooses it by
        cross-validation on the training data.
    cost_form : {"reweight", "threshold"}, default "reweight"
        Whether the cost makes landslides heavier in training, or leaves the scores and cuts at 1 / (1 + cost).
    cost_aim : "balanced" or float, default "balanced"
        What "auto" aims at: equal rates of misses and false alarms, or a share of landslides to catch, such as 0.9.
    """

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
    def _refuse_settings_without_effect(self) -> "ModelSection":
        stated = self.model_dump(include={"ratio", "min_slope_deg", "cost", "cost_form", "cost_aim"}, exclude_none=True)
        changed = [key for key, value in stated.items() if value != getattr(RECIPES["default"], key)]
        recipe_algorithm = RECIPES[self.recipe].algorithm
        algorithm = self.algorithm or recipe_algorithm
        if changed and algorithm == DEFAULT_ALGORITHM:
            raise ValueError(
                f'`{changed[0]}` has no effect on the default model. Set recipe = "cost-sensitive", or `algorithm`.'
            )
        if self.algorithm == DEFAULT_ALGORITHM and recipe_algorithm != DEFAULT_ALGORITHM:
            raise ValueError('algorithm = "ground" belongs to recipe = "default".')
        return self


class CompareSection(Section):
    """[compare]: the experiments of Lai and Tsai (2019) that `compare` runs. Each model gets every ratio and cost.

    Attributes
    ----------
    models : list of {"forest", "tree", "bayes", "logistic"}, default all
        The algorithms to compare.
    ratios : list of float or str, default [1, 4, 7, 10]
        Non-landslide samples for each landslide sample.
    costs : list of float, default [1, 5, 10, 50, 100, 500, 1000, 3000, 5000, 70000]
        What a miss costs over what a false alarm costs.
    verifications : list of {"random", "space", "time", "event"}, default all
        What to test on: a random third of the samples, spatial blocks, later periods, or other events.
    test_from : str or date, optional
        The first day of the later periods. By default they are the fewest that hold a fifth of the landslides.
    """

    models: Annotated[list[ClassicAlgorithm], Field(max_length=len(_CLASSICS))] = list(_CLASSICS)
    ratios: Annotated[list[Ratio], Field(min_length=1, max_length=10)] = [1, 4, 7, 10]
    costs: Annotated[list[Cost], Field(max_length=30)] = [1, 5, 10, 50, 100, 500, 1000, 3000, 5000, 70_000]
    verifications: Annotated[list[Annotated[str, _one_of(VERIFICATIONS)]], Field(min_length=1)] = list(VERIFICATIONS)
    test_from: When | None = None


class Study(Section):
    """A whole study: its data, and how to model them. Only `area` and `inventory` are required.

    Read one with `load_study`, or build one in Python with a dict for each section.

    Attributes
    ----------
    name : str, optional
        The report's title. `load_study` gives it the folder's name by default.
    area : AreaSection
        The DEM and the grid.
    inventory : InventorySection
        The landslides.
    factors : dict of str to FactorSection, optional
        The study's own maps, by name. Terrain factors come from the DEM without being listed.
    rain : RainSection, optional
        The rain gauges.
    events : list of EventSection, optional
        The storms. If any are listed, they are the periods that landslides are sorted into.
    images : list of ImageSection, optional
        Satellite images, for NDVI as a factor.
    units : UnitsSection, optional
        The mapping units.
    model : ModelSection, optional
        The recipe and its settings.
    compare : CompareSection, optional
        The experiments of `compare`.

    Examples
    --------
    >>> study = Study(area={"dem": "dem.tif"}, inventory={"path": "landslides.shp"}, model={"trees": 50})
    >>> study.recipe.trees, study.recipe.min_leaf
    (50, 5)
    """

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
        """The preset that [model] names, with the study's own settings."""
        return self.recipe_named(self.model.recipe)

    @property
    def has_rain(self) -> bool:
        """Whether it has gauges, or an event with a raster of rain."""
        return self.rain is not None or any(event.rain for event in self.events)

    def recipe_named(self, name: str) -> Recipe:
        """Apply the study's own settings under [model] to any preset.

        Parameters
        ----------
        name : {"default", "cost-sensitive", "antecedent"}
            The preset.

        Returns
        -------
        Recipe
        """
        own_settings = self.model.model_dump(exclude={"recipe"}, exclude_none=True)
        return replace(RECIPES[name], **own_settings)

    @model_validator(mode="after")
    def _refuse_the_inventory_as_a_factor(self) -> "Study":
        for name, factor in self.factors.items():
            if factor.path in self.inventory.path and factor.layer == self.inventory.layer:
                raise ValueError(
                    f"[factors.{name}] is the inventory itself, which would give the answers away. Remove it."
                )
        return self

    def dem_source(self) -> Source:
        """The DEM's file.

        Returns
        -------
        Source
        """
        return self._source(self.area, self.area.dem, "area")

    def surveyed_source(self) -> Source | None:
        """The file of the surveyed area.

        Returns
        -------
        Source or None
            None if the whole DEM was surveyed.
        """
        outline = self.area.surveyed
        return outline.source(outline.path, self.section("area.surveyed")) if outline else None

    def units_source(self) -> Source | None:
        """The file of the study's own mapping units.

        Returns
        -------
        Source or None
            None for cells or slope units.
        """
        return self.units.source(self.units.path, self.section("units")) if self.units.path else None

    def inventory_sources(self) -> list[Source]:
        """The inventory's files.

        Returns
        -------
        list of Source
        """
        return [self._source(self.inventory, path, "inventory") for path in self.inventory.path]

    def factor_source(self, name: str) -> Source:
        """The file of one of the study's maps.

        Parameters
        ----------
        name : str
            Its name under [factors].

        Returns
        -------
        Source
        """
        return self._source(self.factors[name], self.factors[name].path, f"factors.{name}")

    def _source(self, keys: Readable, path: Path, section: str) -> Source:
        return keys.source(path, self.section(section))

    def map_sources(self) -> list[Source]:
        """The files behind the static factors.

        Returns
        -------
        list of Source
            The DEM, any file of units, and the maps, in that order.
        """
        maps = [self.factor_source(name) for name in self.factors]
        return [source for source in (self.dem_source(), self.units_source(), *maps) if source]

    def sources(self) -> list[Source]:
        """Every file that the study names.

        Returns
        -------
        list of Source
            With the wildcards of records and images expanded.
        """
        found = [*self.map_sources(), self.surveyed_source(), *self.inventory_sources()]
        found += [self.event_source(event) for event in self.events]
        found += [source for image in self.all_images() for source in image.sources()]
        if self.rain:
            for records in self.rain.all_records(self.section("rain")):
                found += expand(records.source)
            found.append(self.rain.stations_source(self.section("rain.stations")))
        return [source for source in found if source]

    def all_images(self) -> list[Image]:
        """The images of every entry of [[images]].

        Returns
        -------
        list of Image
            In the order that they are listed.
        """
        return [image for entry in self.images for image in entry.images(self.section("[images]"))]

    def event_source(self, event: EventSection) -> Source | None:
        """The file of an event's rain raster.

        Parameters
        ----------
        event : EventSection
            One of `events`.

        Returns
        -------
        Source or None
            None if it has no raster.
        """
        return event.rain.source(event.rain.path, self.section("events.rain")) if event.rain else None

    def periods(self) -> list[Period]:
        """The listed events as periods.

        Returns
        -------
        list of Period
            In order of time, widened to whole hours of local standard time.

        Raises
        ------
        StudyError
            If an event's dates cannot be read, or two events overlap or have the same name.
        """
        zone = self.rain.local_zone if self.rain else None
        windows = sorted((parse_window(event.start, event.end, zone), event.name) for event in self.events)
        periods = [Period(name, start, end) for (start, end), name in windows]
        for earlier, later in pairwise(periods):
            _, earlier_end = earlier.span
            later_start, _ = later.span
            if later_start < earlier_end:
                raise StudyError(
                    f'The events "{earlier.name}" and "{later.name}" overlap.\n'
                    "Join them, or change their dates under [[events]]."
                )
        distinct_names = {key_of(period.name) for period in periods}
        if len(distinct_names) < len(periods):
            raise StudyError("Two events have the same name.\nRename one under [[events]].")
        return periods

    def section(self, name: str) -> str:
        """What messages call a section of this study.

        Parameters
        ----------
        name : str
            Such as "area" or "factors.geology".

        Returns
        -------
        str
            Such as "[area] in study.toml".
        """
        return f"[{name}] in {self._file_name}"
