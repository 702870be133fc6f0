"""Stands in for a package that is not installed. Code may use it while loading; a case that uses it is void."""

from __future__ import annotations

from . import trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def reason_for(package: str) -> str:
    return f"it needs the package {package}, which is not installed"


def stand_in(package: str) -> Any:
    def use(*_: object, **__: object) -> object:
        return instance if trace.loading else trace.block(reason_for(package))

    def refuse(*_: object) -> object:
        trace.block(reason_for(package))

    def member(_: object, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return use()

    base = type("Missing", (), {"__new__": use, "__init_subclass__": lambda *_, **__: None})
    methods: dict[str, object] = {"__getattr__": member, "__mro_entries__": lambda *_: (base,)}
    methods |= dict.fromkeys(("__call__", "__getitem__", "__or__", "__ror__"), use)
    methods |= dict.fromkeys(("__bool__", "__iter__", "__str__", "__enter__"), refuse)
    instance = type("Missing", (), methods)()
    return instance
