"""A folder of results that is replaced whole or not at all.

Work happens in `.headscarp/` inside the folder. When it is done, the earlier results move aside and the new ones
move in. If that is cut short, the next use of the folder moves the earlier ones back. Other files are never touched.
"""

import json
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from headscarp.core.errors import OutputError, listed

SEAL = "metrics.json"  # leaves first and arrives last, so a folder that has it holds one whole set of results
PRIVATE = ".headscarp"
CACHE = "cache"  # beside the scratch folder, and never removed with it


@contextmanager
def locked(out: Path) -> Iterator[None]:
    try:
        with FileLock(out / PRIVATE / "lock", timeout=0):
            yield
    except Timeout:
        raise OutputError(f"Another run is writing to {out}.\nWait for it, or choose another `out=`.") from None


@contextmanager
def results_folder(
    out: Path, job: str, names: Collection[str], inputs: Collection[Path] = ()
) -> Iterator[tuple[Path, Path]]:
    """Yield a folder to write the named results in, and one for scratch files. On success the results go to `out`."""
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


@contextmanager
def result_file(out: Path, inputs: Collection[Path], is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield a path to write one result at. On success it replaces `out`, and any files beside it come along."""
    if out.resolve() in {path.resolve() for path in inputs}:
        raise OutputError(f"{out} is one of this job's inputs.\nChoose another `out=`.")
    if out.is_dir() or (out.exists() and out.stat().st_size and not is_ours(out)):
        raise OutputError(f"{out} exists, and is not as Headscarp wrote it.\nChoose another `out=`, or delete it.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=out.parent, prefix=".headscarp-") as folder:
            yield Path(folder, out.name)
            files = sorted(Path(folder).iterdir(), key=lambda file: file.name == out.name)
            if not out.exists() and (foreign := [file.name for file in files if out.with_name(file.name).exists()]):
                raise OutputError(f"{listed(foreign)} beside {out} would be replaced.\nChoose another `out=`.")
            for file in files:
                file.replace(out.with_name(file.name))
                out.with_name(f"{file.name}.aux.xml").unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{out} could not be written: {error}\nAny earlier file there is unchanged.") from error


class _Folder:
    def __init__(self, out: Path, job: str) -> None:
        self.job = job
        self.out, self.private = out, out / PRIVATE
        self.new, self.old, self.scratch = (self.private / name for name in ("new", "old", "scratch"))
        self.owned, self.arriving = self.private / "owned.json", self.private / "arriving.json"

    def check_room(self, names: Collection[str], inputs: Collection[Path]) -> None:
        owned = _names_in(self.owned)
        if any((self.out / name).exists() for name in owned) and (other := _read(self.owned)["job"]) != self.job:
            raise OutputError(
                f"{self.out} holds what `headscarp {other}` wrote, which would be lost.\nChoose another `out=`."
            )
        if foreign := [name for name in names if (self.out / name).exists() and name not in owned]:
            raise OutputError(
                f"{self.out} already holds {listed(foreign)}, which Headscarp did not write there.\n"
                "Choose another `out=`, or move those files."
            )
        sizes = _read(self.owned)["bytes"] if owned else {}
        if edited := [
            name for name in owned if (self.out / name).exists() and (self.out / name).stat().st_size != sizes[name]
        ]:
            raise OutputError(
                f"{listed(edited)} in {self.out} has been edited since it was written.\n"
                "Move or delete it, or choose another `out=`."
            )
        read = {path.resolve() for path in inputs}
        if used := [name for name in owned if (self.out / name).resolve() in read]:
            raise OutputError(f"{self.out} holds {listed(used)}, which this job reads.\nChoose another `out=`.")

    def swap(self) -> None:
        names = sorted((file.name for file in self.new.iterdir()), key=lambda name: name == SEAL)
        sizes = {name: (self.new / name).stat().st_size for name in names}
        self.old.mkdir()
        (self.scratch / "names").write_text(
            json.dumps({"job": self.job, "names": names, "bytes": sizes}), encoding="utf-8"
        )
        (self.scratch / "names").replace(self.arriving)
        for name in reversed(_names_in(self.owned)):
            # A GIS keeps statistics and pyramids beside a raster, and would show them for the new one.
            for file in (self.out / f"{name}{suffix}" for suffix in ("", ".aux.xml", ".ovr")):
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
