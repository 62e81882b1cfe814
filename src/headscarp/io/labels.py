"""Compare the values of a field as a person would."""

import re
import unicodedata

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array

_TRUTHS = {"true": "1", "false": "0"}


def label_of(value: object) -> str:
    """A value as text, empty if there is none. Whole numbers lose their decimals.

    >>> label_of(" Shale\\n"), label_of(3.0), label_of(None)
    ('Shale', '3', '')
    """
    return "" if pd.isna(value) else re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", " ".join(str(value).split()))


def key_of(value: object) -> str:
    """What two spellings of one value share: TRUE, true, 1 and 1.0 all give the same key."""
    label = unicodedata.normalize("NFKC", label_of(value)).casefold().rstrip(".")
    return _TRUTHS.get(label, label)


def codes_of(column: pd.Series) -> tuple[Array, pd.Index]:
    """Each row's place among the distinct values, or -1 if it has none. Long tables repeat few values."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = pd.factorize(column)
        return codes, distinct
    codes, used = column.array.codes, np.zeros(len(column.cat.categories) + 1, bool)
    used[codes] = True
    places = np.append(np.cumsum(used[:-1]) - 1, -1).astype(codes.dtype)
    return codes if used[:-1].all() else places[codes], column.cat.categories[used[:-1]]


def keys_of(column: pd.Series) -> pd.Series:
    codes, distinct = codes_of(column)
    return pd.Series(pd.Index([*map(key_of, distinct), ""])[codes], index=column.index)
