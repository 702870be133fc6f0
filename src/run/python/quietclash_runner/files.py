"""A file system in which the world's files can be read, and writes are recorded and kept in memory."""

from __future__ import annotations

import builtins
import errno
import io
import os
import stat

from . import trace
from .channel import ask
from .observe import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # A file's bytes, a folder's names, or nothing.
    Entry = bytes | list[str] | None

# What the case has written, made or removed.
changed: dict[str, Entry] = {}
# The world's own files, as far as they were asked for.
known: dict[str, Entry] = {}
_libraries: tuple[str, ...] = ()


def absolute(path: Any) -> str:
    return os.path.normpath(os.path.join(trace.MOUNT, os.fsdecode(path)))


def look_up(path: str) -> Entry:
    if path in changed:
        return changed[path]
    if not f"{path}/".startswith(f"{trace.MOUNT}/"):
        return [] if path in ("/", "/tmp") else None
    if path not in known:
        found = ask("file", path=path)
        known[path] = found.encode("latin1") if isinstance(found, str) else found
    return known[path]


def existing(path: str) -> bytes | list[str]:
    found = look_up(path)
    if found is None and path not in changed and not trace.loading and isinstance(trace.setting.get("file"), str):
        found = trace.setting["file"].encode()
    if found is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    return found


class Written(io.BytesIO):
    def __init__(self, path: str, start: bytes) -> None:
        super().__init__(start)
        self.name = path

    def flush(self) -> None:
        changed[self.name] = self.getvalue()

    def close(self) -> None:
        if not self.closed:
            self.flush()
            record("file.write", self.name, self.getvalue().decode(errors="replace"))
        super().close()


def open_file(path: str, mode: str = "r", _buffering: int = -1, *text: Any, **options: Any) -> object:
    found = existing(path) if "r" in mode else look_up(path) if "a" in mode else b""
    if isinstance(found, list):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    stream = Written(path, found or b"") if set(mode) & set("wax+") else io.BytesIO(found or b"")
    stream.seek(0, os.SEEK_END if "a" in mode else os.SEEK_SET)
    options = {name: value for name, value in options.items() if name in ("encoding", "errors", "newline")}
    return stream if "b" in mode else io.TextIOWrapper(stream, *text[:3], **options)


def status(path: str, **_: object) -> os.stat_result:
    found = existing(path)
    kind = stat.S_IFDIR if isinstance(found, list) else stat.S_IFREG
    return os.stat_result((kind | 0o755, 0, 0, 1, 0, 0, len(found), 0, 0, 0))


def listing(path: str) -> list[str]:
    found = existing(path)
    made = [os.path.basename(other) for other in changed if os.path.dirname(other) == path]
    names = {*(found if isinstance(found, list) else ()), *made}
    return sorted(name for name in names if changed.get(f"{path}/{name}", b"") is not None)


def make_folder(path: str, *_: object, **__: object) -> None:
    record("os.mkdir", path)
    changed[path] = []


def remove(path: str, **_: object) -> None:
    record("os.remove", path)
    changed[path] = None


def rename(path: str, to: object, **_: object) -> None:
    record("os.rename", path, absolute(to))
    changed[absolute(to)], changed[path] = existing(path), None


def replacing(real: Callable[..., object], virtual: Callable[..., object], *, reads: bool) -> Any:
    """Only reads of the interpreter's and the dependencies' own files reach the disk."""

    def either(path: Any = ".", *args: Any, **keywords: Any) -> object:
        path = keywords.pop("file", path)
        if reads and (isinstance(path, int) or absolute(path).startswith(_libraries)):
            return real(path, *args, **keywords)
        return virtual(absolute(path), *args, **keywords)

    return staticmethod(either)


def install(libraries: list[str]) -> None:
    global _libraries
    _libraries = (*libraries, "/usr/share/", "/dev/null")
    vars(builtins)["open"] = vars(io)["open"] = replacing(io.open, open_file, reads=True)
    reading: dict[str, Callable[..., object]] = {"stat": status, "lstat": status, "listdir": listing}
    writing: dict[str, Callable[..., object]] = {"mkdir": make_folder, "rename": rename, "replace": rename}
    writing |= dict.fromkeys(("remove", "unlink", "rmdir"), remove)
    for name, virtual in (reading | writing).items():
        vars(os)[name] = replacing(vars(os)[name], virtual, reads=name in reading)
    vars(os)["getcwd"] = staticmethod(lambda: trace.MOUNT)
