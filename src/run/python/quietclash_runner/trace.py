"""What the case in hand has done so far: its steps, its checkpoints and its effects."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, NoReturn

    Tracer = Callable[[FrameType, str, object], Any]

MOUNT = "/project"
# A line has two checkpoints: one for running it, and one for entering the function that starts on it.
PER_LINE = 2
MAX_PATTERNS = 12

steps_left = 0
hits: set[int] = set()
effects: list[dict[str, object]] = []
draws = 0
patterns: dict[str, None] = {}
# How many modules are being loaded.
loading = 0
# Something that the case needed, and that cannot be had here.
blocked: str | None = None
setting: dict[str, Any] = {}
# By a loaded file's name: its first checkpoint, and what follows its lines.
units: dict[str, tuple[int, Tracer]] = {}


class Unfinished(BaseException):
    """Ends a call that would not end by itself."""


class Blocked(BaseException):
    """Ends a case that needs what a probe may not have."""


def block(reason: str) -> NoReturn:
    global blocked
    blocked = blocked or reason
    raise Blocked(reason)


def follower(first: int) -> tuple[int, Tracer]:
    def on_line(frame: FrameType, event: str, _: object) -> Tracer:
        global steps_left
        if event == "line":
            hits.add(first + PER_LINE * frame.f_lineno)
            steps_left -= 1
            if steps_left < 0:
                raise Unfinished("exceeded the step bound")
        return on_line

    return first, on_line


def watch_patterns(_frame: FrameType, event: str, function: object) -> None:
    """Notes the patterns that text is matched against, since code may build them where no parser sees them."""
    if event == "c_call" and getattr(function, "__name__", "") in ("match", "fullmatch") and not loading:
        pattern = getattr(getattr(function, "__self__", None), "pattern", None)
        if isinstance(pattern, str) and len(patterns) < MAX_PATTERNS:
            patterns[pattern] = None


def on_call(frame: FrameType, _event: str, _: object) -> Tracer | None:
    code = frame.f_code
    unit = units.get(code.co_filename)
    if unit is None:
        return None
    if code.co_name[0] != "<":
        hits.add(unit[0] + PER_LINE * code.co_firstlineno + 1)
    return unit[1]
