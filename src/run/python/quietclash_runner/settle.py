"""Runs what a call returned to its end: coroutines, generators and context managers."""

from __future__ import annotations

import sys
from io import IOBase
from itertools import islice

from . import clock, trace
from .observe import observe, record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_ITEMS = 50

# One for each case, since a task may outlive the call that started it.
_loop: Any = None


def awaited(awaitable: Any) -> Any:
    global _loop

    async def result() -> object:
        return await awaitable

    asyncio = sys.modules.get("asyncio")
    if asyncio is None:
        try:
            result().send(None)
        except StopIteration as stop:
            return stop.value
        raise trace.Unfinished("never settles")
    _loop, start = _loop or asyncio.new_event_loop(), clock.elapsed
    value = _loop.run_until_complete(result())
    if clock.elapsed > start:
        record("wait", round((clock.elapsed - start) * 1000))
    return value


def end_case() -> None:
    global _loop
    _loop = None


async def drained(stream: Any) -> list[object]:
    items = []
    async for item in stream:
        items.append(observe(item))
        if len(items) == MAX_ITEMS:
            break
    return items


async def entered(manager: Any) -> object:
    async with manager as inside:
        return observe(inside)


def settle(value: Any) -> tuple[Any, object]:
    """The value in the end, and what was seen of it."""
    if hasattr(type(value), "__await__"):
        value = awaited(value)
    kind = type(value)
    if hasattr(kind, "__next__") and not issubclass(kind, IOBase):
        return value, {"$": "iterator", "items": [observe(item) for item in islice(value, MAX_ITEMS)]}
    if hasattr(kind, "__anext__"):
        return value, {"$": "iterator", "items": awaited(drained(value))}
    if hasattr(kind, "__enter__") and not issubclass(kind, IOBase):
        before = observe(value) if kind.__module__ != "contextlib" else None
        with value as inside:
            seen = observe(inside)
            record("with")
        return value, {"$": "context", "manager": before, "entered": seen}
    if hasattr(kind, "__aenter__"):
        return value, {"$": "context", "entered": awaited(entered(value))}
    return value, observe(value, reads_properties=True)
