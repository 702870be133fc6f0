"""Puts a module's state back as it was after loading, where loading it again would take too long."""

from __future__ import annotations

from collections import deque
from types import ModuleType

from . import observe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_DEPTH = 3
MAX_ITEMS = 200


class Snapshot:
    def __init__(self) -> None:
        self.copies: dict[int, tuple[Any, Any]] = {}
        self.caches: list[Callable[[], None]] = []

    def add(self, module: ModuleType) -> None:
        self.keep(vars(module), 0)

    def keep(self, value: Any, depth: int) -> None:
        kind = type(value)
        if id(value) in self.copies or depth > MAX_DEPTH:
            return
        if issubclass(kind, (dict, list, set, deque)):
            items = dict(value) if issubclass(kind, dict) else list(value)
            self.copies[id(value)] = value, items
            if depth == 0 or len(items) <= MAX_ITEMS:
                named = items.items() if isinstance(items, dict) else enumerate(items)
                for name, item in named:
                    if name != "__builtins__":
                        self.keep(item, depth + 1)
        elif hasattr(kind, "cache_clear"):
            self.caches.append(value.cache_clear)
        elif issubclass(kind, type):
            for name, member in vars(value).items() if value.__module__ in observe.own_modules else ():
                if not name.startswith("__"):
                    self.keep(member, depth + 1)
        elif kind.__module__ in observe.own_modules and kind.__dictoffset__:
            self.keep(object.__getattribute__(value, "__dict__"), depth)

    def restore(self) -> None:
        for value, items in self.copies.values():
            # A package keeps the submodules that were imported since.
            if not (isinstance(items, dict) and "__path__" in items):
                value.clear()
            (value.extend if hasattr(value, "extend") else value.update)(items)
        for clear in self.caches:
            clear()
