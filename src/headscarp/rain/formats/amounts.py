"""Tell rain from the codes and marks that stand in its column."""

import re

import numpy as np
import pandas as pd

from headscarp.core.arrays import Array
from headscarp.core.errors import listed
from headscarp.core.notes import Notes
from headscarp.io.labels import codes_of
from headscarp.io.numbers import parse_numbers
from headscarp.io.tables import plain
from headscarp.rain.records import AMOUNT, LATER, MISSING, TRACE, Records

MM_PER = {"mm": 1.0, "in": 25.4, "cm": 10.0, "0.1mm": 0.1}
_TRACE_WORDS = {"t", "tr", "trace", "微量", "雨跡"}
# Taiwan's codes, before and after December 2023
_TRACE_CODES = (-9998, -9.8)
_LATER_CODES = (-9996, -999.6, -9.6)
_MISSING_CODES = (999, 999.9, 999.99, 9999, 9999.9, 99999, 25399.75)
_UNIT_IN_NAME = {"0.1mm": r"01mm|tenths", "in": r"(?<!ra)(?<!m)(in|inch|inches)(h|hr|hour)?$", "cm": r"cm(h|hr|hour)?$"}


def unit_of(name: object, records: Records) -> str:
    """Decide the unit of a rain column: the stated one, else the one in its name, else millimetres.

    Parameters
    ----------
    name : object
        The column's name.
    records : Records
        The file's settings.

    Returns
    -------
    {"mm", "in", "cm", "0.1mm"}
    """
    in_name = (unit for unit, pattern in _UNIT_IN_NAME.items() if re.search(pattern, plain(name)))
    return records.unit or next(in_name, "mm")


def parse_amounts(column: pd.Series, unit: str, records: Records, notes: Notes) -> tuple[Array, Array]:
    """Turn a rain column into amounts and states. Negative numbers, codes such as 999.9 and other text are missing.

    Parameters
    ----------
    column : Series
        The rain as the file writes it.
    unit : {"mm", "in", "cm", "0.1mm"}
        The unit of its numbers.
    records : Records
        The file and its settings.
    notes : Notes
        Told how many readings are missing, and how they were marked.

    Returns
    -------
    mm : ndarray of float32
        The rain in each row; 0 unless its state is `AMOUNT`.
    state : ndarray of uint8
        `AMOUNT`, `TRACE`, `LATER` or `MISSING`.
    """
    # A long column has few distinct texts, so each is parsed once. An absent value, numbered -1, takes the last.
    text_of_row, distinct = codes_of(column)
    texts = pd.Series([*distinct.astype(str), ""], name=column.name)
    texts.attrs = column.attrs
    numbers = parse_numbers(texts.str.replace(r"(?i)\s*mm$", "", regex=True), records.source)
    is_missing_code = np.isin(numbers, _MISSING_CODES) | ((numbers == 99.99) & (unit == "in"))
    is_trace = np.isin(numbers, _TRACE_CODES) | texts.map(plain).isin(_TRACE_WORDS) | texts.str.match(r"<\s*0[.,]")
    is_later = np.isin(numbers, _LATER_CODES) | (texts == "&")
    text_state = np.where((numbers >= 0) & ~is_missing_code, AMOUNT, MISSING).astype(np.uint8)
    text_state[is_trace] = TRACE
    text_state[is_later] = LATER
    text_mm = np.where(text_state == AMOUNT, numbers * MM_PER[unit], 0).astype(np.float32)
    state = text_state[text_of_row]
    _note_missing(texts, text_of_row[state == MISSING], records, notes)
    return text_mm[text_of_row], state


def _note_missing(texts: pd.Series, text_of_row: Array, records: Records, notes: Notes) -> None:
    """Count the missing rows and name their marks, the commonest first."""
    counts = np.bincount(text_of_row.astype(int) % len(texts), minlength=len(texts))
    seen = np.flatnonzero(counts)
    commonest_first = seen[np.argsort(-counts[seen])]
    marks = listed((f'"{texts[mark]}"' if texts[mark] else "an empty cell" for mark in commonest_first), 6)
    notes.tally("read", records.source.name, counts.sum(), "reading", f"marked as missing, with {marks}")
