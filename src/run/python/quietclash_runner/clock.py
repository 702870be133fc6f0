"""Time and chance, the same in every world."""

from __future__ import annotations

import gc
import os
import sys
import time

from . import trace
from .observe import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# 2024-03-15, noon.
START = 1_710_504_000.0
GENERATOR_WORDS = 624

elapsed = 0.0
_seed = 0


def uptime() -> float:
    return elapsed


def sleep(seconds: float) -> None:
    global elapsed
    record("wait", round(seconds * 1000))
    elapsed += seconds


def urandom(size: int) -> bytes:
    from hashlib import shake_128

    trace.draws += 1
    return shake_128(f"{_seed} {trace.draws}".encode()).digest(size)


def reset(seed: int) -> None:
    global elapsed, _seed
    elapsed, _seed, trace.draws = 0.0, seed, 0
    if "random" in sys.modules:
        sys.modules["random"].seed(seed)


def draws() -> int:
    """How many random numbers the case took."""
    position: int = sys.modules["random"].getstate()[1][-1] if "random" in sys.modules else 0
    return trace.draws + position % GENERATOR_WORDS


def install() -> None:
    def now() -> float:
        return START + elapsed

    def at_now(convert: Callable[[float], object]) -> Callable[..., object]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    def in_nanoseconds(read: Callable[[], float]) -> Callable[[], int]:
        return lambda: int(read() * 1e9)

    strftime, localtime = time.strftime, at_now(time.localtime)
    pinned: dict[str, Callable[..., object]] = {
        "sleep": sleep,
        "localtime": localtime,
        "gmtime": at_now(time.gmtime),
        "ctime": at_now(time.ctime),
        "strftime": lambda form, moment=None: strftime(form, moment or localtime()),  # type: ignore[arg-type]
    }
    for name, read in [("time", now), ("monotonic", uptime), ("perf_counter", uptime), ("process_time", uptime)]:
        pinned |= {name: read, f"{name}_ns": in_nanoseconds(read)}
    # Like the built-ins that they replace, these must not become methods when a class holds them.
    vars(time).update({name: staticmethod(function) for name, function in pinned.items()})
    vars(os).update(urandom=staticmethod(urandom), getpid=staticmethod(lambda: 4242))


def pin_datetime(module: Any) -> None:
    """The classes are edited in place, since extension modules would not know a subclass."""

    def now(cls: Any, tz: object = None) -> object:
        return cls.fromtimestamp(time.time(), tz)

    today: Any = classmethod(lambda cls: cls.fromtimestamp(time.time()))
    gc.get_referents(vars(module.datetime))[0].update(now=classmethod(now), utcnow=today)
    gc.get_referents(vars(module.date))[0].update(today=today)


def pin_random(module: Any) -> None:
    seed = module.Random.seed
    module.Random.seed = lambda self, a=None, version=2: seed(self, urandom(8) if a is None else a, version)
    module.seed(_seed)


def pin_asyncio(module: Any) -> None:
    """An event loop that waits by moving the clock."""

    class Selector:
        def select(self, timeout: float | None) -> list[object]:
            global elapsed
            if timeout is None:
                raise trace.Unfinished("never settles")
            elapsed += timeout
            return []

    class Loop(module.BaseEventLoop):  # type: ignore[misc]
        _selector = Selector()

        def _process_events(self, _: object) -> None: ...

        def _write_to_self(self) -> None: ...

        def run_in_executor(self, _: object, function: Callable[..., object], *args: object) -> object:
            async def inline() -> object:
                return function(*args)

            return self.create_task(inline())

    module.new_event_loop = module.events.new_event_loop = Loop
