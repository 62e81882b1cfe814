"""A result that is one file, with any side files. A hidden receipt beside it records what they held when written."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from headscarp.core.errors import OutputError, listed
from headscarp.core.store.contents import content_digest, has_pending_edits, is_unedited, kept_by_a_gis

_Receipt = dict[str, list[str]]  # by a file's name, the digests of what Headscarp may have left in it


@contextmanager
def result_file(out: Path, inputs: Collection[Path], is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Write one result that replaces the earlier one only if the `with` block succeeds.

    Parameters
    ----------
    out : Path
        Where the result goes.
    inputs : collection of Path
        The files that the job reads, which must not be replaced.
    is_ours : callable
        Tells whether an existing file that has no receipt is as Headscarp wrote it. Release 0.1.0 left none.

    Yields
    ------
    Path
        Where to write. Any files written beside it come along to the folder of `out`.

    Raises
    ------
    OutputError
        If `out` cannot be written, or if an input, an edit or a file that is not Headscarp's would be lost.
    """
    if out.resolve() in {path.resolve() for path in inputs}:
        raise OutputError(f"{out} is one of this job's inputs.\nChoose another file to write.")
    try:
        _check_room(out, [], is_ours)
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out.parent, prefix=".headscarp-") as folder:
            yield Path(folder, out.name)
            files = sorted(Path(folder).iterdir(), key=lambda file: file.name == out.name)  # the result itself last
            earlier = _check_room(out, [file.name for file in files], is_ours)  # it may have been edited meanwhile
            new = {file.name: [content_digest(file)] for file in files}
            # If the move is cut short, each file is the earlier one or the new, and both are known.
            either = earlier | {name: digests + earlier.get(name, []) for name, digests in new.items()}
            _write_receipt(out, either, Path(folder))
            for file in files:
                file.replace(out.with_name(file.name))
                for stale in kept_by_a_gis(out.with_name(file.name)):
                    stale.unlink()
            _write_receipt(out, new, Path(folder))
    except OSError as error:
        raise OutputError(f"{out} could not be written: {error}\nAny earlier file there is unchanged.") from error


def _check_room(out: Path, names: Collection[str], is_ours: Callable[[Path], bool]) -> _Receipt:
    """Refuse to replace anything but an unedited result, and give that result's receipt."""
    receipt = _read_receipt(out)
    is_taken = out.is_dir() or (out.exists() and out.stat().st_size > 0)
    if is_taken:
        if receipt:
            is_as_written = is_unedited(out, *receipt.get(out.name, []))
        else:
            is_as_written = out.is_file() and not has_pending_edits(out) and is_ours(out)
        if not is_as_written:
            raise OutputError(
                f"{out} exists, and is not as Headscarp wrote it.\nChoose another file to write, or delete it."
            )
    if is_taken and not receipt:  # `is_ours` has answered for its side files too
        return receipt
    beside = [out.with_name(name) for name in sorted({*names, *receipt} - {out.name})]
    if lost := [file.name for file in beside if file.exists() and not is_unedited(file, *receipt.get(file.name, []))]:
        raise OutputError(
            f"{listed(lost)} beside {out} is not as Headscarp wrote it, and would be replaced.\n"
            "Choose another file to write, or move it."
        )
    return receipt


def _receipt_of(out: Path) -> Path:
    return out.parent / f".{out.name}.headscarp"


def _read_receipt(out: Path) -> _Receipt:
    try:
        stored = json.loads(_receipt_of(out).read_bytes())
        return {Path(name).name: list(digests) for name, digests in stored.items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError, AttributeError):  # a damaged receipt vouches for nothing
        return {out.name: []}


def _write_receipt(out: Path, receipt: _Receipt, scratch: Path) -> None:
    draft = scratch / _receipt_of(out).name
    draft.write_text(json.dumps(receipt), encoding="utf-8")
    draft.replace(_receipt_of(out))
