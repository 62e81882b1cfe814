"""A folder of results that is replaced whole or not at all.

Work happens in `.headscarp/` inside the folder. When it is done, the earlier results move aside and the new ones
move in. If that is cut short, the next use of the folder moves the earlier ones back. Other files are never touched.
"""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from headscarp.core.errors import OutputError, listed
from headscarp.core.store.contents import content_digest, has_pending_edits, is_unedited, kept_by_a_gis

SEAL = "metrics.json"  # leaves first and arrives last, so a folder that has it holds one whole set of results
PRIVATE = ".headscarp"
CACHE = "cache"  # beside the scratch folder, and never removed with it
_CLOCK_SLACK_S = 5  # some file systems round times, and a server's clock may differ


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keep other runs out of a results folder for the length of a `with` block.

    Parameters
    ----------
    out : Path
        The results folder.

    Raises
    ------
    OutputError
        At once, if another run holds the lock.
    """
    try:
        with FileLock(out / PRIVATE / "lock", timeout=0):
            yield
    except Timeout:
        raise OutputError(f"Another run is writing to {out}.\nWait for it, or choose another `out=`.") from None


@contextmanager
def results_folder(
    out: Path, job: str, names: Collection[str], inputs: Collection[Path] = ()
) -> Iterator[tuple[Path, Path]]:
    """Write a set of results that replaces the earlier set only if the `with` block succeeds.

    Parameters
    ----------
    out : Path
        The results folder. It is made if need be.
    job : str
        The command's name. One command does not replace another's results.
    names : collection of str
        The files that will be written, so that a clash is found before the work starts.
    inputs : collection of Path
        The files that the job reads, which must not be replaced.

    Yields
    ------
    new : Path
        The folder to write the results in. On success they go to `out`.
    scratch : Path
        A folder for working files, which is removed afterwards.

    Raises
    ------
    OutputError
        If `out` is in use or cannot be written to, or if an input, an edited result, another command's results or a
        file that Headscarp did not write would be lost.
    """
    folder = _Folder(out, job)
    try:
        with ExitStack() as stack:
            folder.private.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(out))
            folder.tidy()
            stack.callback(folder.tidy)
            folder.check_room(names, inputs)
            folder.new.mkdir()
            folder.scratch.mkdir()
            yield folder.new, folder.scratch
            folder.check_room([file.name for file in folder.new.iterdir()], inputs)
            folder.swap()
    except OSError as error:
        raise OutputError(
            f"The results could not be written to {out}: {error}\nAny earlier results there are unchanged. "
            "Free some disk space, close programs that hold its files open, or choose another `out=`."
        ) from error


def destination_of(folder: Path) -> Path:
    """Tell where results that are being written will lie.

    Parameters
    ----------
    folder : Path
        The one that `results_folder` gave to write in, or any other.

    Returns
    -------
    Path
        The results folder, or else `folder` itself.
    """
    return folder.parent.parent if folder.parent.name == PRIVATE else folder


class _Folder:
    """A results folder, with manifests of the results that are there (`owned`) and of those moving in (`arriving`)."""

    def __init__(self, out: Path, job: str) -> None:
        self.job = job
        self.out = out
        self.private = out / PRIVATE
        self.new = self.private / "new"
        self.old = self.private / "old"
        self.scratch = self.private / "scratch"
        self.owned = self.private / "owned.json"
        self.arriving = self.private / "arriving.json"

    def check_room(self, names: Collection[str], inputs: Collection[Path]) -> None:
        """Refuse to go on if writing the named results would lose anything but this command's own earlier ones."""
        owned = _names_in(self.owned)
        present = [name for name in owned if (self.out / name).exists()]
        manifest = _read(self.owned) if present else {}
        last_job = manifest.get("job")
        if present and last_job != self.job:
            raise OutputError(
                f"{self.out} holds what `headscarp {last_job}` wrote, which would be lost.\nChoose another `out=`."
            )
        if foreign := [name for name in names if (self.out / name).exists() and name not in owned]:
            raise OutputError(
                f"{self.out} already holds {listed(foreign)}, which Headscarp did not write there.\n"
                "Choose another `out=`, or move those files."
            )
        if edited := [name for name in present if not self._is_as_written(name, manifest)]:
            raise OutputError(
                f"{listed(edited)} in {self.out} has been edited since it was written.\n"
                "Move or delete it, or choose another `out=`."
            )
        read = {path.resolve() for path in inputs}
        if used := [name for name in owned if (self.out / name).resolve() in read]:
            raise OutputError(f"{self.out} holds {listed(used)}, which this job reads.\nChoose another `out=`.")

    def _is_as_written(self, name: str, manifest: dict[str, Any]) -> bool:
        file = self.out / name
        if "contents" in manifest:
            return is_unedited(file, manifest["contents"][name])
        # Release 0.1.0 recorded only sizes. An edit that kept the size shows in the file's time, if at all.
        is_newer = file.stat().st_mtime > self.owned.stat().st_mtime + _CLOCK_SLACK_S and self._has_its_first_times()
        return file.stat().st_size == manifest["bytes"][name] and not is_newer and not has_pending_edits(file)

    def _has_its_first_times(self) -> bool:
        """Copying a folder may give its files new times, in any order."""
        seal = self.out / SEAL
        try:
            created = datetime.fromisoformat(_read(seal)["created"])
            return abs(seal.stat().st_mtime - created.timestamp()) < _CLOCK_SLACK_S
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def swap(self) -> None:
        """Move the earlier results aside and the new ones in. While `arriving` exists, `tidy` can undo it."""
        names = sorted((file.name for file in self.new.iterdir()), key=lambda name: name == SEAL)
        sizes = {name: (self.new / name).stat().st_size for name in names}
        contents = {name: content_digest(self.new / name) for name in names}
        manifest = {"job": self.job, "names": names, "bytes": sizes, "contents": contents}
        self.old.mkdir()
        draft = self.scratch / "names"
        draft.write_text(json.dumps(manifest), encoding="utf-8")
        draft.replace(self.arriving)
        for name in reversed(_names_in(self.owned)):
            for file in (self.out / name, *kept_by_a_gis(self.out / name)):
                if file.exists():
                    file.replace(self.old / file.name)
        for name in names:
            (self.new / name).replace(self.out / name)
        self.arriving.replace(self.owned)

    def tidy(self) -> None:
        """Undo a swap that did not finish, and remove all working files."""
        if self.arriving.exists():
            for name in reversed(_names_in(self.arriving)):
                if not (self.new / name).exists() and (self.out / name).exists():
                    (self.out / name).replace(self.new / name)
            for file in sorted(self.old.iterdir(), key=lambda file: file.name == SEAL):
                file.replace(self.out / file.name)
            self.arriving.unlink()
        for folder in (self.new, self.old, self.scratch):
            shutil.rmtree(folder, ignore_errors=True)


def _read(manifest: Path) -> dict[str, Any]:
    return dict(json.loads(manifest.read_text(encoding="utf-8")))


def _names_in(manifest: Path) -> list[str]:
    return [Path(name).name for name in _read(manifest)["names"]] if manifest.exists() else []
