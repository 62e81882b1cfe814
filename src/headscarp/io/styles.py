"""QGIS styles, which it loads by itself from beside a file of the same name."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

Legend = Sequence[tuple[str, str]]  # a label and a colour (#rrggbb) for the classes 1, 2, ...


def write_raster_style(path: Path, legend: Legend) -> None:
    """Write the QGIS style of a raster of classes.

    Parameters
    ----------
    path : pathlib.Path
        The .qml file to write.
    legend : sequence of (str, str)
        A label and a colour (#rrggbb) for the classes 1, 2, ...
    """
    root = Element("qgis", version="3.28", styleCategories="Symbology")
    renderer = SubElement(SubElement(root, "pipe"), "rasterrenderer", type="paletted", band="1", opacity="1")
    palette = SubElement(renderer, "colorPalette")
    for code, (label, colour) in enumerate(legend, 1):
        SubElement(palette, "paletteEntry", value=str(code), label=label, color=colour, alpha="255")
    ElementTree(root).write(path, encoding="utf-8")


def write_polygon_style(path: Path, field: str, legend: Legend) -> None:
    """Write the QGIS style of polygons in classes. Polygons without a class are grey.

    Parameters
    ----------
    path : pathlib.Path
        The .qml file to write.
    field : str
        The attribute that holds each polygon's class number.
    legend : sequence of (str, str)
        A label and a colour (#rrggbb) for the classes 1, 2, ...
    """
    root = Element("qgis", version="3.28", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=field)
    categories = SubElement(renderer, "categories")
    symbols = SubElement(renderer, "symbols")
    for code, (label, colour) in enumerate([("Not assessed", "#c9d6e0"), *legend]):
        SubElement(categories, "category", value=str(code or ""), label=label, symbol=str(code), render="true")
        symbol = SubElement(symbols, "symbol", type="fill", name=str(code), alpha="1")
        fill = SubElement(symbol, "layer", {"class": "SimpleFill"})
        options = SubElement(fill, "Option", type="Map")
        for name, value in (("color", colour), ("outline_color", "#808080"), ("outline_width", "0.1")):
            SubElement(options, "Option", type="QString", name=name, value=value)
    ElementTree(root).write(path, encoding="utf-8")
