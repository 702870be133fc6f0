"""Lines of JSON to and from quietclash."""

from __future__ import annotations

import os
from json import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Marks the runner's own lines, among whatever an extension module prints.
MARK = "\x01"
_read, _write = os.read, os.write


def receive() -> Any:
    """quietclash sends one line and then waits, so a read never runs into the next."""
    parts = [b""]
    while not parts[-1].endswith(b"\n"):
        parts.append(_read(0, 1 << 16))
        if not parts[-1]:
            os._exit(0)
    return loads(b"".join(parts))


def send(message: object) -> None:
    line = f"{MARK}{dumps(message, ensure_ascii=False)}\n".encode(errors="replace")
    while line:
        line = line[_write(1, line) :]


def ask(kind: str, **details: object) -> Any:
    send({"ask": kind, **details})
    return receive()
