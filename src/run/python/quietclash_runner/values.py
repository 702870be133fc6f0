"""Builds the values that a case describes, and passes them to a function."""

from __future__ import annotations

import json
import re
from importlib import import_module
from itertools import count
from types import SimpleNamespace

from .observe import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Generator, Iterable
    from typing import Any

    # A `Value`, as `inputs/case.rs` serialises it.
    Described = Any
    Find = Callable[[str], Any]
    Arguments = tuple[list[Any], dict[str, Any]]


class Ready:
    """An awaitable that already has its result."""

    def __init__(self, result: object) -> None:
        self.result = result

    def __await__(self) -> Generator[None, None, object]:
        yield from ()
        return self.result


async def streamed(items: Iterable[object]) -> AsyncIterator[object]:
    for item in items:
        yield item


def named(dotted: str) -> Any:
    module, _, name = dotted.rpartition(".")
    return getattr(import_module(module or "builtins"), name)


CASTS: dict[str, Callable[[Any], object]] = {
    "object": lambda fields: SimpleNamespace(**fields),
    "aiter": streamed,
    "datetime.date": lambda instant: instant.date(),
    "datetime.time": lambda instant: instant.time(),
    "datetime.timedelta": lambda minutes: named("datetime.timedelta")(minutes=minutes),
    "decimal.Decimal": lambda plain: named("decimal.Decimal")(str(plain)),
    "fractions.Fraction": lambda plain: named("fractions.Fraction")(str(plain)),
    "uuid.UUID": lambda plain: named("uuid.UUID")(plain if isinstance(plain, str) else f"{abs(int(plain)):032}"),
}


def callback(described: Described, find: Find, name: str) -> Callable[..., object]:
    results, turns = described["results"], count()

    def fake(*args: Any, **keywords: object) -> object:
        if not described["quiet"]:
            record(name, *args, *([keywords] if keywords else []))
        for position, action in described["drives"]:
            if position is not None and position < len(args):
                act(args[position], action, find)
        if not results:
            return args[0] if args else None
        result = build(results[next(turns) % len(results)], find, f"{name}()")
        if isinstance(result, Exception):
            raise result
        return result

    return fake


def build(described: Described, find: Find, name: str = "callback") -> Any:
    if isinstance(described, str):
        return None
    ((kind, inner),) = described.items()
    if kind in ("text", "bool", "bigint", "url"):
        return inner
    if kind == "number":
        return int(inner) if inner == int(inner) else inner
    if kind in ("list", "tuple", "set"):
        return named(kind)(build(item, find, name) for item in inner)
    if kind == "record":
        return {key: build(value, find, key) for key, value in inner}
    if kind in ("dictionary", "map"):
        return {build(key, find, name): build(value, find, name) for key, value in inner}
    if kind == "cast":
        return (CASTS.get(inner[0]) or named(inner[0]))(build(inner[1], find, name))
    if kind == "callback":
        return callback(inner, find, name)
    if kind == "member":
        return find(inner[0])[inner[1]]
    if kind == "made":
        made = call(find(*inner["callee"].values()), arguments(inner["args"], find))
        for action in inner.get("then", ()):
            act(made, action, find)
        return made
    if kind in ("fixed", "previous", "promise", "json"):
        value = build(inner, find, name)
        return Ready(value) if kind == "promise" else json.dumps(value, default=vars) if kind == "json" else value
    if kind == "date":
        return named("datetime.datetime").fromtimestamp(inner / 1000)
    return inner.encode() if kind == "bytes" else re.compile(inner) if kind == "regex" else Exception(inner)


def arguments(described: list[Described], find: Find) -> Arguments:
    given = [arg for arg in described if arg != "undefined"]
    keywords = [arg["keyword"] for arg in given if arg != "null" and "keyword" in arg]
    positional = [build(arg, find) for arg in given if arg == "null" or "keyword" not in arg]
    return positional, {name: build(value, find, name) for name, value in keywords}


def call(function: Any, given: Arguments) -> Any:
    """Leaves out the keywords that only another world's version of the function has."""
    positional, keywords = given
    is_class = isinstance(function, type)
    inner = function.__init__ if is_class else function
    while keywords and hasattr(inner, "__wrapped__"):
        inner = inner.__wrapped__
    code = getattr(inner, "__code__", None)
    takes_any_keyword = 0x08
    if not keywords or code is None or code.co_flags & takes_any_keyword:
        return function(*positional, **keywords)
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    keywords = {name: value for name, value in keywords.items() if name in names}
    by_position = names[is_class or hasattr(function, "__self__") : code.co_argcount]
    # A parameter that one side put among the others takes its place there.
    positional = list(positional)
    for index, name in enumerate(by_position):
        if name in keywords and index < len(positional):
            positional.insert(index, keywords.pop(name))
    return function(*positional, **keywords)


def act(subject: Any, action: Described, find: Find) -> Any:
    return call(getattr(subject, action["method"]) if action["method"] else subject, arguments(action["args"], find))
