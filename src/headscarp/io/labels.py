"""Compare the values of a field as a person would."""

import re
import unicodedata

import pandas as pd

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


def keys_of(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column)
    return pd.Series(pd.Index([*map(key_of, distinct), ""])[codes], index=column.index)
