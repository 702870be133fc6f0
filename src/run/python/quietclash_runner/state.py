"""Puts modules back as they were after loading, which is quicker than loading them again."""

from __future__ import annotations

import sys
from collections import deque
from enum import Enum
from types import BuiltinFunctionType, FunctionType, GenericAlias, MethodType, ModuleType, UnionType

from . import observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CellType
    from typing import Any

MAX_DEPTH = 5
MAX_ITEMS = 200
UNCHANGING = (str, bytes, int, float, type(None), Enum, ModuleType, BuiltinFunctionType, GenericAlias, UnionType, range)
# Instances from these modules keep nothing that a later call could see.
STATELESS = frozenset("__future__ _abc datetime decimal fractions logging pathlib re typing".split())


class Snapshot:
    def __init__(self, *, is_whole: bool) -> None:
        self.seen: dict[int, object] = {}
        self.containers: list[tuple[Any, Any]] = []
        self.classes: list[tuple[type, dict[str, Any]]] = []
        self.cells: list[tuple[CellType, object]] = []
        self.caches: list[Callable[[], None]] = []
        # Whether it holds all that a call could change.
        self.is_whole = is_whole

    def add(self, module: ModuleType) -> None:
        self.keep(vars(module), 0)

    def keep(self, value: Any, depth: int) -> None:
        kind = type(value)
        if issubclass(kind, UNCHANGING) or kind.__module__ in STATELESS or id(value) in self.seen:
            return
        if depth > MAX_DEPTH:
            self.is_whole = False
            return
        self.seen[id(value)] = value
        parts = self.parts_of(value, kind)
        self.is_whole &= depth == 0 or len(parts) <= MAX_ITEMS
        for part in parts if depth == 0 or len(parts) <= MAX_ITEMS else ():
            self.keep(part, depth + 1)

    def parts_of(self, value: Any, kind: type) -> list[Any]:
        """Notes how to put one value back, and gives the values inside it."""
        if issubclass(kind, dict):
            self.containers.append((value, dict(value)))
            return [item for name, item in value.items() if not is_special(name)]
        if issubclass(kind, (list, set, deque)):
            self.containers.append((value, list(value)))
        if issubclass(kind, (list, set, deque, tuple, frozenset)):
            return list(value)
        if hasattr(kind, "cache_clear"):
            self.caches.append(value.cache_clear)
            return [value.__wrapped__]
        if kind in (staticmethod, classmethod, property):
            return [value.fget if kind is property else value.__func__]
        if kind is FunctionType or issubclass(kind, type):
            return self.parts_of_code(value) if value.__module__ in observe.own_modules else []
        if kind.__module__ in observe.own_modules and kind.__dictoffset__:
            return [object.__getattribute__(value, "__dict__")]
        if kind is MethodType:
            # The shared generator is seeded for each case.
            return [] if value.__self__ is getattr(sys.modules.get("random"), "_inst", None) else [value.__self__]
        holds_nothing = kind.__basicsize__ == object.__basicsize__ and not kind.__dictoffset__
        self.is_whole &= holds_nothing or kind.__name__.endswith(("_descriptor", "_tuplegetter"))
        return []

    def parts_of_code(self, value: Any) -> list[Any]:
        if isinstance(value, type):
            self.classes.append((value, dict(vars(value))))
            members = [] if issubclass(value, Enum) else vars(value).items()
            return [it for name, it in members if not is_special(name) or type(it) is FunctionType]
        cells = [cell for cell in value.__closure__ or () if "empty" not in repr(cell)]
        self.cells += [(cell, cell.cell_contents) for cell in cells]
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return [cell.cell_contents for cell in cells] + defaults + ([vars(value)] if vars(value) else [])

    def restore(self) -> None:
        for value, items in self.containers:
            # A package keeps the submodules that were imported since.
            if not (isinstance(items, dict) and "__path__" in items):
                value.clear()
            (value.extend if hasattr(value, "extend") else value.update)(items)
        for kind, members in self.classes:
            now = vars(kind)
            if len(now) != len(members) or any(now.get(name) is not it for name, it in members.items()):
                restore_class(kind, members)
        for cell, contents in self.cells:
            cell.cell_contents = contents
        for clear in self.caches:
            clear()


def is_special(name: object) -> bool:
    return type(name) is str and name.startswith("__") and name.endswith("__")


def restore_class(kind: type, members: dict[str, Any]) -> None:
    for name in vars(kind).keys() - members.keys():
        type.__delattr__(kind, name)
    for name, member in members.items():
        if vars(kind).get(name) is not member:
            type.__setattr__(kind, name, member)
