"""Turns values into trees that compare across worlds."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Mapping, MappingView
from enum import Enum
from types import ModuleType, SimpleNamespace

from . import trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_DEPTH = 10
MAX_NODES = 4000
MAX_TEXT = 20000
MAX_EFFECTS = 200
# Properties run code, so they are read only near the top of a result.
PROPERTY_DEPTH = 2

receiver: object = None
# The arguments of the call in hand.
arguments: list[object] = []
# The names of the world's own modules.
own_modules: Mapping[str, object] = {}


def clip(text: str) -> str:
    if " at 0x" in text:
        text = re.sub(r" at 0x[0-9a-f]+", " at 0x…", text)
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… ({len(text)} characters, #{hash(text)})"


def number(value: float) -> object:
    if not math.isfinite(value):
        return {"$": "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"}
    # The order of a sum may change its last digits, and nothing else.
    rounded = value if value.is_integer() else float(f"{value:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded


class Observer:
    def __init__(self, *, reads_properties: bool) -> None:
        self.reads_properties = reads_properties
        self.nodes_left = MAX_NODES
        self.above: list[int] = []

    def tree(self, value: Any) -> object:
        kind = type(value)
        if kind is str:
            return clip(value)
        if value is None or kind is bool or (kind is int and abs(value) < 2**63):
            return value
        if kind is float:
            return number(value)
        if value is receiver:
            return {"$": "this"}
        self.nodes_left -= 1
        if id(value) in self.above or len(self.above) > MAX_DEPTH or self.nodes_left < 0:
            return {"$": "…"}
        self.above.append(id(value))
        try:
            return self.composite(value, kind)
        except Exception:
            return {"$": "unreadable"}
        finally:
            self.above.pop()

    def composite(self, value: Any, kind: type) -> object:
        if issubclass(kind, Enum):
            return {"$": kind.__name__, "name": value.name}
        if issubclass(kind, str):
            return clip(str.__str__(value))
        if issubclass(kind, (int, float)):
            return number(float(value))
        if issubclass(kind, (list, tuple, deque, range, MappingView)):
            items = [self.tree(item) for item, _ in zip(value, range(MAX_NODES), strict=False)]
            self.nodes_left -= len(items)
            return [*items, len(value)] if len(value) > MAX_NODES else items
        if issubclass(kind, (set, frozenset)):
            return {"$": "Set", "items": sorted(map(self.tree, value), key=repr)}
        if issubclass(kind, (bytes, bytearray)):
            return {"$": "bytes", "text": clip(value.decode("latin1"))}
        if issubclass(kind, (dict, Mapping)):
            return {self.key(key): self.tree(item) for key, item in value.items()}
        if issubclass(kind, (type, ModuleType)):
            return {"$": kind.__name__, "text": value.__name__}
        if callable(value) and hasattr(value, "__name__"):
            return {"$": "function"}
        return self.instance(value, kind)

    def key(self, key: object) -> str:
        return key if type(key) is str and key != "$" else str(self.tree(key))

    def field(self, value: object) -> object:
        """An object that is only held, as it was given, says nothing about the code that holds it."""
        is_given = type(value).__module__ in own_modules and not isinstance(value, Enum)
        positions = [at + 1 for at, given in enumerate(arguments) if is_given and given is value]
        return {"$": "argument", "text": positions[0]} if positions else self.tree(value)

    def instance(self, value: Any, kind: type) -> object:
        fields: dict[str, object] = {"$": kind.__name__}
        is_own = kind.__module__ in own_modules
        if isinstance(value, BaseException):
            fields.update(name=kind.__name__, message=clip(str(value)))
        elif hasattr(kind, "__next__"):
            return {"$": "iterator"}
        elif not is_own and kind is not SimpleNamespace:
            show: Callable[[Any], str] = getattr(kind, "getvalue", None) or getattr(kind, "isoformat", str)
            shown = show(value)
            if not isinstance(shown, str) or " at 0x" not in shown:
                return {**fields, "text": self.tree(shown)}
        names = list(getattr(value, "__dict__", ()))
        with_properties = self.reads_properties and is_own and len(self.above) <= PROPERTY_DEPTH
        for owner in kind.__mro__:
            names += vars(owner).get("__slots__", ())
            if with_properties and owner.__module__ in own_modules:
                names += [name for name, member in vars(owner).items() if type(member) is property]
        # Private state counts only through what later calls return.
        for name in names:
            if name[0] != "_" and name not in fields:
                try:
                    fields[name] = self.field(getattr(value, name))
                except Exception:
                    continue
        return fields


def observe(value: object, *, reads_properties: bool = False) -> object:
    if value is None or type(value) is bool:
        return value
    return Observer(reads_properties=reads_properties).tree(value)


def record(call: str, *args: object) -> None:
    """Notes something that the code tried to do to its surroundings."""
    if len(trace.effects) < MAX_EFFECTS:
        trace.effects.append({"call": call, "args": [observe(arg) for arg in args]})


def is_refusal(error: BaseException) -> bool:
    """This is how `int` and its like refuse a value, and callers expect it."""
    return isinstance(error, ValueError) and "to unpack" not in str(error)


def is_accident(error: BaseException) -> bool:
    """Whether the interpreter or a library gave up, as against project code that meant to raise."""
    kind = type(error)
    is_generic = kind.__module__ in ("builtins", "decimal", "dataclasses") and kind is not Exception
    if not is_generic or isinstance(error, (OSError, SystemExit)) or not error.__traceback__:
        return False
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    from opcode import opmap

    code = last.tb_frame.f_code
    return code.co_filename not in trace.units or code.co_code[last.tb_lasti] != opmap["RAISE_VARARGS"]
