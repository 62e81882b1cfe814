"""Compare the values of a field as a person would."""

import re
import unicodedata

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array

_TRUTHS = {"true": "1", "false": "0"}


def label_of(value: object) -> str:
    """A value as text to show.

    Parameters
    ----------
    value : object
        A cell of a table, or an attribute of a feature.

    Returns
    -------
    str
        Empty for a missing value. Spacing is tidied, and whole numbers lose their decimals.

    Examples
    --------
    >>> label_of(" Shale\\n"), label_of(3.0), label_of(None)
    ('Shale', '3', '')
    """
    if pd.isna(value):
        return ""
    text = " ".join(str(value).split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def key_of(value: object) -> str:
    """What two spellings of one value share.

    Parameters
    ----------
    value : object
        A cell of a table, or an attribute of a feature.

    Returns
    -------
    str
        Its label without case, full-width forms or a final full stop.

    Examples
    --------
    >>> {key_of(value) for value in ("TRUE", "true", 1, 1.0)}
    {'1'}
    """
    label = unicodedata.normalize("NFKC", label_of(value)).casefold().rstrip(".")
    return _TRUTHS.get(label, label)


def codes_of(column: pd.Series) -> tuple[Array, pd.Index]:
    """Factorize a column, so that each distinct value need be handled only once.

    Long tables repeat few values.

    Parameters
    ----------
    column : pandas.Series
        Of any type. A categorical one is quickest.

    Returns
    -------
    codes : numpy.ndarray of int
        Each row's position in `distinct`, or -1 for a missing value.
    distinct : pandas.Index
        The values that occur.
    """
    if not isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(column)
        return codes, distinct
    codes, categories = column.array.codes, column.cat.categories
    # The code of a missing value is -1, so each array has a spare place at its end.
    seen = np.zeros(len(categories) + 1, bool)
    seen[codes] = True
    is_used = seen[:-1]
    if not is_used.all():
        renumbered = np.append(np.cumsum(is_used) - 1, -1).astype(codes.dtype)
        codes = renumbered[codes]
    return codes, categories[is_used]


def keys_of(column: pd.Series) -> pd.Series:
    """Apply `key_of` to a whole column.

    Parameters
    ----------
    column : pandas.Series
        Of any type.

    Returns
    -------
    pandas.Series of str
        With the same index. A missing value's key is empty.
    """
    codes, distinct = codes_of(column)
    keys = pd.Index([*map(key_of, distinct), ""])  # the last is for missing values
    return pd.Series(keys[codes], index=column.index)
