"""Numbers as people write them."""

import re
import unicodedata

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.io.source import Source

_SPACING = str.maketrans({" ": None, "'": None, "\u2019": None, "\u2212": "-"})
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")


def parse_numbers(column: pd.Series, source: Source) -> Array:
    """Read a column as numbers, with decimal points or commas and any thousands marks.

    The column as a whole decides what a comma means.

    Parameters
    ----------
    column : pandas.Series
        Text or numbers.
    source : Source
        The file that it came from, for messages.

    Returns
    -------
    numpy.ndarray of float
        NaN for whatever is no number.

    Raises
    ------
    DataError
        If nothing shows whether a comma, as in 1,234, marks decimals or thousands.

    Examples
    --------
    >>> from pathlib import Path
    >>> parse_numbers(pd.Series(["1.234,5", "7", "n/a"]), Source(Path("rain.csv"))).tolist()
    [1234.5, 7.0, nan]
    """
    if pd.api.types.is_numeric_dtype(column):
        return np.asarray(column.to_numpy(float, na_value=np.nan))
    codes, distinct = pd.factorize(column)
    texts = [unicodedata.normalize("NFKC", str(value)).translate(_SPACING) for value in distinct]
    decimal = _decimal_mark([text for text in texts if _NUMBER.fullmatch(text)], column, source)
    numbers = [_number(text, decimal) for text in texts]
    return np.asarray(np.take([*numbers, np.nan], codes))  # a missing value's code is -1


def _number(text: str, decimal: str) -> float:
    if not _NUMBER.fullmatch(text):
        return np.nan
    grouping = "." if decimal == "," else ","
    whole, mark, fraction = text.partition(decimal)
    if _GROUPED[grouping].fullmatch(whole):
        whole = whole.replace(grouping, "")
    try:
        return float(f"{whole}.{fraction}" if mark else whole)
    except ValueError:
        return np.nan


def _decimal_mark(texts: list[str], column: pd.Series, source: Source) -> str:
    """A point or a comma, from the first value that can be read in only one way."""
    with_comma = [text for text in texts if "," in text]
    if not with_comma:
        return "."
    for text in with_comma:
        if "." in text:
            return "," if text.rfind(",") > text.rfind(".") else "."
        if text.count(",") > 1:
            return "."
        if not _GROUPED[","].fullmatch(text):
            return ","
    if any("." in text and not _GROUPED["."].fullmatch(text) for text in texts):
        return "."
    if column.attrs.get("separator") == ";":  # the separator of places that write decimal commas
        return ","
    raise DataError(
        f'In {source.name}, "{with_comma[0]}" in the column "{column.name}" could have a decimal comma or a '
        "thousands comma.\nSave the numbers with decimal points and no thousands marks."
    )
