"""Pictures as data URIs, so that a page is one file."""

import base64
import io
import warnings
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.image import imsave

from headscarp.core.arrays import Array


def data_uri(figure: Figure, kind: str, **options: Any) -> str:
    """Encode a figure, so that a page can hold it.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The figure.
    kind : {"svg", "jpeg", "png"}
        The format. In SVG, words stay text, so the reader's own fonts show any script.
    **options
        Passed to `Figure.savefig`.

    Returns
    -------
    str
        A data URI.
    """
    if kind == "svg":
        options["metadata"] = {"Date": None}  # with a fixed salt, the same figure then has the same bytes
    buffer = io.BytesIO()
    with (
        rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}),
        warnings.catch_warnings(action="ignore", category=UserWarning),  # of glyphs that Matplotlib's font lacks
    ):
        figure.savefig(buffer, format=kind, **options)
    return _uri(buffer, kind)


def image_uri(pixels: Array, kind: str) -> str:
    """Encode an array of pixels, so that a page can hold it.

    Parameters
    ----------
    pixels : ndarray, shape (rows, columns, 3)
        Red, green and blue, as floats from 0 to 1 or as uint8.
    kind : {"jpeg", "png"}
        The format.

    Returns
    -------
    str
        A data URI.
    """
    buffer = io.BytesIO()
    encoder_options = {"quality": 88} if kind == "jpeg" else None
    imsave(buffer, pixels, format=kind, pil_kwargs=encoder_options)
    return _uri(buffer, kind)


def _uri(buffer: io.BytesIO, kind: str) -> str:
    subtype = "svg+xml" if kind == "svg" else kind
    content = base64.b64encode(buffer.getvalue()).decode()
    return f"data:image/{subtype};base64,{content}"
