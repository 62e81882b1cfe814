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
_TRACE_CODES, _LATER_CODES = (-9998, -9.8), (-9996, -999.6, -9.6)  # Taiwan's, before and after December 2023
_MISSING_CODES = (999, 999.9, 999.99, 9999, 9999.9, 99999, 25399.75)
_UNIT_IN_NAME = {"0.1mm": r"01mm|tenths", "in": r"(?<!ra)(?<!m)(in|inch|inches)(h|hr|hour)?$", "cm": r"cm(h|hr|hour)?$"}


def unit_of(name: object, records: Records) -> str:
    """The stated unit, else the one in a column's name, else millimetres."""
    return records.unit or next((unit for unit, mark in _UNIT_IN_NAME.items() if re.search(mark, plain(name))), "mm")


def parse_amounts(column: pd.Series, unit: str, records: Records, notes: Notes) -> tuple[Array, Array]:
    """Millimetres (0 unless the state is AMOUNT) and states."""
    codes, distinct = codes_of(column)
    texts = pd.Series([*distinct.astype(str), ""], name=column.name)
    texts.attrs = column.attrs
    numbers = parse_numbers(texts.str.replace(r"(?i)\s*mm$", "", regex=True), records.source)
    is_code = np.isin(numbers, _MISSING_CODES) | ((numbers == 99.99) & (unit == "in"))
    state = np.where((numbers >= 0) & ~is_code, AMOUNT, MISSING).astype(np.uint8)
    state[np.isin(numbers, _TRACE_CODES) | texts.map(plain).isin(_TRACE_WORDS) | texts.str.match(r"<\s*0[.,]")] = TRACE
    state[np.isin(numbers, _LATER_CODES) | (texts == "&")] = LATER
    states = state[codes]
    counts = np.bincount(codes[states == MISSING].astype(int) % len(texts), minlength=len(texts))
    missing = np.flatnonzero(counts)
    marks = listed(
        (f'"{texts[mark]}"' if texts[mark] else "an empty cell" for mark in missing[np.argsort(-counts[missing])]), 6
    )
    notes.tally("read", records.source.name, counts[missing].sum(), "reading", f"marked as missing, with {marks}")
    return np.where(state == AMOUNT, numbers * MM_PER[unit], 0).astype(np.float32)[codes], states
