"""Finished parts of a long job, which outlast an interruption."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4


class Kept:
    """`key` stands for everything that the parts depend on; parts kept under another are thrown away."""

    def __init__(self, parent: Path, key: str) -> None:
        self._folder = parent / key
        self._folder.mkdir(parents=True, exist_ok=True)
        for stale in set(parent.iterdir()) - {self._folder}:
            shutil.rmtree(stale, ignore_errors=True)

    def __len__(self) -> int:
        return len(list(self._folder.glob("*.json")))

    def once(self, name: object, compute: Callable[[], Any]) -> Any:
        file = self._folder / f"{name}.json"
        if not file.exists():
            draft = self._folder / uuid4().hex
            draft.write_text(json.dumps(compute()), encoding="utf-8")
            draft.replace(file)
        return json.loads(file.read_text(encoding="utf-8"))
