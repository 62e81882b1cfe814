"""The model file: a zip of plain arrays and one JSON text. Loading it runs no code and trusts nothing."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from headscarp.core.arrays import Array
from headscarp.core.errors import DataError
from headscarp.models.stored_names import ATTRIBUTES, CLASSES, STORED_ATTRIBUTES, STORED_CLASSES

FORMAT = 1
MAX_BYTES, _MAX_HEADER_BYTES = 2 << 30, 64 << 20
_HEADER = "model.json"
_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError, OverflowError, MemoryError),
)


@dataclass(frozen=True)
class SavedModel:
    """A fitted estimator, and `about`: its factors in order, its class breaks and whatever else maps need."""

    estimator: Any
    about: dict[str, Any]

    def save(self, path: Path) -> None:
        arrays: dict[str, Array] = {}
        header = {"format": FORMAT, "about": self.about, "estimator": _flatten(self.estimator, "estimator", arrays)}
        members = {_HEADER: json.dumps(header, indent=1, ensure_ascii=False).encode()}
        for name, array in arrays.items():
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            members[name] = buffer.getvalue()
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():  # without a date, so that equal models give equal files
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def load_model(path: str | Path) -> SavedModel:
    """Open a model.headscarp, or the one in a run's folder."""
    path = Path(path, "model.headscarp") if Path(path).is_dir() else Path(path)
    if not path.is_file():
        raise DataError(f"There is no model file {path}.\nName the folder that `headscarp run` wrote.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GiB")
            if archive.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
                raise ValueError(f"its {_HEADER} is larger than {_MAX_HEADER_BYTES >> 20} MiB")
            header = json.loads(archive.read(_HEADER))
            if header["format"] > FORMAT:
                raise DataError(
                    f"{path.name} has format {header['format']}, from a newer Headscarp.\nUpgrade to open it."
                )
            saved = SavedModel(_restore(header["estimator"], archive, set(archive.namelist())), dict(header["about"]))
        model = saved.estimator
        if not model.is_sound() or model.predict_proba(np.zeros((1, model.n_features_in_))).shape != (1, 2):
            raise ValueError("its arrays do not fit together")
    except _DAMAGE as error:
        raise DataError(f"{path.name} is damaged or is not a Headscarp model: {error}\nRun the study again.") from None
    return saved


def _flatten(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[f"{name}.npy"] = value
        return {"array": f"{name}.npy"}
    if type(value) not in STORED_CLASSES:
        return value
    settings = (
        {field.name: getattr(value, field.name) for field in fields(value)}
        if is_dataclass(value)
        else value.get_params(False)
    )
    fitted = {key: part for key, part in vars(value).items() if key.endswith("_")}

    def flattened(parts: dict[str, Any]) -> dict[str, Any]:
        stored = {STORED_ATTRIBUTES.get(key, key): part for key, part in parts.items()}
        return {key: _flatten(part, f"{name}.{key}", arrays) for key, part in stored.items()}

    return {"class": STORED_CLASSES[type(value)], "settings": flattened(settings), "fitted": flattened(fitted)}


def _restore(value: Any, archive: zipfile.ZipFile, unread: set[str]) -> Any:
    """Each member is read once at most, so that a small file cannot fill the memory with copies."""
    if not isinstance(value, dict):
        return value
    if "array" in value:
        unread.remove(value["array"])
        return np.array(np.load(io.BytesIO(archive.read(value["array"])), allow_pickle=False), order="C")
    restored = CLASSES[value["class"]](
        **{ATTRIBUTES.get(key, key): _restore(part, archive, unread) for key, part in value["settings"].items()}
    )
    for key, part in value["fitted"].items():
        if key.startswith("_") or not key.endswith("_"):
            raise ValueError(f"{key} is not a fitted attribute")
        setattr(restored, ATTRIBUTES.get(key, key), _restore(part, archive, unread))
    return restored
