"""Notes the lines that tests run in some files, and the plain arguments that they pass."""

from __future__ import annotations

import inspect
import math
import os
import sys
import threading
from collections import defaultdict
from typing import TYPE_CHECKING

from .trace import PER_LINE

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

    from .trace import Tracer

MAX_CALLS = 40
MAX_DEPTH = 6
MAX_ITEMS = 100


def describe(value: object, depth: int = 0) -> object:
    """A `Value`, as `inputs/case.rs` reads it. Raises `TypeError` for one that cannot be built again."""
    kind = type(value)
    if value is None:
        return "null"
    if kind in (bool, str):
        return {"bool" if kind is bool else "text": value}
    if isinstance(value, (int, float)) and kind in (int, float) and abs(value) < 2**53 and not math.isnan(value):
        return {"number": value}
    if kind.__name__ in ("Decimal", "PosixPath"):
        return {"cast": ["decimal.Decimal" if kind.__name__ == "Decimal" else "pathlib.Path", {"text": str(value)}]}
    if (
        isinstance(value, (list, tuple, set, dict))
        and kind.__module__ == "builtins"
        and depth < MAX_DEPTH
        and len(value) <= MAX_ITEMS
    ):
        if isinstance(value, dict):
            return {"dictionary": [[describe(part, depth + 1) for part in entry] for entry in value.items()]}
        return {kind.__name__: [describe(item, depth + 1) for item in value]}
    raise TypeError(kind)


def arguments(frame: FrameType) -> list[object] | None:
    given = inspect.getargvalues(frame)
    names = [name for name in given.args if name not in ("self", "cls")]
    by_position = given.args[: frame.f_code.co_argcount]
    try:
        described = {name: describe(given.locals[name]) for name in names}
    except (TypeError, KeyError):
        return None
    return [value if name in by_position else {"keyword": [name, value]} for name, value in described.items()]


class Recorder:
    def __init__(self, watched: list[str]) -> None:
        self.watched = {os.path.abspath(file): file for file in watched}
        self.calls: dict[tuple[str, int], list[list[object] | None]] = defaultdict(lambda: [None])

    def __enter__(self) -> None:
        if self.watched:
            threading.settrace(self.follow)
            sys.settrace(self.follow)

    def __exit__(self, *_: object) -> None:
        sys.settrace(None)

    def follow(self, frame: FrameType, event: str, _: object) -> Tracer | None:
        code = frame.f_code
        file = self.watched.get(code.co_filename)
        if file and event == "line":
            self.calls.setdefault((file, PER_LINE * frame.f_lineno), [None])
        elif file and event == "call" and code.co_name[0] != "<":
            calls = self.calls[file, PER_LINE * code.co_firstlineno + 1]
            if len(calls) < MAX_CALLS and (given := arguments(frame)) not in calls:
                calls.append(given)
        return self.follow if file else None

    def passes(self) -> Iterator[object]:
        for (file, checkpoint), calls in self.calls.items():
            yield from ({"file": file, "checkpoint": checkpoint, "args": args} for args in calls)
